// Certificates and keys are checked where they are read, since a failed handshake names no file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace scoria::kube {

// These two functions throw a ConfigError for `place`.
void check_authorities(std::string_view pem, const std::string& place);
void check_key_pair(std::string_view certificate_pem, std::string_view key_pem, const std::string& place);

// Compares two secrets in a time that does not tell where they differ.
bool same_secret(std::string_view a, std::string_view b);

std::string encode_base64(std::string_view bytes);
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace scoria::kube

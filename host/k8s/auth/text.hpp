#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "scoria/text.hpp"

namespace scoria::kube {

// Reads a small file whole. Throws a ConfigError for `place`.
std::string read_file(const std::filesystem::path& file, const std::string& place);

// The system's words for an errno value.
std::string system_message(int error);

}  // namespace scoria::kube

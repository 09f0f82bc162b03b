// Checks the API server's URL and takes it apart.
#pragma once

#include <string>

namespace scoria::kube {

struct ServerUrl {
  std::string scheme;  // The scheme is http or https.
  std::string host;    // An IPv6 address is in brackets.
  std::string port;
  std::string prefix;  // This path comes before /api, and has no slash at its end.

  bool is_loopback() const;
};

// Throws a ConfigError for `place`.
ServerUrl parse_server_url(const std::string& url, const std::string& place);

}  // namespace scoria::kube

// Checks the API server's URL and takes it apart.
#pragma once

#include <string>

namespace scoria::kube {

struct ServerUrl {
  std::string scheme;  // http or https
  std::string host;    // an IPv6 address is in brackets
  std::string port;
  std::string prefix;  // the path before /api, with no slash at its end

  bool is_loopback() const;
};

// Throws a ConfigError for `place`.
ServerUrl parse_server_url(const std::string& url, const std::string& place);

}  // namespace scoria::kube

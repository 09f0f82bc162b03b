// Fetches the token or client certificate with which requests are authenticated.
#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "k8s/auth/settings.hpp"

namespace scoria::kube {

// Whole seconds, since nanoseconds cannot hold the far dates that some plugins give.
inline std::chrono::sys_seconds wall_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

struct Credentials {
  std::string token;
  std::string certificate;  // PEM
  std::string key;          // PEM
  std::optional<std::chrono::sys_seconds> expires;
  bool renewable = false;  // Fetching the credentials again may give others.
};

// Reads the files or runs the plugin that the settings name. Throws ConfigError.
Credentials fetch_credentials(const Settings& settings, const std::stop_token& stop = {});

}  // namespace scoria::kube

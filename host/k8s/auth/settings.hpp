// Where the API server is and how to prove who we are.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace scoria::kube {

// The connection settings are missing or wrong. The message names the place and the cause, never a secret.
class ConfigError : public std::runtime_error {
 public:
  ConfigError(const std::string& place, const std::string& cause)
      : std::runtime_error(place + ": " + cause) {}
};

// Reads a small file whole, or throws a ConfigError for `place`.
std::string read_file(const std::filesystem::path& file, const std::string& place);

// A token, certificate or key: given as text, or kept in a file that may be replaced.
struct Material {
  std::string text;
  std::filesystem::path file;
  std::string place;  // Errors name this place in the configuration.

  bool given() const { return !text.empty() || !file.empty(); }
  std::string read() const;  // This throws ConfigError.
};

// A program that prints credentials.
struct ExecPlugin {
  std::string place;
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string install_hint;
  bool provide_cluster_info = false;
  std::string cluster_config;  // JSON, from the cluster's exec extension
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

struct Settings {
  std::string server;                      // A server looks like https://10.0.0.1:6443.
  std::string authorities;                 // PEM; when empty, the system's are trusted
  std::filesystem::path authorities_file;  // The authorities can be read again from here.
  bool insecure = false;                   // The server is not verified.
  std::string tls_server_name;
  std::string proxy_url;
  std::string default_namespace = "default";

  Material token;
  Material certificate;
  Material key;
  std::chrono::seconds reread_files_after{60};
  std::optional<ExecPlugin> exec;  // A plugin replaces the token, certificate and key.
};

// The places where settings may be, in the order in which they are tried. An empty one is skipped.
struct Sources {
  std::filesystem::path kubeconfig;      // --kubeconfig
  std::string kubeconfig_list;           // KUBECONFIG
  std::string service_host;              // KUBERNETES_SERVICE_HOST
  std::string service_port;              // KUBERNETES_SERVICE_PORT
  std::filesystem::path account_folder;  // It has the service account's token, ca.crt and namespace.
  std::filesystem::path home;            // It has .kube/config.

  static Sources from_environment(std::filesystem::path kubeconfig = {});
};

// Throws ConfigError. A source that is set but broken is an error: falling back on the next one could
// schedule the wrong cluster.
Settings load_settings(const Sources& sources);

}  // namespace scoria::kube

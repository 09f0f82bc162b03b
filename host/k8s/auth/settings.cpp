#include "k8s/auth/settings.hpp"

#include <cstdlib>

#include "base/file.hpp"
#include "k8s/auth/kubeconfig.hpp"
#include "k8s/auth/pem.hpp"
#include "k8s/auth/server_url.hpp"
#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A file that cannot be examined counts as present, so that reading it reports why.
bool is_present(const fs::path& file) {
  std::error_code error;
  return fs::exists(file, error) || error;
}

std::vector<fs::path> files_in(const std::string& list) {
  std::vector<fs::path> files;
  for (const std::string_view entry : split(list, ':')) {
    if (!entry.empty() && is_present(entry)) files.emplace_back(entry);
  }
  if (files.empty()) throw ConfigError("KUBECONFIG", "none of its files exists: " + list);
  return files;
}

Settings from_service_account(const Sources& sources) {
  const std::string place = "in-cluster service account";
  if (sources.service_port.empty()) throw ConfigError(place, "KUBERNETES_SERVICE_PORT is not set");
  const std::string& host = sources.service_host;
  const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');

  Settings settings;
  settings.server = "https://" + (bare_ipv6 ? "[" + host + "]" : host) + ":" + sources.service_port;
  parse_server_url(settings.server, place);
  settings.token = {.file = sources.account_folder / "token", .place = place};
  settings.authorities_file = sources.account_folder / "ca.crt";
  settings.authorities = read_file(settings.authorities_file, place);
  check_authorities(settings.authorities, place + ": ca.crt");
  if (const fs::path file = sources.account_folder / "namespace"; is_present(file)) {
    settings.default_namespace = trim(read_file(file, place));
  }
  return settings;
}

}  // namespace

std::string read_file(const fs::path& file, const std::string& place) {
  constexpr size_t max_size = size_t{16} << 20;
  host::FileContents contents = host::read_file(file, max_size);
  if (!contents.ok()) throw ConfigError(place, contents.failure_of(file));
  return std::move(contents.bytes);
}

std::string Material::read() const {
  return file.empty() ? text : read_file(file, place);
}

Sources Sources::from_environment(fs::path kubeconfig) {
  const std::string account_folder = variable("SCORIA_ACCOUNT_DIR");
  return {.kubeconfig = std::move(kubeconfig),
          .kubeconfig_list = variable("KUBECONFIG"),
          .service_host = variable("KUBERNETES_SERVICE_HOST"),
          .service_port = variable("KUBERNETES_SERVICE_PORT"),
          .account_folder =
              account_folder.empty() ? "/var/run/secrets/kubernetes.io/serviceaccount" : account_folder,
          .home = variable("HOME")};
}

Settings load_settings(const Sources& sources) {
  if (!sources.kubeconfig.empty()) return read_kubeconfig({sources.kubeconfig});
  if (!sources.kubeconfig_list.empty()) return read_kubeconfig(files_in(sources.kubeconfig_list));
  if (!sources.service_host.empty()) return from_service_account(sources);
  const fs::path own = sources.home / ".kube" / "config";
  if (!sources.home.empty() && is_present(own)) return read_kubeconfig({own});
  throw ConfigError("no cluster is configured",
                    "pass --kubeconfig, set KUBECONFIG, run in a pod, or create ~/.kube/config");
}

Settings load_settings_as_kubectl(const Sources& sources, const std::string& context_name) {
  if (!sources.kubeconfig.empty()) return read_kubeconfig({sources.kubeconfig}, context_name);
  if (!sources.kubeconfig_list.empty())
    return read_kubeconfig(files_in(sources.kubeconfig_list), context_name);
  const fs::path own = sources.home / ".kube" / "config";
  if (!sources.home.empty() && is_present(own)) return read_kubeconfig({own}, context_name);
  if (!context_name.empty()) throw ConfigError("--context", "there is no kubeconfig to look it up in");
  if (!sources.service_host.empty()) return from_service_account(sources);
  throw ConfigError("no cluster is configured",
                    "pass --kubeconfig, set KUBECONFIG, or create ~/.kube/config; or give -f FILE or --demo");
}

}  // namespace scoria::kube

#include "k8s/auth/kubeconfig.hpp"

#include "k8s/auth/pem.hpp"
#include "k8s/auth/server_url.hpp"
#include "k8s/auth/yaml_file.hpp"

namespace scoria::kube {
namespace {

using Files = std::vector<YamlValue>;

YamlValue required(const YamlValue& value) {
  if (!value) value.fail("is not set");
  return value;
}

YamlValue current_context_name(const Files& files) {
  for (const YamlValue& file : files) {
    if (YamlValue name = file["current-context"]) return name;
  }
  return required(files.front()["current-context"]);
}

// The cluster, user or context that `name` refers to.
YamlValue find_entry(const Files& files, const std::string& kind, const YamlValue& name) {
  for (const YamlValue& file : files) {
    std::optional<YamlValue> found;
    for (const YamlValue& entry : file[kind + "s"].items()) {
      if (entry["name"].text() != name.text()) continue;
      if (found) throw ConfigError(entry.place(), kind + " \"" + name.text() + "\" is defined twice");
      found = entry[kind];
    }
    if (found) return *found;
  }
  throw ConfigError(name.place(), kind + " \"" + name.text() + "\" is not defined");
}

// `key` names a file, and `key`-data holds the same in base64.
Material file_or_data(const YamlValue& entry, const std::string& key) {
  const YamlValue file = entry[key];
  const YamlValue data = entry[key + "-data"];
  if (!data) return {.file = file.path(), .place = file.place()};
  if (file) data.fail("cannot be used together with " + key);
  auto bytes = decode_base64(data.text());
  if (!bytes || bytes->empty()) data.fail("is not base64");
  return {.text = std::move(*bytes), .place = data.place()};
}

std::string read_proxy_url(const YamlValue& value) {
  std::string url = value.text();
  if (value && !url.starts_with("http://") && !url.starts_with("https://") && !url.starts_with("socks5://")) {
    value.fail("must start with http://, https:// or socks5://");
  }
  return url;
}

void read_cluster(const YamlValue& cluster, Settings& settings) {
  settings.server = required(cluster["server"]).text();
  settings.tls_server_name = cluster["tls-server-name"].text();
  settings.proxy_url = read_proxy_url(cluster["proxy-url"]);
  const YamlValue insecure = cluster["insecure-skip-tls-verify"];
  settings.insecure = insecure.flag();
  if (const Material authorities = file_or_data(cluster, "certificate-authority"); authorities.given()) {
    if (settings.insecure) insecure.fail("cannot be used together with a certificate authority");
    settings.authorities = authorities.read();
    settings.authorities_file = authorities.file;
    check_authorities(settings.authorities, authorities.place);
  }
}

ExecPlugin read_exec(const YamlValue& exec, const YamlValue& cluster) {
  const YamlValue command = required(exec["command"]);
  const bool is_path = command.text().find('/') != std::string::npos;
  ExecPlugin plugin{.place = command.place(),
                    .api_version = exec["apiVersion"].text(),
                    .command = is_path ? command.path().string() : command.text(),
                    .install_hint = exec["installHint"].text(),
                    .provide_cluster_info = exec["provideClusterInfo"].flag()};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    exec["apiVersion"].fail("must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (const YamlValue mode = exec["interactiveMode"]; mode.text() == "Always") {
    mode.fail("Always is not supported: the plugin gets no terminal");
  }
  for (const YamlValue& arg : exec["args"].items()) plugin.args.push_back(arg.text());
  for (const YamlValue& entry : exec["env"].items()) {
    plugin.env[required(entry["name"]).text()] = entry["value"].text();
  }
  for (const YamlValue& entry : cluster["extensions"].items()) {
    if (entry["name"].text() == "client.authentication.k8s.io/exec") {
      plugin.cluster_config = entry["extension"].json();
    }
  }
  return plugin;
}

// Ignoring one of these would act as someone other than the file says.
void refuse_unsupported(const YamlValue& user) {
  for (const char* key : {"auth-provider", "username", "password"}) {
    if (user[key]) user[key].fail("is not supported: use a token, a client certificate or exec");
  }
  for (const char* key : {"as", "as-uid", "as-groups", "as-user-extra"}) {
    if (user[key]) user[key].fail("asks for impersonation, which is not supported");
  }
}

void read_user(const YamlValue& user, const YamlValue& cluster, Settings& settings) {
  refuse_unsupported(user);
  if (const YamlValue file = user["tokenFile"]) {
    settings.token = {.file = file.path(), .place = file.place()};
  } else {
    settings.token = {.text = user["token"].text(), .place = user["token"].place()};
  }
  settings.certificate = file_or_data(user, "client-certificate");
  settings.key = file_or_data(user, "client-key");
  if (settings.certificate.given() != settings.key.given()) {
    user.fail("needs both a client certificate and a client key, or neither");
  }
  // As in kubectl, credentials that are spelt out win over a plugin.
  if (user["exec"] && !settings.token.given() && !settings.certificate.given()) {
    settings.exec = read_exec(user["exec"], cluster);
  }
}

}  // namespace

Settings read_kubeconfig(const std::vector<std::filesystem::path>& files) {
  Files loaded;
  loaded.reserve(files.size());
  for (const auto& file : files) loaded.push_back(YamlValue::load(file));
  const YamlValue context = find_entry(loaded, "context", current_context_name(loaded));
  const YamlValue cluster = find_entry(loaded, "cluster", required(context["cluster"]));

  Settings settings;
  read_cluster(cluster, settings);
  if (const YamlValue name = context["user"]) read_user(find_entry(loaded, "user", name), cluster, settings);
  if (const YamlValue name = context["namespace"]) settings.default_namespace = name.text();

  const ServerUrl server = parse_server_url(settings.server, cluster["server"].place());
  if (server.scheme == "http" && !server.is_loopback() && (settings.token.given() || settings.exec)) {
    cluster["server"].fail("must use https, or the token would cross the network unencrypted");
  }
  return settings;
}

}  // namespace scoria::kube

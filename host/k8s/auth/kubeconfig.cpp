#include "k8s/auth/kubeconfig.hpp"

#include "base/file_formats.hpp"
#include "base/json/writer.hpp"
#include "base/yaml/scalar.hpp"
#include "k8s/auth/pem.hpp"
#include "k8s/auth/server_url.hpp"
#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

struct KubeconfigFile {
  explicit KubeconfigFile(std::filesystem::path file)
      : path(std::move(file)), yaml(read_file(path, "kubeconfig")) {
    try {
      document = host::read_yaml_settings(yaml);
    } catch (const host::SyntaxError& error) {
      throw ConfigError(concat(path.string(), ":", error.line()), error.what());
    }
  }

  std::filesystem::path path;
  std::string yaml;
  std::optional<host::Document> document;
};

// A value of a kubeconfig, which reads as empty if it is missing or null. One of the wrong type throws a
// ConfigError that names its file, line and key, but not its text, which may be a secret.
class ConfigValue {
 public:
  explicit ConfigValue(const std::filesystem::path& file)
      : file_(std::make_shared<KubeconfigFile>(file)),
        value_(file_->document ? file_->document->root() : Value()) {}

  explicit operator bool() const { return !value_.text().empty() || !value_.empty(); }

  // Of equal keys, the last counts, as in kubectl.
  ConfigValue operator[](std::string_view key) const {
    if (value_ && !value_.is_object()) fail("must be a mapping");
    for (size_t i = value_.size(); i-- > 0;) {
      if (const Value member = value_.at(i); member.key() == key) return child(member, member.key(), key);
    }
    return child(Value(), std::string_view(), key);
  }

  std::vector<ConfigValue> items() const {
    if (value_ && !value_.is_array()) fail("must be a list");
    std::vector<ConfigValue> values;
    values.reserve(value_.size());
    for (size_t i = 0; i < value_.size(); ++i)
      values.push_back(child(value_.at(i), i, "an entry of " + key_));
    return values;
  }

  std::string text() const {
    if (value_.is_object() || value_.is_array()) fail("must be a string");
    return std::string(value_.text());
  }

  bool flag() const {
    std::string buffer;
    const host::Scalar word = host::resolve_plain_scalar(value_.text(), buffer);
    if (value_ && word.kind != SCORIA_BOOLEAN) fail("must be true or false");
    return word.spelling == "true";
  }

  // A relative path starts at the folder of the kubeconfig.
  std::filesystem::path path() const {
    const std::string name = text();
    if (name.empty()) return {};
    return std::filesystem::absolute(file_->path).parent_path() / name;
  }

  std::string json() const { return value_ ? host::to_json(value_) : ""; }

  // A missing value has the place of its mapping.
  std::string place() const {
    return concat(file_->path.string(), ":",
                  file_->document ? host::yaml_value_line(file_->yaml, steps_) : 1);
  }

  [[noreturn]] void fail(const std::string& complaint) const {
    throw ConfigError(place(), key_ + " " + complaint);
  }

 private:
  ConfigValue child(Value value, host::FieldPath::value_type step, std::string_view key) const {
    ConfigValue inner = *this;
    inner.value_ = value;
    inner.steps_.push_back(step);
    inner.key_ = key;
    return inner;
  }

  std::shared_ptr<const KubeconfigFile> file_;
  Value value_;
  host::FieldPath steps_;
  std::string key_ = "the file";
};

using Files = std::vector<ConfigValue>;

ConfigValue required(const ConfigValue& value) {
  if (!value) value.fail("is not set");
  return value;
}

ConfigValue current_context_name(const Files& files) {
  for (const ConfigValue& file : files) {
    if (ConfigValue name = file["current-context"]) return name;
  }
  return required(files.front()["current-context"]);
}

// The cluster, user or context of this name, which was given at `place`.
ConfigValue find_entry(const Files& files, const std::string& kind, const std::string& name,
                       const std::string& place) {
  for (const ConfigValue& file : files) {
    std::optional<ConfigValue> found;
    for (const ConfigValue& entry : file[kind + "s"].items()) {
      if (entry["name"].text() != name) continue;
      if (found) throw ConfigError(entry.place(), concat(kind, " \"", name, "\" is defined twice"));
      found = entry[kind];
    }
    if (found) return *found;
  }
  throw ConfigError(place, kind + " \"" + name + "\" is not defined");
}

ConfigValue find_entry(const Files& files, const std::string& kind, const ConfigValue& name) {
  return find_entry(files, kind, name.text(), name.place());
}

// `key` names a file, and `key`-data holds the same in base64.
Material file_or_data(const ConfigValue& entry, const std::string& key) {
  const ConfigValue file = entry[key];
  const ConfigValue data = entry[key + "-data"];
  if (!data) return {.file = file.path(), .place = file.place()};
  if (file) data.fail("cannot be used together with " + key);
  auto bytes = decode_base64(data.text());
  if (!bytes || bytes->empty()) data.fail("is not base64");
  return {.text = std::move(*bytes), .place = data.place()};
}

std::string read_proxy_url(const ConfigValue& value) {
  std::string url = value.text();
  if (value && !url.starts_with("http://") && !url.starts_with("https://") && !url.starts_with("socks5://")) {
    value.fail("must start with http://, https:// or socks5://");
  }
  return url;
}

void read_cluster(const ConfigValue& cluster, Settings& settings) {
  settings.server = required(cluster["server"]).text();
  settings.tls_server_name = cluster["tls-server-name"].text();
  settings.proxy_url = read_proxy_url(cluster["proxy-url"]);
  const ConfigValue insecure = cluster["insecure-skip-tls-verify"];
  settings.insecure = insecure.flag();
  if (const Material authorities = file_or_data(cluster, "certificate-authority"); authorities.given()) {
    if (settings.insecure) insecure.fail("cannot be used together with a certificate authority");
    settings.authorities = authorities.read();
    settings.authorities_file = authorities.file;
    check_authorities(settings.authorities, authorities.place);
  }
}

ExecPlugin read_exec(const ConfigValue& exec, const ConfigValue& cluster) {
  const ConfigValue command = required(exec["command"]);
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
  if (const ConfigValue mode = exec["interactiveMode"]; mode.text() == "Always") {
    mode.fail("Always is not supported: the plugin gets no terminal");
  }
  for (const ConfigValue& arg : exec["args"].items()) plugin.args.push_back(arg.text());
  for (const ConfigValue& entry : exec["env"].items()) {
    plugin.env[required(entry["name"]).text()] = entry["value"].text();
  }
  for (const ConfigValue& entry : cluster["extensions"].items()) {
    if (entry["name"].text() == "client.authentication.k8s.io/exec") {
      plugin.cluster_config = entry["extension"].json();
    }
  }
  return plugin;
}

// Ignoring one of these would act as someone other than the file says.
void refuse_unsupported(const ConfigValue& user) {
  for (const char* key : {"auth-provider", "username", "password"}) {
    if (user[key]) user[key].fail("is not supported: use a token, a client certificate or exec");
  }
  for (const char* key : {"as", "as-uid", "as-groups", "as-user-extra"}) {
    if (user[key]) user[key].fail("asks for impersonation, which is not supported");
  }
}

void read_user(const ConfigValue& user, const ConfigValue& cluster, Settings& settings) {
  refuse_unsupported(user);
  if (const ConfigValue file = user["tokenFile"]) {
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

Settings read_kubeconfig(const std::vector<std::filesystem::path>& files, const std::string& context_name) {
  Files loaded;
  loaded.reserve(files.size());
  for (const auto& file : files) loaded.emplace_back(file);
  const ConfigValue context = context_name.empty()
                                  ? find_entry(loaded, "context", current_context_name(loaded))
                                  : find_entry(loaded, "context", context_name, "--context");
  const ConfigValue cluster = find_entry(loaded, "cluster", required(context["cluster"]));

  Settings settings;
  read_cluster(cluster, settings);
  if (const ConfigValue name = context["user"])
    read_user(find_entry(loaded, "user", name), cluster, settings);
  if (const ConfigValue name = context["namespace"]) settings.default_namespace = name.text();

  const ServerUrl server = parse_server_url(settings.server, cluster["server"].place());
  if (server.scheme == "http" && !server.is_loopback() && (settings.token.given() || settings.exec)) {
    cluster["server"].fail("must use https, or the token would cross the network unencrypted");
  }
  return settings;
}

}  // namespace scoria::kube

#include "k8s/auth/credentials.hpp"

#include <algorithm>

#include "base/json/reader.hpp"
#include "base/subprocess.hpp"
#include "base/time.hpp"
#include "k8s/auth/pem.hpp"
#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

using host::JsonObject;

// A line break in a token would start another header.
void check_token(std::string_view token, const std::string& place) {
  if (token.empty()) throw ConfigError(place, "the token is empty");
  if (std::ranges::any_of(token, [](unsigned char c) { return c < ' ' || c > '~'; })) {
    throw ConfigError(place, "the token holds a character that is not printable ASCII");
  }
}

Credentials read_materials(const Settings& settings) {
  Credentials credentials{.token = std::string(trim(settings.token.read())),
                          .certificate = settings.certificate.read(),
                          .key = settings.key.read()};
  if (settings.token.given()) check_token(credentials.token, settings.token.place);
  if (settings.certificate.given()) {
    check_key_pair(credentials.certificate, credentials.key, settings.certificate.place);
  }
  credentials.renewable =
      !settings.token.file.empty() || !settings.certificate.file.empty() || !settings.key.file.empty();
  if (credentials.renewable) credentials.expires = wall_time() + settings.reread_files_after;
  return credentials;
}

JsonObject cluster_info(const Settings& settings) {
  JsonObject cluster;
  cluster.text("server", settings.server);
  if (!settings.tls_server_name.empty()) cluster.text("tls-server-name", settings.tls_server_name);
  if (settings.insecure) cluster.flag("insecure-skip-tls-verify", true);
  if (!settings.authorities.empty())
    cluster.text("certificate-authority-data", encode_base64(settings.authorities));
  if (!settings.proxy_url.empty()) cluster.text("proxy-url", settings.proxy_url);
  if (!settings.exec->cluster_config.empty()) cluster.raw("config", settings.exec->cluster_config);
  return cluster;
}

std::string run_plugin(const Settings& settings, const std::string& place, const std::stop_token& stop) {
  const ExecPlugin& plugin = *settings.exec;
  JsonObject spec;
  spec.flag("interactive", false);
  if (plugin.provide_cluster_info) spec.object("cluster", cluster_info(settings));

  host::Subprocess command{
      .program = plugin.command, .args = plugin.args, .env = plugin.env, .timeout = plugin.timeout};
  command.env["KUBERNETES_EXEC_INFO"] = JsonObject()
                                            .text("apiVersion", plugin.api_version)
                                            .text("kind", "ExecCredential")
                                            .object("spec", spec)
                                            .json();
  try {
    return host::output_of(command, stop);
  } catch (const std::system_error& error) {
    const bool hint = error.code() == std::errc::no_such_file_or_directory && !plugin.install_hint.empty();
    throw ConfigError(place, error.what() + (hint ? ". " + plugin.install_hint : ""));
  } catch (const std::runtime_error& error) {
    throw ConfigError(place, error.what());
  }
}

std::string text_of(Value value) {
  return std::string(value && value.kind() == SCORIA_STRING ? value.text() : "");
}

// No error quotes the plugin's output, which holds secrets.
Credentials ask_plugin(const Settings& settings, const std::stop_token& stop) {
  const ExecPlugin& plugin = *settings.exec;
  const std::string place = plugin.place + ": exec plugin " + plugin.command;
  const host::Document document =
      host::parse_json(run_plugin(settings, place, stop)).value_or(host::Document());
  const Value output = document.root();
  const Value status = output["status"];
  if (text_of(output["kind"]) != "ExecCredential" || text_of(output["apiVersion"]) != plugin.api_version) {
    throw ConfigError(place, "did not print an ExecCredential of " + plugin.api_version + " as JSON");
  }
  Credentials credentials{.token = text_of(status["token"]),
                          .certificate = text_of(status["clientCertificateData"]),
                          .key = text_of(status["clientKeyData"]),
                          .renewable = true};
  const bool has_pair = !credentials.certificate.empty() || !credentials.key.empty();
  if (!has_pair && credentials.token.empty()) throw ConfigError(place, "gave no token and no certificate");
  if (has_pair) check_key_pair(credentials.certificate, credentials.key, place);
  if (!credentials.token.empty()) check_token(credentials.token, place);
  if (const std::string expiry = text_of(status["expirationTimestamp"]); !expiry.empty()) {
    const std::optional<host::Millis> time = host::parse_time(expiry);
    if (!time) throw ConfigError(place, "expirationTimestamp is not an RFC 3339 time");
    credentials.expires = std::chrono::sys_seconds(std::chrono::seconds(*time / 1000));
  }
  return credentials;
}

}  // namespace

Credentials fetch_credentials(const Settings& settings, const std::stop_token& stop) {
  return settings.exec ? ask_plugin(settings, stop) : read_materials(settings);
}

}  // namespace scoria::kube

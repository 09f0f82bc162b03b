// Kubeconfig files, service accounts and credentials. Nothing here opens a connection.

#include "k8s/auth/settings.hpp"

#include <gmock/gmock.h>

#include "k8s/auth/credentials.hpp"
#include "k8s/auth/pem.hpp"
#include "k8s/client/support.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "no error";
}

// The cluster's members are on line 4, and the user's on line 6.
std::string kubeconfig(const std::string& cluster, const std::string& user = "") {
  return "current-context: main\n"
         "contexts: [{name: main, context: {cluster: c, user: u, namespace: team}}]\n"
         "clusters:\n- {name: c, cluster: {" +
         cluster + "}}\nusers:\n- {name: u, user: {" + user + "}}\n";
}

class SettingsTest : public testing::Test {
 protected:
  Settings load(const std::string& text) {
    return load_settings({.kubeconfig = folder.write("config", text)});
  }

  Sources in_cluster(const std::string& host) {
    folder.write("account/token", "account-token\n");
    folder.write("account/ca.crt", pair.certificate);
    folder.write("account/namespace", "scoria-system\n");
    return {.service_host = host, .service_port = "3", .account_folder = folder.path() / "account"};
  }

  Folder folder;
  const KeyPair pair{"lab.test"};
  const std::string server = "server: 'https://127.0.0.1:1'";
};

TEST_F(SettingsTest, ReadsInlineData) {
  const std::string certificate = encode_base64(pair.certificate);
  const Settings settings = load(kubeconfig(
      server +
          ", tls-server-name: lab.test, proxy-url: 'socks5://127.0.0.1:2', certificate-authority-data: " +
          certificate,
      "token: abc, client-certificate-data: " + certificate +
          ", client-key-data: " + encode_base64(pair.key)));
  EXPECT_EQ(settings.server, "https://127.0.0.1:1");
  EXPECT_EQ(settings.authorities, pair.certificate);
  EXPECT_EQ(settings.tls_server_name, "lab.test");
  EXPECT_EQ(settings.proxy_url, "socks5://127.0.0.1:2");
  EXPECT_EQ(settings.default_namespace, "team");
  EXPECT_FALSE(settings.insecure);
  const Credentials credentials = fetch_credentials(settings);
  EXPECT_EQ(credentials.token, "abc");
  EXPECT_EQ(credentials.certificate, pair.certificate);
  EXPECT_EQ(credentials.key, pair.key);
  EXPECT_FALSE(credentials.renewable);
}

TEST_F(SettingsTest, ReadsJsonWithByteOrderMarkTabsAndNulls) {
  const Settings settings = load(
      "\xEF\xBB\xBF{\r\n\t"
      R"("current-context": "a", "users": null, "contexts": [{"name": "a", "context": {"cluster": "c"}}],)"
      R"("clusters": [{"name":"c","cluster":{"server":"https:\/\/127.0.0.1:1","insecure-skip-tls-verify":true}}]})");
  EXPECT_EQ(settings.server, "https://127.0.0.1:1");
  EXPECT_TRUE(settings.insecure);
  EXPECT_EQ(settings.default_namespace, "default");
}

TEST_F(SettingsTest, FollowsMergeKeysEvenInACircle) {
  const Settings settings = load("base: &base {" + server + ", tls-server-name: old, <<: *base}\n" +
                                 kubeconfig("<<: [*base], tls-server-name: new"));
  EXPECT_EQ(settings.server, "https://127.0.0.1:1");
  EXPECT_EQ(settings.tls_server_name, "new");
}

TEST_F(SettingsTest, AppliesAMergeKeyWhereItStands) {
  const auto name_in = [&](const std::string& members) {
    return load(kubeconfig(server + ", " + members)).tls_server_name;
  };
  EXPECT_EQ(name_in("tls-server-name: above, <<: {tls-server-name: merged}"), "merged");
  EXPECT_EQ(name_in("<<: [{tls-server-name: first}, {tls-server-name: second}]"), "first");
  EXPECT_EQ(name_in("<<: {tls-server-name: first}, <<: {tls-server-name: second}"), "second");
  EXPECT_EQ(name_in("'<<': {tls-server-name: quoted}"), "");
}

TEST_F(SettingsTest, FirstFileOfTheListWinsAnEntryWholeAndPathsFollowTheirFile) {
  folder.write("a/ca.pem", pair.certificate);
  folder.write("b/token", "from-file\n");
  const std::string first = folder.write(
      "a/config",
      "current-context: ''\nclusters: [{name: c, cluster: {certificate-authority: ca.pem, " + server + "}}]");
  const std::string second = folder.write(
      "b/config",
      kubeconfig("server: 'https://127.0.0.1:2', tls-server-name: b", "token: beaten, tokenFile: token"));
  const std::string third = folder.write("third", "current-context: other");
  const std::string empty = folder.write("empty", "");
  const Settings settings = load_settings(
      {.kubeconfig_list = empty + ".gone::" + empty + ":" + first + ":" + second + ":" + third});
  EXPECT_EQ(settings.server, "https://127.0.0.1:1");
  EXPECT_EQ(settings.tls_server_name, "");
  EXPECT_EQ(settings.authorities, pair.certificate);
  EXPECT_EQ(fetch_credentials(settings).token, "from-file");
}

TEST_F(SettingsTest, TriesSourcesInOrder) {
  Sources sources = in_cluster("127.0.0.1");
  sources.kubeconfig = folder.write("explicit", kubeconfig(server));
  sources.kubeconfig_list = folder.write("listed", kubeconfig("server: 'https://127.0.0.1:2'"));
  folder.write("home/.kube/config", kubeconfig("server: 'https://127.0.0.1:4'"));
  sources.home = folder.path() / "home";
  EXPECT_EQ(load_settings(sources).server, "https://127.0.0.1:1");
  sources.kubeconfig.clear();
  EXPECT_EQ(load_settings(sources).server, "https://127.0.0.1:2");
  sources.kubeconfig_list.clear();
  EXPECT_EQ(load_settings(sources).server, "https://127.0.0.1:3");
  sources.service_host.clear();
  EXPECT_EQ(load_settings(sources).server, "https://127.0.0.1:4");
  sources.home = folder.path();
  EXPECT_THAT(error_of([&] { load_settings(sources); }), HasSubstr("no cluster is configured"));
}

TEST_F(SettingsTest, NeverFallsBackFromAMissingFile) {
  Sources sources = in_cluster("127.0.0.1");
  sources.kubeconfig_list = folder.path() / "gone";
  EXPECT_THAT(error_of([&] { load_settings(sources); }), HasSubstr("KUBECONFIG: none of its files exists"));
  sources.kubeconfig = folder.path() / "gone";
  EXPECT_THAT(error_of([&] { load_settings(sources); }), HasSubstr("gone: No such file"));
  sources.kubeconfig = folder.path();
  EXPECT_THAT(error_of([&] { load_settings(sources); }), HasSubstr("Is a directory"));
}

TEST_F(SettingsTest, ReadsAServiceAccount) {
  const Settings settings = load_settings(in_cluster("::1"));
  EXPECT_EQ(settings.server, "https://[::1]:3");
  EXPECT_EQ(settings.authorities, pair.certificate);
  EXPECT_EQ(settings.default_namespace, "scoria-system");
  const auto before = wall_time();
  const Credentials credentials = fetch_credentials(settings);
  EXPECT_EQ(credentials.token, "account-token");
  EXPECT_GE(credentials.expires, before + 1min);
  EXPECT_LE(credentials.expires, wall_time() + 1min);
}

TEST_F(SettingsTest, ErrorsNameFileLineAndCauseButNoSecret) {
  folder.write("crt", pair.certificate);
  folder.write("other-key", KeyPair("other").key);
  folder.write("blank", "\n");
  const std::string exec = "exec: {command: x, apiVersion: client.authentication.k8s.io/v1";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: current-context is not set"},
      {"SECRET", "1: the file must be a mapping"},
      {"a: b\n  c: SECRET\n", "2: mapping values are not allowed"},
      {"a: b\nc: \xFF\n", "2: invalid leading UTF-8"},
      {"\ncurrent-context: x", "2: context \"x\" is not defined"},
      {"current-context: x\ncontexts: 3", "2: contexts must be a list"},
      {kubeconfig(server) + "- {name: u}", "7: user \"u\" is defined twice"},
      {kubeconfig(""), "4: server is not set"},
      {kubeconfig("server: [a]"), "4: server must be a string"},
      {kubeconfig("server: 'ftp://127.0.0.1'"), "4: the server must be a URL"},
      {kubeconfig("server: 'https://me:SECRET@127.0.0.1'"), "4: a user name in the server's URL"},
      {kubeconfig("server: 'http://lab.invalid'", "token: SECRET"), "4: server must use https"},
      {kubeconfig(server + ", proxy-url: 'me:SECRET@proxy'"), "4: proxy-url must start with"},
      {kubeconfig(server + ", insecure-skip-tls-verify: maybe"),
       "4: insecure-skip-tls-verify must be true or"},
      {kubeconfig(server + ", insecure-skip-tls-verify: true, certificate-authority: crt"),
       "4: insecure-skip-tls-verify cannot be used together"},
      {kubeconfig(server + ", certificate-authority: gone"), "4: cannot read"},
      {kubeconfig(server + ", certificate-authority: blank"), "4: the certificate authority is not a PEM"},
      {kubeconfig(server, "client-key-data: 'SECRET!'"), "6: client-key-data is not base64"},
      {kubeconfig(server, "client-key: a, client-key-data: YQ=="),
       "6: client-key-data cannot be used together"},
      {kubeconfig(server, "client-certificate: crt"), "6: user needs both"},
      {kubeconfig(server, "client-certificate: crt, client-key: other-key"),
       "6: the client key does not belong"},
      {kubeconfig(server, "client-certificate: crt, client-key: crt"), "6: the client key is not"},
      {kubeconfig(server, "tokenFile: gone"), "6: cannot read"},
      {kubeconfig(server, "tokenFile: blank"), "6: the token is empty"},
      {kubeconfig(server, R"(token: "SECRET\nX: y")"), "6: the token holds a character"},
      {kubeconfig(server, "auth-provider: {name: oidc}"), "6: auth-provider is not supported"},
      {kubeconfig(server, "password: SECRET"), "6: password is not supported"},
      {kubeconfig(server, "token: SECRET, as-groups: [a]"), "6: as-groups asks for impersonation"},
      {kubeconfig(server, "exec: {command: x}"), "6: apiVersion must be"},
      {kubeconfig(server, exec + ", interactiveMode: Always}"), "6: interactiveMode Always is not supported"},
      {kubeconfig(server + ", extensions: [{name: client.authentication.k8s.io/exec, extension: &a [*a]}]",
                  exec + "}"),
       "4: too many nested values"},
  };
  for (const auto& entry : cases) {
    const std::string error = error_of([&] { fetch_credentials(load(entry.first)); });
    EXPECT_THAT(error, HasSubstr((folder.path() / "config:").string() + entry.second));
    EXPECT_THAT(error, Not(HasSubstr("SECRET")));
  }
}

TEST_F(SettingsTest, PluginGetsItsArgumentsEnvironmentAndCluster) {
  const auto script = folder.write("bin/plugin", "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" > \"$0.info\"\n" +
                                                     print_credential(R"("token": "$1,$2,$HOME")"));
  permissions(script, std::filesystem::perms::owner_all);
  const Settings settings = load(kubeconfig(
      server + ", extensions: [{name: client.authentication.k8s.io/exec, extension: {n: 1, s: '1', l: [x]}}]",
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: bin/plugin, args: ['a b', '$c'], "
      "env: [{name: HOME, value: h}], provideClusterInfo: true}"));
  const Credentials credentials = fetch_credentials(settings);
  EXPECT_EQ(credentials.token, "a b,$c,h");
  EXPECT_FALSE(credentials.expires);
  EXPECT_THAT(folder.read("bin/plugin.info"),
              HasSubstr(R"("spec":{"interactive":false,"cluster":{"server":"https://127.0.0.1:1",)"
                        R"("config":{"n":1,"s":"1","l":["x"]}}})"));
}

TEST_F(SettingsTest, ATokenWinsOverAPlugin) {
  EXPECT_FALSE(load(kubeconfig(server, "token: a, exec: {command: x}")).exec);
}

TEST_F(SettingsTest, ReadsAPluginsExpiry) {
  std::vector<int64_t> times;
  for (const std::string time :
       {"2030-01-01T00:00:00Z", "2030-01-01T05:30:00.123+05:30", "9999-12-31T23:59:59Z"}) {
    const std::string script = print_credential(R"("token": "t", "expirationTimestamp": ")" + time + '"');
    times.push_back(fetch_credentials({.exec = folder.plugin(script)}).expires->time_since_epoch().count());
  }
  EXPECT_THAT(times, ElementsAre(1893456000, 1893456000, 253402300799));
}

TEST_F(SettingsTest, PluginErrorsNameTheCauseButNotItsOutput) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"echo SECRET; exit 3", "exited with status 3"},
      {"echo SECRET", "did not print an ExecCredential"},
      {R"(echo '{"kind": "ExecCredential", "apiVersion": "SECRET"}')", "did not print an ExecCredential"},
      {"yes SECRET", "printed more than 1 MiB"},
      {print_credential(""), "gave no token and no certificate"},
      {print_credential(R"("clientKeyData": "SECRET")"), "the client certificate is not a PEM"},
      {print_credential(R"("token": "SECRET", "expirationTimestamp": "soon")"), "expirationTimestamp is not"},
  };
  for (const auto& entry : cases) {
    const std::string error = error_of([&] { fetch_credentials({.exec = folder.plugin(entry.first)}); });
    EXPECT_THAT(error, HasSubstr("config:7: exec plugin sh: " + entry.second));
    EXPECT_THAT(error, Not(HasSubstr("SECRET")));
  }
}

TEST_F(SettingsTest, GivesUpOnAPluginThatHangsOrIsMissing) {
  Settings settings{.exec = folder.plugin("sleep 1000")};
  settings.exec->timeout = 50ms;
  EXPECT_THAT(error_of([&] { fetch_credentials(settings); }), HasSubstr("did not finish within 50 ms"));
  settings.exec->command = folder.path() / "gone";
  settings.exec->install_hint = "Install it first";
  EXPECT_THAT(error_of([&] { fetch_credentials(settings); }),
              HasSubstr("cannot start: No such file or directory. Install it first"));
}

}  // namespace
}  // namespace scoria::kube

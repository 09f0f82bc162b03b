#include "k8s/client/client.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "k8s/client/backoff.hpp"
#include "k8s/client/paths.hpp"
#include "k8s/client/support.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

Response call(Client& client, Request request = {.path = "/x"}) {
  std::optional<Response> answer;
  client.send(std::move(request), [&](const Response& response) { answer = response; });
  run_until(client, [&] { return answer.has_value(); });
  return *answer;
}

class ClientTest : public testing::Test {
 protected:
  std::vector<std::string> tokens_seen() {
    std::vector<std::string> tokens;
    for (Seen& seen : server.seen()) tokens.push_back(seen.headers["Authorization"]);
    return tokens;
  }

  // Its nth run gives the token n.
  ExecPlugin counting_plugin(const std::string& more_status = "") {
    return folder.plugin("echo >> runs\n" +
                         print_credential(R"x("token": "$(wc -l < runs)")x" + more_status));
  }

  Folder folder;
  FakeServer server;
  Settings settings{.server = server.url()};
};

TEST(Paths, EscapeNamesAndRefuseThoseThatAddressSomethingElse) {
  EXPECT_EQ(collection_path({"v1", "nodes"}), "/api/v1/nodes");
  EXPECT_EQ(object_path({"a.io/v1", "things"}, "n", "b?c #%\xC3", "status"),
            "/apis/a.io/v1/namespaces/n/things/b%3Fc%20%23%25%C3/status");
  for (const char* name : {"", ".", "..", "a/status"}) {
    EXPECT_THROW(object_path({"v1", "pods"}, "n", name), std::invalid_argument);
  }
  std::string path = "/p";
  add_query(path, "none", "");
  add_query(path, "a", "x=y&z");
  add_query(path, "b", "1+1");
  EXPECT_EQ(path, "/p?a=x%3Dy%26z&b=1%2B1");
}

TEST(Backoff, DoublesUpToItsLimitUntilReset) {
  Backoff backoff(2ms, 5ms);
  EXPECT_THAT((std::vector{backoff.next(), backoff.next(), backoff.next()}), ElementsAre(2ms, 4ms, 5ms));
  backoff.reset();
  EXPECT_EQ(backoff.next(), 2ms);
}

TEST_F(ClientTest, SendsEachMethodOverOneConnection) {
  settings.server += "/prefix/";
  settings.token.text = "abc";
  Client client(settings);
  server.reply({{201, "made"}, {}, {}, {}, {}});
  EXPECT_EQ(call(client, {.method = Method::Post, .path = "/a?b=c", .body = "1"}).body, "made");
  call(client, {.path = "/b", .accept = "text/plain"});
  call(client, {.method = Method::Patch, .path = "/c", .body = "2", .content_type = media::merge_patch});
  call(client, {.method = Method::Delete, .path = "/d", .body = "3"});
  call(client, {.method = Method::Put, .path = "/e"});

  std::vector<std::string> lines;
  std::vector<Seen> all = server.seen();
  for (Seen& seen : all) {
    lines.push_back(seen.method + " " + seen.target + " " + seen.body);
    EXPECT_EQ(seen.headers["Authorization"], "Bearer abc");
    EXPECT_EQ(seen.client_port, all.front().client_port);
  }
  ASSERT_THAT(lines, ElementsAre("POST /prefix/a?b=c 1", "GET /prefix/b ", "PATCH /prefix/c 2",
                                 "DELETE /prefix/d 3", "PUT /prefix/e "));
  EXPECT_EQ(all[1].headers["Accept"], "text/plain");
  EXPECT_EQ(all[2].headers["Content-Type"], media::merge_patch);
}

TEST_F(ClientTest, TellsARefusalFromNoAnswer) {
  Client client(settings);
  server.reply({{404, R"({"kind": "Status", "message": "no pod", "reason": "NotFound"})"},
                {502, "bad\ngateway\n"},
                {.status = 201, .body = "half", .end = Reply::End::Cut}});
  const Response refused = call(client);
  EXPECT_EQ(refused.describe(), "HTTP 404: no pod");
  EXPECT_EQ(refused.reason, "NotFound");
  EXPECT_FALSE(refused.outcome_unknown);
  EXPECT_EQ(call(client).describe(), "HTTP 502: bad gateway");
  const Response cut = call(client);
  EXPECT_FALSE(cut.answered());
  EXPECT_TRUE(cut.outcome_unknown);
  EXPECT_THAT(server.seen(), SizeIs(3));

  const Response silent = call(client, {.path = "/x", .timeout = 300ms});
  EXPECT_FALSE(silent.answered());
  EXPECT_THAT(silent.message, testing::ContainsRegex("time(d )?out"));
}

TEST_F(ClientTest, DoesNotSendWhatIsOutOfTime) {
  Client client(settings);
  const Response response = call(client, {.path = "/x", .timeout = 0ms});
  EXPECT_EQ(response.describe(), "no answer: timed out before it was sent");
  EXPECT_FALSE(response.outcome_unknown);
}

TEST_F(ClientTest, RepeatsWhenToldToComeBackButNoSooner) {
  Client client(settings);
  server.reply({{429, "", "1"}, {503, "", "0"}, {201}});
  const auto start = Client::Clock::now();
  const Response response = call(client, {.method = Method::Post, .path = "/x", .body = "same"});
  EXPECT_EQ(response.status, 201);
  EXPECT_FALSE(response.outcome_unknown);
  EXPECT_GE(Client::Clock::now() - start, 1s);
  EXPECT_EQ(server.seen().at(2).body, "same");
}

TEST_F(ClientTest, RetriesAreBoundedInNumberAndTimeAndRememberDoubt) {
  Client client(settings);
  server.reply({{504, "", "0"}, {429, "", "0"}, {429, "", "0"}, {429, "", "3600"}});
  const Response spent = call(client, {.path = "/x", .max_retries = 2});
  EXPECT_EQ(spent.status, 429);
  EXPECT_TRUE(spent.outcome_unknown);
  EXPECT_THAT(server.seen(), SizeIs(3));
  EXPECT_EQ(call(client).retry_after, 1h);
}

TEST_F(ClientTest, RereadsATokenFileOnceAfterA401) {
  settings.token.file = folder.write("token", "old");
  Client client(settings);
  folder.write("token", "new");
  server.reply({{401}, {200}, {401}, {401}});
  EXPECT_EQ(call(client).status, 200);
  EXPECT_EQ(call(client).status, 401);
  EXPECT_THAT(tokens_seen(), ElementsAre("Bearer old", "Bearer new", "Bearer new", "Bearer new"));
}

TEST_F(ClientTest, RereadsATokenFileWhenDueAndKeepsTheTokenIfThatFails) {
  settings.token.file = folder.write("token", "old");
  settings.reread_files_after = 0s;
  Client client(settings);
  server.reply({{200}, {200}, {401}, {401}});
  folder.write("token", "new");
  call(client);
  remove(settings.token.file);
  call(client);
  EXPECT_THAT(tokens_seen(), ElementsAre("Bearer new", "Bearer new"));
  EXPECT_THAT(call(client).message, HasSubstr("cannot renew credentials"));
}

TEST_F(ClientTest, RequestsRefusedTogetherRunThePluginOnce) {
  settings.exec = counting_plugin();
  Client client(settings);
  int succeeded = 0;
  for (int i = 0; i < 3; ++i) client.send({.path = "/x"}, [&](const Response& r) { succeeded += r.ok(); });
  run_until(client, [&] { return server.seen().size() == 3; });
  for (size_t seen = 4; seen <= 6; ++seen) {
    server.reply({{401}});
    run_until(client, [&] { return server.seen().size() == seen; });
  }
  server.reply({{200}, {200}, {200}});
  run_until(client, [&] { return succeeded == 3; });
  EXPECT_THAT(tokens_seen(),
              ElementsAre("Bearer 1", "Bearer 1", "Bearer 1", "Bearer 2", "Bearer 2", "Bearer 2"));
}

TEST_F(ClientTest, RunsThePluginAgainOnlyAfterItsExpiry) {
  settings.exec = counting_plugin(R"x(, "expirationTimestamp": "$(cat year)-01-01T00:00:00Z")x");
  folder.write("year", "2001");
  Client client(settings);
  folder.write("year", "9999");
  server.reply({{}, {}});
  call(client);
  call(client);
  EXPECT_THAT(tokens_seen(), ElementsAre("Bearer 2", "Bearer 2"));
}

TEST_F(ClientTest, AHungPluginBlocksNeitherTheLoopNorItsEnd) {
  settings.exec =
      folder.plugin("[ -e ran ] && sleep 1000\ntouch ran\n" +
                    print_credential(R"("token": "t", "expirationTimestamp": "2001-01-01T00:00:00Z")"));
  settings.exec->timeout = 1h;
  Client client(settings);
  EXPECT_EQ(call(client, {.path = "/x", .timeout = 50ms}).message, "timed out waiting for credentials");
}

TEST_F(ClientTest, GoesThroughItsProxy) {
  FakeServer proxy;
  proxy.reply({{}});
  settings.proxy_url = proxy.url();
  Client client(settings);
  EXPECT_TRUE(call(client).ok());
  EXPECT_EQ(proxy.seen().at(0).target, server.url() + "/x");
}

TEST_F(ClientTest, TimersRunInOrderUnlessCancelled) {
  Client client(settings);
  std::string order;
  Client::Id doomed = 0;
  client.after(0ms, [&] {
    order += 'a';
    client.cancel(doomed);
  });
  doomed = client.after(0ms, [&] { order += 'x'; });
  client.after(1h, [&] { order += 'y'; });
  client.after(20ms, [&] { order += 'b'; });
  while (order.size() < 2) client.poll(1h);
  EXPECT_EQ(order, "ab");
}

TEST_F(ClientTest, AnIdleStreamSleepsUntilWoken) {
  Client client(settings);
  server.reply({{.body = "first", .end = Reply::End::Stall}});
  std::string data;
  client.stream({.path = "/x", .timeout = 1h}, {.data = [&](std::string_view piece) { data += piece; }});
  run_until(client, [&] { return data == "first"; });

  std::atomic<bool> woken = false;
  const std::jthread waker([&] {
    std::this_thread::sleep_for(300ms);
    woken = true;
    client.wake();
  });
  int polls = 0;
  for (; !woken; ++polls) client.poll(1h);
  EXPECT_LE(polls, 3);  // libcurl may have a timer left from connecting
}

TEST_F(ClientTest, AStreamCanCancelItself) {
  Client client(settings);
  server.reply({{.body = "data"}, {}});
  std::string calls;
  Client::Id id = 0;
  id = client.stream({.path = "/x"}, {.opened =
                                          [&] {
                                            client.cancel(id);
                                            calls += "opened";
                                          },
                                      .data = [&](std::string_view) { calls += "data"; },
                                      .ended = [&](const Response&) { calls += "ended"; }});
  run_until(client, [&] { return !calls.empty(); });
  EXPECT_TRUE(call(client).ok());
  EXPECT_EQ(calls, "opened");
}

TEST_F(ClientTest, ACallbackCanThrowOrDestroyTheClient) {
  auto client = std::make_unique<Client>(settings);
  client->send({.path = "/x"}, [](const Response&) { ADD_FAILURE() << "called after the end"; });
  client->after(0ms, [] { throw std::logic_error("fault"); });
  client->after(0ms, [&] { client.reset(); });
  client->after(0ms, [] { ADD_FAILURE() << "called after the end"; });
  EXPECT_THROW(client->poll(0ms), std::logic_error);
  client->poll(0ms);
  EXPECT_FALSE(client);
}

class TlsTest : public testing::Test {
 protected:
  Response call_once() {
    Client client(settings);
    return call(client);
  }

  const KeyPair pair{"lab.test"};
  FakeServer server{pair};
  Settings settings{.server = server.url(), .authorities = pair.certificate, .tls_server_name = "lab.test"};
};

TEST_F(TlsTest, VerifiesAuthorityAndNameUnlessToldNotTo) {
  server.reply({{}, {}});
  EXPECT_TRUE(call_once().ok());
  EXPECT_EQ("https://" + server.seen().at(0).headers["Host"], server.url());
  settings.tls_server_name = "other.test";
  EXPECT_THAT(call_once().message, HasSubstr("does not match"));
  settings.tls_server_name = "lab.test";
  settings.authorities = KeyPair("other").certificate;
  EXPECT_THAT(call_once().message, HasSubstr("certificate problem"));
  settings.authorities.clear();
  EXPECT_THAT(call_once().message, HasSubstr("certificate problem"));
  settings.insecure = true;
  EXPECT_TRUE(call_once().ok());
}

TEST_F(TlsTest, ReadsItsAuthoritiesAgainAtAnUnknownCertificate) {
  const Folder folder;
  settings.authorities = KeyPair("old").certificate;
  settings.authorities_file = folder.write("ca", settings.authorities);
  Client client(settings);
  server.reply({{}});
  EXPECT_THAT(call(client).message, HasSubstr("certificate problem"));
  folder.write("ca", "half written");
  EXPECT_THAT(call(client).message, HasSubstr("certificate problem"));
  folder.write("ca", pair.certificate);
  EXPECT_TRUE(call(client).ok());
}

TEST_F(TlsTest, StopsTrustingAnAuthorityThatHasLeftItsFile) {
  const Folder folder;
  settings.authorities_file = folder.write("ca", pair.certificate);
  settings.reread_files_after = 0s;
  Client client(settings);
  server.reply({{}, {}});
  EXPECT_TRUE(call(client).ok());
  folder.write("ca", KeyPair("new").certificate);
  EXPECT_THAT(call(client).message, HasSubstr("certificate problem"));
}

TEST_F(TlsTest, KeepsItsConnectionUntilTheClientCertificateChanges) {
  const Folder folder;
  const auto install = [&](const KeyPair& user) {
    settings.certificate.file = folder.write("crt", user.certificate);
    settings.key.file = folder.write("key", user.key);
  };
  install(KeyPair("first"));
  settings.reread_files_after = 0s;
  Client client(settings);
  server.reply({{}, {}, {}});
  call(client);
  call(client);
  install(KeyPair("second"));
  call(client);
  const std::vector<Seen> seen = server.seen();
  ASSERT_THAT(seen, SizeIs(3));
  EXPECT_EQ(seen[1].client_name, "first");
  EXPECT_EQ(seen[1].client_port, seen[0].client_port);
  EXPECT_EQ(seen[2].client_name, "second");
}

}  // namespace
}  // namespace scoria::kube

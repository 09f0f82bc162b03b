#include "k8s/client/watcher.hpp"

#include <gmock/gmock.h>
#include <simdjson.h>

#include "k8s/client/support.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

// Valid JSON that simdjson refuses, after text that would mislead a careless splitter.
const char* const unreadable = R"({"s": "\"}],\\", "n": 100000000000000000000000})";

std::string pod(const std::string& name, int version, const std::string& uid = "u",
                const std::string& spec = "{}") {
  return R"({"spec": )" + spec + R"(, "metadata": {"namespace": "ns", "name": ")" + name + R"(", "uid": ")" +
         uid + R"(", "resourceVersion": ")" + std::to_string(version) + "\"}}";
}

Reply page(int version, const std::vector<std::string>& items, const std::string& next = "") {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ",") + item;
  return {.body = R"({"items": [)" + list + R"(], "metadata": {"continue": ")" + next +
                  R"(", "resourceVersion": ")" + std::to_string(version) + "\"}}"};
}

std::string event(const std::string& type, const std::string& object) {
  return R"({"type": ")" + type + R"(", "object": )" + object + "}\n";
}

std::string error_event(int code) {
  return event("ERROR", R"({"kind": "Status", "message": "sorry", "code": )" + std::to_string(code) + "}");
}

Reply resources(const std::string& plural) {
  return {.body = R"({"kind": "APIResourceList", "resources": [{"name": ")" + plural + "\"}]}"};
}

Reply groups(const std::string& version) {
  return {.body = R"({"kind": "APIGroupList", "groups": [{"versions": [{"groupVersion": ")" + version +
                  "\"}]}]}"};
}

class WatcherTest : public testing::Test {
 protected:
  void start() {
    const auto updated = [this](const simdjson::dom::element& object) {
      const std::string name(object["metadata"]["name"].get_string().value());
      heard.push_back(name + "@" + std::string(object["metadata"]["resourceVersion"].get_string().value()));
      if (name == "throws") throw std::runtime_error("listener fault");
      if (name == "destroys") watcher.reset();
    };
    const auto removed = [this](std::string_view ns, std::string_view name, std::string_view uid) {
      heard.push_back(std::string("-").append(ns).append("/").append(name).append(" ").append(uid));
    };
    const auto changed = [this](WatchState state) { heard.emplace_back(to_string(state)); };
    const auto as_text = [this](std::string_view json) {
      heard.emplace_back(json);
      return json.find("garbled") == std::string_view::npos;
    };
    watcher = std::make_unique<Watcher>(client, options, WatchListener{updated, removed, changed, as_text});
  }

  // Runs until the watcher has used up the replies and waits for another.
  void play(const std::vector<Reply>& replies) {
    server.reply(replies);
    played += replies.size();
    if (!watcher) start();
    run_until(client, [&] { return server.seen().size() > played; });
  }

  std::vector<std::string> requests() {
    std::vector<std::string> lines;
    for (Seen& seen : server.seen()) {
      const std::string list = seen.query.contains("limit") ? "list" : seen.target;
      lines.push_back((seen.query.contains("watch") ? "watch" : list) + seen.query["resourceVersion"] +
                      seen.query["continue"]);
    }
    return lines;
  }

  FakeServer server;
  Client client{{.server = server.url()}};
  WatchOptions options{.resource = {"v1", "pods"}, .recheck_after = 1ms, .backoff = {1ms, 1ms}};
  std::vector<std::string> heard;
  size_t played = 0;
  std::unique_ptr<Watcher> watcher;
};

TEST_F(WatcherTest, ListsPagesThenResumesFromTheLastEventAtOnce) {
  options.backoff = {1h, 1h};
  play({page(5, {pod("a", 1)}, "+next"),
        page(5, {pod("b", 2)}),
        {.body =
             event("MODIFIED", pod("a", 6)) + event("DELETED", pod("b", 7)) + event("DELETED", pod("c", 8))},
        {.body = event("BOOKMARK", R"({"metadata": {"resourceVersion": "9"}})")}});
  EXPECT_THAT(heard, ElementsAre("a@1", "b@2", "synced", "a@6", "-ns/b u"));
  EXPECT_THAT(requests(), ElementsAre("list", "list+next", "watch5", "watch8", "watch9"));
}

TEST_F(WatcherTest, AsksForWhatItsOptionsSay) {
  options.ns = "team";
  options.label_selector = "a in (b)";
  options.field_selector = "c!=d";
  options.metadata_only = true;
  play({page(5, {})});
  std::vector<Seen> seen = server.seen();
  const std::string base =
      "/api/v1/namespaces/team/pods?labelSelector=a%20in%20%28b%29&fieldSelector=c%21%3Dd";
  EXPECT_EQ(seen[0].target, base + "&limit=500");
  EXPECT_EQ(seen[1].target,
            base + "&watch=true&allowWatchBookmarks=true&resourceVersion=5&timeoutSeconds=60");
  EXPECT_THAT(seen[0].headers["Accept"], HasSubstr("as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"));
  EXPECT_THAT(seen[1].headers["Accept"], HasSubstr("as=PartialObjectMetadata;g=meta.k8s.io;v=v1"));
}

TEST_F(WatcherTest, RelistReportsOnlyWhatChanged) {
  play({page(5, {pod("same", 1), pod("changed", 2), pod("reborn", 3), pod("gone", 4)}),
        {.body = error_event(410), .end = Reply::End::Stall}});
  heard.erase(heard.begin(), heard.begin() + 5);
  play({page(9, {pod("same", 1), pod("changed", 6), pod("reborn", 7, "v"), pod("new", 8)})});
  EXPECT_THAT(heard, ElementsAre("listing", "changed@6", "-ns/reborn u", "reborn@7", "new@8", "-ns/gone u",
                                 "synced"));
  EXPECT_THAT(requests(), ElementsAre("list", "watch5", "list", "watch9"));
}

TEST_F(WatcherTest, StartsAgainWhenAContinueTokenExpires) {
  play({page(5, {pod("a", 1), pod("b", 2)}, "-old"),
        {410, R"({"metadata": {"continue": "-inconsistent"}})"},
        page(7, {pod("b", 2)})});
  EXPECT_THAT(heard, ElementsAre("a@1", "b@2", "-ns/a u", "synced"));
  EXPECT_THAT(requests(), ElementsAre("list", "list-old", "list", "watch7"));
}

TEST_F(WatcherTest, DropsACutLineAndGetsItAgain) {
  const std::string large = event("ADDED", pod("b", 7, "u", '"' + std::string(1'500'000, 'x') + '"'));
  play({page(5, {}),
        {.body = event("ADDED", pod("a", 6)) + large.substr(0, 50), .end = Reply::End::Cut},
        {.body = large}});
  EXPECT_THAT(heard, ElementsAre("synced", "a@6", "b@7"));
  EXPECT_THAT(requests(), ElementsAre("list", "watch5", "watch6", "watch7"));
}

TEST_F(WatcherTest, LeavesAStalledWatch) {
  options.watch_timeout = 1s;
  options.watch_grace = 0s;
  play({page(5, {}), {.end = Reply::End::Stall}});
  EXPECT_EQ(watcher->state(), WatchState::Failing);
  EXPECT_THAT(watcher->last_error(), HasSubstr("timed out"));
  EXPECT_THAT(requests(), ElementsAre("list", "watch5", "list"));
}

TEST_F(WatcherTest, BacksOffFromWatchesThatEndEmptyAtOnce) {
  options.backoff = {100ms, 1h};
  const auto start = Client::Clock::now();
  play({page(5, {}), {}, {}});
  EXPECT_GE(Client::Clock::now() - start, 300ms);
  EXPECT_EQ(watcher->last_error(), "HTTP 200: each watch ends at once");
}

TEST_F(WatcherTest, IsStaleAfterAnyFailureUntilItHasListedAgain) {
  play({page(5, {pod("a", 1)})});
  for (const Reply& failure :
       std::vector<Reply>{{403}, {500}, {.body = error_event(429)}, {.body = error_event(504)}}) {
    heard.clear();
    play({failure, {403, R"({"message": "no role"})"}, page(6, {}, "+next")});
    EXPECT_THAT(heard, ElementsAre("failing", "listing"));
    play({page(6, {pod("a", 1)})});
    EXPECT_THAT(heard, ElementsAre("failing", "listing", "synced"));
  }
}

TEST_F(WatcherTest, FollowsAKindThatComesAndGoes) {
  options.resource = {"a.io/v1", "things"};
  play({{404},
        {404},
        groups("a.io/v2"),
        {404},
        page(5, {pod("a", 1)}),
        {404},
        resources("others"),
        page(6, {pod("a", 1)})});
  EXPECT_THAT(heard,
              ElementsAre("missing", "a@1", "synced", "listing", "-ns/a u", "missing", "a@1", "synced"));
  EXPECT_THAT(requests(), ElementsAre("list", "/apis/a.io/v1", "/apis", "list", "list", "watch5",
                                      "/apis/a.io/v1", "list", "watch6"));
  EXPECT_EQ(watcher->last_error(), "");
}

TEST_F(WatcherTest, KeepsItsObjectsAfterA404ThatDiscoveryDoesNotConfirm) {
  options.resource = {"a.io/v1", "things"};
  play({page(5, {pod("a", 1)})});
  play({{404}, resources("things")});
  play({{404}, {404}, {404}});
  play({{404}, {404}, groups("a.io/v1")});
  play({{404}, {404}, {.body = "{}"}});
  play({{404}, {.body = "<html>"}});
  play({{404}, {503}});
  play({page(6, {pod("a", 1)})});
  EXPECT_THAT(heard, ElementsAre("a@1", "synced", "listing", "failing", "synced"));
}

TEST_F(WatcherTest, NeverLooksForTheCoreGroupAmongTheOthers) {
  play({page(5, {pod("a", 1)}), {404}, {404}, groups("apps/v1")});
  EXPECT_THAT(heard, ElementsAre("a@1", "synced", "listing", "failing"));
}

TEST_F(WatcherTest, TellsAForbiddenKindFromOneThatIsAlsoMissing) {
  play({{403}, resources("others"), {403, R"({"message": "no role"})"}, resources("pods")});
  EXPECT_THAT(heard, ElementsAre("missing", "forbidden"));
  EXPECT_EQ(watcher->last_error(), "HTTP 403: no role");
}

TEST_F(WatcherTest, TakesTheNewestVersionThatIsServedAndKeepsItsObjectsThroughAnUpgrade) {
  options.api_versions = {"a.io/v3", "a.io/v2", "a.io/v1"};
  play({{404}, {404}, groups("a.io/v1"), {404}, resources("others"), page(5, {pod("a", 1)})});
  EXPECT_EQ(watcher->api_version(), "a.io/v1");
  EXPECT_THAT(server.seen().back().target, testing::StartsWith("/apis/a.io/v1/pods"));
  play({{404}, {404}, groups("a.io/v3"), page(5, {pod("a", 1)})});
  EXPECT_THAT(server.seen().back().target, testing::StartsWith("/apis/a.io/v3/pods"));
  EXPECT_THAT(heard, ElementsAre("a@1", "synced", "listing", "a@1", "synced"));
}

TEST_F(WatcherTest, IsMissingOnlyWithoutAnyVersionAndFindsOneThatComesLater) {
  options.api_versions = {"a.io/v2", "a.io/v1"};
  play({{404}, resources("others")});
  EXPECT_THAT(heard, testing::IsEmpty());
  play({{404}, resources("others"), {404}, {404}, {404}, page(5, {pod("a", 1)})});
  EXPECT_THAT(heard, ElementsAre("missing", "a@1", "synced"));
  EXPECT_EQ(watcher->api_version(), "a.io/v1");
}

TEST_F(WatcherTest, StaysMissingThroughAFewFailedRechecks) {
  play({{404}, resources("others"), {500}, {500}, {404}, {500}, {500}});
  EXPECT_THAT(heard, ElementsAre("missing"));
  play({{500}});
  EXPECT_THAT(heard, ElementsAre("missing", "failing"));
}

TEST_F(WatcherTest, NeverTakesAStrangeAnswerForAnEmptyList) {
  const std::string whole = page(9, {pod("b", 1)}).body;
  play({page(5, {pod("a", 1)}),
        {410},
        {.body = ""},
        {.body = "{}"},
        {.body = "<html>"},
        {.body = whole.substr(0, whole.size() - 1)},
        {.body = R"({"metadata": {"resourceVersion": "9"}})"}});
  EXPECT_THAT(heard, ElementsAre("a@1", "synced", "listing", "failing"));
  EXPECT_THAT(watcher->last_error(), HasSubstr("not a list"));
}

TEST_F(WatcherTest, AListenersFaultAffectsOnlyItsObject) {
  play({page(5, {}),
        {.body = "\n" + event("ADDED", pod("throws", 7)) + event("ADDED", pod("b", 8)) +
                 event("DELETED", pod("throws", 9))}});
  EXPECT_THAT(heard, ElementsAre("synced", "throws@7", "b@8", "-ns/throws u"));
  EXPECT_EQ(requests().back(), "watch9");
}

TEST_F(WatcherTest, AnEventOrItemThatMakesNoSenseBringsAnotherList) {
  const std::string garbled = pod("a", 6, "u", "garbled");
  play({page(5, {pod("a", 1)})});
  for (const std::string& line :
       {std::string("{broken\n"), std::string("[1]\n"), event("ADDED", "{}"), event("DELETED", "{}"),
        event("ODD", pod("x", 6)), event("MODIFIED", garbled)}) {
    play({{.body = line}, page(7, {"3"}), page(7, {garbled})});
    EXPECT_EQ(watcher->state(), WatchState::Failing) << line;
    play({page(7, {pod("a", 1)})});
  }
  EXPECT_THAT(heard, testing::Not(testing::Contains("-ns/a u")));
}

TEST_F(WatcherTest, PassesOnAsTextWhatSimdjsonRefuses) {
  const std::string listed = pod("a", 7, "u", unreadable);
  const std::string added =
      R"({"metadata": {"managedFields": [1e999], "name": "d", "resourceVersion": "10"}})";
  play({page(9, {pod("b", 6), listed, pod("c", 8)}),
        {.body = event("ADDED", added) + event("DELETED", pod("a", 11, "u", unreadable))}});
  EXPECT_THAT(heard, ElementsAre("b@6", listed, "c@8", "synced", added, "-ns/a u"));
  EXPECT_EQ(requests().back(), "watch11");
}

TEST_F(WatcherTest, AListenerCanDestroyTheWatcher) {
  server.reply({page(5, {pod("destroys", 1), pod("b", 2)})});
  start();
  run_until(client, [&] { return !watcher; });
  client.poll(50ms);
  EXPECT_THAT(heard, ElementsAre("destroys@1"));
  EXPECT_THAT(server.seen(), SizeIs(1));
}

TEST_F(WatcherTest, ListOnceStopsAtItsFirstOutcome) {
  options.list_once = true;
  server.reply({page(5, {pod("a", 1)}), {404}, resources("others"), {500}, {410}, {410}, {410}, {410}});
  for (int i = 0; i < 4; ++i) {
    start();
    run_until(client, [&] { return watcher->state() != WatchState::Listing; });
    for (int polls = 0; polls < 3; ++polls) client.poll(5ms);
  }
  EXPECT_THAT(heard, ElementsAre("a@1", "synced", "missing", "failing", "failing"));
  EXPECT_THAT(requests(), ElementsAre("list", "list", "/api/v1", "list", "list", "list", "list", "list"));
}

}  // namespace
}  // namespace scoria::kube

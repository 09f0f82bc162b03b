// A leader's stored state and daily sums, over days of a fake clock.
#include <gmock/gmock.h>

#include "base/json/reader.hpp"
#include "server/http/usage_metrics.hpp"
#include "server/leader/fake_env.hpp"
#include "server/leader_session.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {
namespace {

using namespace std::chrono_literals;
using kube::Method;

constexpr std::string_view maps_path = "/api/v1/namespaces/ns/configmaps";
constexpr Millis card_hour = 3'600'000;

/// One leader at a time, and the ConfigMaps of an API server. The clock starts on 2027-01-15 at 09:00.
class Storing : public testing::Test {
 protected:
  Storing() { take_charge(); }

  /// The last leader goes as if it were killed.
  void take_charge(const std::string& yaml = "") {
    session.reset();
    store.reset();
    instance = std::make_unique<EngineInstance>(env, parse_config("extends = 'default'", "test.toml"));
    show(node_yaml("a", "nvidia.com/gpu: 2") + yaml);
    store.emplace(StoreContext{env, metrics, {}, {"ns"}}, *instance);
    session.emplace(env, metrics, *instance, RequestQueue::TimeLeft(), &*store);
    serve();
  }

  void show(std::string yaml) {
    std::vector<Manifest> manifests;
    parse_manifests("test.yaml", std::move(yaml), manifests);
    std::vector<Change> changes;
    for (const Manifest& manifest : manifests)
      instance->reader.read(*instance->reader.find(manifest.api_version, manifest.kind), manifest.document,
                            changes);
    for (Change& change : changes) instance->driver.apply(std::move(change));
  }

  static std::string running(std::string_view name, std::string_view metadata = "",
                             std::string_view node = "a") {
    return pod_yaml(name, "nvidia.com/gpu: 1", concat("uid: '", name, "', ", metadata),
                    concat("nodeName: ", node));
  }

  /// Sleeps as the scheduler's loop does, for as long as the store allows.
  void pass(Duration time) {
    for (const Moment end = env.now() + time; env.now() < end; serve()) {
      const Duration wait = serve();
      env.advance(std::min(wait, std::chrono::ceil<Duration>(end - env.now())));
    }
  }

  Duration serve() {
    while (true) {
      session->work(store->has_tried());
      const Duration wait = store->work();
      if (!answer_one()) return wait;
    }
  }

  bool answer_one() {
    std::vector<Route> routes{{Method::Post, std::string(maps_path)}};
    for (int month = 0; month <= StatePlace::months; ++month) {
      const std::string path =
          concat(maps_path, "/", month == 0 ? "scoria-state" : StatePlace().month_name(month));
      routes.insert(routes.end(), {{Method::Get, path}, {Method::Put, path}});
    }
    const auto route = std::ranges::find_if(routes, [this](const Route& each) { return env.awaits(each); });
    if (route == routes.end()) return false;
    env.answer(*route, failure != 0 ? kube::Response{.status = failure} : answer_to(*route));
    return true;
  }

  kube::Response answer_to(const Route& route) {
    const Document sent = parse_json(env.body_of(route)).value_or(Document());
    const Value metadata = sent.root()["metadata"];
    const std::string name(sent.root() ? metadata["name"].text() : route.second.substr(maps_path.size() + 1));
    if (route.first != Method::Post && !maps.contains(name)) return {.status = 404, .reason = "NotFound"};
    if (route.first == Method::Get) return {.status = 200, .body = to_json(maps[name].root())};
    if (maps.contains(name) &&
        metadata["resourceVersion"].text() != maps[name].root()["metadata"]["resourceVersion"].text())
      return {.status = 409};
    size_t bytes = 0;
    for (const Value entry : sent.root()["data"]) bytes += entry.key().size() + entry.text().size();
    EXPECT_LE(bytes, 1 << 20);
    ++writes;
    return {.status = 200, .body = put(name, JsonObject(sent.root()), metadata)};
  }

  std::string put(const std::string& name, JsonObject object, Value metadata) {
    std::string json =
        object
            .object("metadata",
                    JsonObject(metadata).text("uid", name).text("resourceVersion", concat(++version)))
            .json();
    maps[name] = parse_json(json).value();
    return json;
  }

  void edit(std::string_view key, std::string_view text, const std::string& name = "scoria-state") {
    const Value old = maps[name].root();
    put(name, JsonObject(old).object("data", JsonObject(old["data"]).text(key, text)), old["metadata"]);
  }

  std::string stored(std::string_view key, const std::string& name = "scoria-state") {
    return std::string(maps.at(name).root()["data"][key].text());
  }

  DailyUsage days() {
    std::vector<Value> objects;
    objects.reserve(maps.size());
    for (const auto& [name, object] : maps) objects.push_back(object.root());
    std::vector<std::string> problems;
    DailyUsage found = read_daily_usage(objects, problems);
    EXPECT_THAT(problems, testing::IsEmpty());
    return found;
  }

  Millis used_on(const std::string& date) {
    const Usage usage = days()[date];
    Millis sum = 0;
    for (const auto& [key, sums] : usage.accounts) sum += sums.used;
    return sum;
  }

  void stop() {
    while (!store->finish()) ASSERT_TRUE(answer_one());
  }

  FakeEnv env;
  Metrics metrics;
  std::unique_ptr<EngineInstance> instance;
  std::optional<StateStore> store;
  std::optional<LeaderSession> session;

  std::map<std::string, Document> maps;
  int failure = 0;  ///< Unless it is 0, every request gets this status.
  int writes = 0;
  int version = 0;
};

TEST_F(Storing, WritesOnceAMinuteWhilePodsRunAndNeverOtherwise) {
  pass(48h);
  EXPECT_EQ(writes, 0);
  show(running("p"));
  pass(2s);
  EXPECT_EQ(stored("version"), "1");
  pass(1min);
  writes = 0;
  pass(1h);
  EXPECT_EQ(writes, 60);
  instance->driver.apply(PodGone{"p"});
  pass(10s);
  EXPECT_EQ(used_on("2027-01-17"), card_hour + 62'000);
  EXPECT_EQ(days()["2027-01-16"].idle[0], 48 * card_hour);
  writes = 0;
  pass(48h);
  EXPECT_EQ(writes, 0);
}

TEST_F(Storing, GathersABurstOfChanges) {
  for (int second = 0; second < 60; ++second) {
    second % 2 == 0 ? show(running("p")) : instance->driver.apply(PodGone{"p"});
    pass(1s);
  }
  EXPECT_THAT(writes, testing::AllOf(testing::Ge(11), testing::Le(13)));
}

TEST_F(Storing, DaysAreExactAcrossKillsAndGaps) {
  show(running("p"));
  pass(15h + 10s);
  take_charge(running("p"));
  pass(90s);
  session.reset();
  store.reset();
  env.advance(20 * 24h);
  take_charge(running("p"));
  pass(10s);
  stop();
  EXPECT_EQ(used_on("2027-01-15"), 15 * card_hour);
  Millis used = 0;
  Millis idle = 0;
  for (const auto& [date, usage] : days()) {
    used += used_on(date);
    idle += usage.idle.front() + usage.idle.back();
  }
  EXPECT_EQ(used, (15 + 20 * 24) * card_hour + 110'000);
  EXPECT_EQ(idle, used);
  EXPECT_EQ(used_on("2027-01-31"), 24 * card_hour);
  EXPECT_NE(stored("2027-02-01", "scoria-usage-02"), "");
  EXPECT_THAT(stored("days"), testing::Not(testing::HasSubstr("2027-02-04")));
}

TEST_F(Storing, KeepsAYearOfManyNamespacesWithinTheLimits) {
  std::string pods = node_yaml("a", "nvidia.com/gpu: 2000, pods: 2000");
  for (int i = 0; i < 340; ++i) pods += running(concat(std::string(59, 'n'), i, "/p"));
  take_charge(pods);
  pass(2s);
  for (int round = 0; round < 4; ++round) {
    env.advance(100 * 24h);
    serve();
  }
  const DailyUsage found = days();
  EXPECT_EQ(maps.size(), 13);
  EXPECT_FALSE(found.contains("2027-01-16"));
  EXPECT_EQ(used_on("2027-02-19"), card_hour * 340 * 24);
  EXPECT_EQ(used_on("2028-02-18"), card_hour * 340 * 24);
  EXPECT_TRUE(found.at("2027-07-01").accounts.contains({"default", "(other)", "nvidia.com/gpu"}));
}

TEST_F(Storing, LeavesANewerObjectAloneUntilItIsGone) {
  edit("version", "2");
  take_charge(running("p"));
  EXPECT_TRUE(store->has_tried());
  pass(5min);
  stop();
  EXPECT_EQ(writes, 0);
  maps.clear();
  pass(2min);
  EXPECT_EQ(stored("version"), "1");
}

TEST_F(Storing, LeavesADamagedSectionAloneAndDoesNotBringItBack) {
  edit("version", "1");
  for (const char* key : {"holds", "days"}) edit(key, "{");
  take_charge(running("p"));
  pass(2s);
  EXPECT_EQ(stored("holds") + stored("days"), "{{");
  EXPECT_THAT(stored("usage"), testing::HasSubstr("nvidia.com/gpu"));
  maps.clear();
  pass(1min);
  EXPECT_EQ(stored("holds"), "");
}

TEST_F(Storing, WritesNothingBeforeItHasRead) {
  show(running("p"));
  pass(1h + 1s);
  failure = 500;
  take_charge(running("p"));
  EXPECT_TRUE(store->has_tried());
  pass(1h);
  failure = 0;
  pass(1h - 1s);
  stop();
  EXPECT_EQ(used_on("2027-01-15"), 3 * card_hour);
}

TEST_F(Storing, YieldsToALaterLeader) {
  show(running("p"));
  pass(2s);
  const Value old = maps["scoria-state"].root();
  const Document later =
      parse_json(
          JsonObject(old["metadata"]).object("annotations", JsonObject().text("scoria/term", "2")).json())
          .value();
  put("scoria-state", JsonObject(old), later.root());
  writes = 0;
  pass(5min);
  stop();
  EXPECT_EQ(writes, 0);
}

class Moving : public Storing {
 protected:
  Moving() {
    const std::string movable =
        "annotations: {scoria/movable: 'true'}, ownerReferences: [{apiVersion: example.com/v1, kind: Thing, "
        "name: t, controller: true, uid: ";
    take_charge(node_yaml("b", "nvidia.com/gpu: 2") + running("p", movable + "t}]") +
                running("q", movable + "u}]", "b"));
    pass(1h);
    show(pod_yaml("wide", "nvidia.com/gpu: 2", "uid: wide"));
    session->work(true);
    store->work();
  }

  bool marks_a_victim() const {
    return env.awaits({Method::Put, "/api/v1/namespaces/default/pods/p/status"}) ||
           env.awaits({Method::Put, "/api/v1/namespaces/default/pods/q/status"});
  }
};

TEST_F(Moving, TheStateIsWrittenBeforeAVictimIsTouched) {
  session->work(true);
  EXPECT_FALSE(marks_a_victim());
  serve();
  EXPECT_THAT(stored("holds"), testing::HasSubstr("moved-pod"));
  EXPECT_TRUE(marks_a_victim());
}

TEST_F(Moving, GoesOnIfTheStateCannotBeWritten) {
  failure = 403;
  serve();
  EXPECT_TRUE(marks_a_victim());
}

TEST(PluginsMetrics, ShareFamiliesAndKeepTextAsText) {
  const std::vector<PluginMetric> metrics{{"m", "one\nline", true, {{"plugin", "a"}, {"queue", "\"\n"}}, 1},
                                          {"n", "", false, {{"plugin", "a"}, {"namespace", "team"}}, 2},
                                          {"m", "other", true, {{"plugin", "b"}}, 3},
                                          {"m", "a gauge is no counter", false, {{"plugin", "c"}}, 4}};
  EXPECT_EQ(
      plugins_own_metrics(metrics, false),
      "# HELP m one\\\\nline\n# TYPE m counter\nm{plugin=\"a\",queue=\"\\\"\\\\n\"} 1\nm{plugin=\"b\"} 3\n");
  EXPECT_THAT(plugins_own_metrics(metrics, true),
              testing::HasSubstr("n{plugin=\"a\",namespace=\"team\"} 2\n"));
}

}  // namespace
}  // namespace scoria::host

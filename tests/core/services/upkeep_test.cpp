// A plugin's timer, state, metrics and events, through the real loader.
#include "core/services/scripted_cluster.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Timer, FiresOnceAtItsTimeUnlessReplacedOrCancelled) {
  ScriptedCluster cluster;
  cluster.script(cluster.in("timer", one_minute));
  cluster.script(cluster.in("timer", 2 * one_minute));
  cluster.sleep(2 * one_minute - 1);
  EXPECT_EQ(cluster.seen("firings"), "0");
  cluster.sleep(1);
  EXPECT_EQ(cluster.seen("firings"), "1");

  cluster.script(cluster.in("timer", one_minute));
  cluster.script("timer: '0'");
  EXPECT_EQ(cluster.sleep(60 * one_minute), 0);
  EXPECT_EQ(cluster.seen("firings"), "1");
}

TEST(Timer, ATimeThatIsAlwaysPastFiresOnceASecond) {
  for (const std::string_view past : {"1", "-9223372036854775808"}) {
    ScriptedCluster cluster;
    cluster.script(concat("timer: '", past, "', again: '", past, "'"));
    EXPECT_EQ(cluster.sleep(one_minute), 60);
    EXPECT_EQ(cluster.seen("firings"), "60");
  }
}

TEST(Timer, SettingAPastTimeAgainDoesNotPutItOff) {
  ScriptedCluster cluster;
  cluster.script("timer: '1'");
  cluster.advance(1000);
  cluster.script("timer: '2'");
  cluster.settle();
  EXPECT_EQ(cluster.seen("firings"), "1");
}

TEST(Timer, TheEndOfTimeIsNoDeadline) {
  ScriptedCluster cluster;
  cluster.script("timer: '9223372036854775807'");
  cluster.settle();
  EXPECT_EQ(cluster.engine().next_deadline(), std::nullopt);
}

TEST(Timer, AfterAFaultItFiresAgainInAMinute) {
  ScriptedCluster cluster;
  cluster.script(cluster.in("timer", one_minute) + ", fail: set");
  cluster.sleep(3 * one_minute);
  EXPECT_EQ(cluster.seen("firings"), "3");
}

constexpr auto section = "plugin.test.scripted";

TEST(State, ReachesANewInstanceAndRenewsItsKeys) {
  ScriptedCluster old;
  old.script("first: younger");
  const SavedState state = old.engine().save_state();

  ScriptedCluster fresh;
  fresh.advance(one_minute);
  fresh.apply(node_yaml("n", "cpu: 1") + pod_yaml("older", "cpu: 1") + pod_yaml("younger", "cpu: 1"));
  EXPECT_THAT(fresh.engine().restore_state(state), ElementsAre());
  fresh.settle();
  EXPECT_EQ(fresh.result("younger").node, "n");
  EXPECT_EQ(fresh.seen("saved"), concat(old.now()));
}

TEST(State, SurvivesAReload) {
  ScriptedCluster old;
  old.script("state: '\"kept\"'");
  old.settle();
  const std::string saved = old.engine().save_state().at(section);
  EXPECT_THAT(saved, HasSubstr("\"kept\""));
  ScriptedCluster fresh;
  fresh.simulation().take_over(old.simulation());
  EXPECT_EQ(fresh.seen("saved"), concat(old.now()));
}

TEST(State, ABadOneLeavesTheLastGoodOneStored) {
  ScriptedCluster cluster;
  cluster.script(concat("state_size: '", int{SCORIA_MAX_STATE}, "'"));
  const std::string good = cluster.engine().save_state().at(section);
  EXPECT_GT(good.size(), size_t{SCORIA_MAX_STATE});
  for (const std::string& bad : {concat("state_size: '", SCORIA_MAX_STATE + 1, "'"), concat("state: '{'"),
                                 concat("state: ''"), concat("state: '1,2'"), concat("state: '1} {'")}) {
    cluster.script(bad);
    EXPECT_TRUE(cluster.engine().save_state().at(section) == good) << bad;
  }
}

TEST(State, OneThatIsRefusedOrFailsIsLeftAsItIs) {
  for (const auto& [word, complaint] :
       {std::pair("unknown", "it is too new"), std::pair("poison", "failed in upkeep.restore")}) {
    ScriptedCluster old;
    old.script(concat("first: ", word));
    const SavedState state = old.engine().save_state();
    ScriptedCluster fresh;
    EXPECT_THAT(fresh.engine().restore_state(state), ElementsAre(HasSubstr(complaint)));
    EXPECT_EQ(fresh.engine().save_state().at(section), state.at(section));
  }
}

TEST(Metrics, OneBadSampleCostsAllOfThePlugins) {
  ScriptedCluster cluster;
  for (const std::string_view bad :
       {"metric_name: ''", "metric_name: a-b", "metric_name: 9a", "metric_name: _a", "metric_name: A",
        "metric_name: faults_total", "label: plugin", "label: b", "label: __name__", "metric: not a number",
        "metric: negative", "metric: not UTF-8", "metric: two types", "metric: empty label", "metric: repeat",
        "samples: '10000'"}) {
    cluster.script(bad);
    EXPECT_EQ(cluster.plugin().metrics().size(), 0U) << bad;
  }
  cluster.script("samples: '9999'");
  EXPECT_EQ(cluster.plugin().metrics().size(), 10'000U);
}

TEST(Metrics, TextStaysAsItIs) {
  ScriptedCluster cluster;
  cluster.script("metric: text");
  const PluginMetric metric = cluster.plugin().metrics().at(1);
  EXPECT_EQ(metric.help, "\"\xC3\xA9\"\n");
  EXPECT_EQ(metric.labels, StringPairs({{"b", metric.help}}));
}

TEST(Events, NameThePluginAndAreNotRepeated) {
  ScriptedCluster cluster;
  for (const std::string_view lines : {"event: Hot, message: one", "event: Hot, message: one, other: set",
                                       "event: Hot, message: two, normal: set"}) {
    cluster.script(lines);
    cluster.settle();
  }
  ASSERT_EQ(cluster.warnings.size(), 2U);
  const WarningEvent& first = cluster.warnings[0];
  EXPECT_EQ(concat(first.kind, " ", first.object.name, " ", first.reason, " ", first.message),
            "Namespace script Hot scripted: one");
  EXPECT_FALSE(first.is_normal);
  EXPECT_TRUE(cluster.warnings[1].is_normal);
}

TEST(Events, AMalformedOneIsDropped) {
  ScriptedCluster cluster;
  for (const std::string& bad : {concat("event: two words"), concat("event: ''"),
                                 "event: " + std::string(129, 'A'), concat("event: Hot, no_object: set")})
    cluster.script(bad);
  cluster.settle();
  EXPECT_EQ(cluster.warnings.size(), 0U);
}

TEST(Sources, AreListedOrRefusedWithTheCause) {
  const auto source = [](std::string_view name, std::string_view scheme, std::string_view rest) {
    return concat("source = { name = '", name, "', url = '", scheme, "://source.invalid/', ", rest, " }");
  };
  ScriptedCluster cluster("", source("load", "https", "copies = 1, listed = true, seconds = 5"));
  EXPECT_EQ(cluster.simulation().hooks().sources.at(0).interval, 5000);
  for (const auto& bad : std::initializer_list<std::pair<std::string, std::string>>{
           {source("Load", "http", "copies = 1, listed = true"), "is not named as an object may be"},
           {source("load", "file", "copies = 1, listed = true"), "does not start with http://"},
           {source("load", "http", "copies = 2, listed = true"), "has the name of another"},
           {source("load", "http", "copies = 1, listed = true, seconds = 0"), "has no interval"},
           {source("load", "http", "copies = 1"), "its kinds lack SCORIA_POLLED_KIND"}}) {
    EXPECT_THAT([&] { ScriptedCluster("", bad.first); },
                testing::ThrowsMessage<std::exception>(HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace scoria::host

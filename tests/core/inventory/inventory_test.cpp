// Cards that come from an object other than the Node, and what a pod is told when its card fails.
#include <gmock/gmock.h>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "support/test_cluster.hpp"
#include "tools/simulate/redaction.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

std::string card_lists(std::string_view arguments) {
  return concat("[[device]]\npath = '", CARD_LISTS, "'\nargs = {", arguments, "}\n");
}

std::string card(std::string_view id, bool healthy = true) {
  return concat(id, ",1,1000,100,Model,0,", healthy ? "true" : "false", ':');
}

std::string card_list(std::string_view cards, std::string_view metadata = "namespace: cards") {
  return concat("---\n{apiVersion: example.com/v1, kind: CardList, metadata: {name: a, ", metadata,
                "}, data: {cards: '", cards, "'}}\n");
}

std::string card_node(std::string_view metadata = "") {
  return node_yaml("a", "example.com/card: 2", metadata);
}

/// The id of the card that a new pod gets, or its reason to wait.
std::string card_for(TestCluster& cluster, std::string_view pod) {
  cluster.apply(pod_yaml(pod, "example.com/card: 1"));
  cluster.settle();
  const PodOutcome outcome = cluster.result(pod);
  return outcome.devices.empty() ? outcome.reason : outcome.devices[0].id;
}

std::vector<std::string> events_of(TestCluster& cluster) {
  cluster.settle();
  std::vector<std::string> lines;
  for (const WarningEvent& warning : std::exchange(cluster.warnings, {}))
    lines.push_back(concat(warning.object.name, ' ', warning.reason, ": ", warning.message));
  return lines;
}

/// As `run` does: in the given order, and without letting the engine settle.
void deliver(TestCluster& cluster, std::string yaml) {
  Simulation& simulation = cluster.simulation();
  std::vector<Manifest> manifests;
  parse_manifests("watches", std::move(yaml), manifests);
  // Reading numbers no new resource here, so a copy of the table will do.
  ResourceTable resources = simulation.cluster().resources;
  ObjectReader reader(resources, simulation.hooks().kinds);
  std::vector<Change> changes;
  for (const Manifest& manifest : manifests)
    reader.read(*reader.find(manifest.api_version, manifest.kind), manifest.document, changes);
  for (Change& change : changes) simulation.apply(std::move(change));
}

TEST(Inventory, TheFirstListsMayArriveInAnyOrder) {
  const std::string running =
      pod_yaml("old", "example.com/card: 1",
               "annotations: {hami.io/listed-devices-allocated: 'c0,Listed,1000,0:;'}", "nodeName: a");
  for (const std::string_view tells : {"rediscover", "invalidate", "always", "never"}) {
    TestCluster cluster(card_lists(concat("tells = '", tells, "'")));
    deliver(cluster, card_node() + running + card_list(card("c0") + card("c1")));
    EXPECT_EQ(card_for(cluster, "new"), "c1") << tells;
    EXPECT_THAT(events_of(cluster), IsEmpty()) << tells;
  }
}

TEST(Inventory, ALaterChangeIsHeededBeforeTheNextDecision) {
  for (const std::string_view tells : {"rediscover", "invalidate"}) {
    for (const auto mode : {TestCluster::Mode::Fast, TestCluster::Mode::Slow}) {
      TestCluster cluster(card_lists(concat("tells = '", tells, "'")), mode);
      cluster.apply(card_node() + card_list(card("c0") + card("c1")));
      EXPECT_EQ(card_for(cluster, "first"), "c0");
      cluster.apply(card_list(card("c0") + card("c1", false)));
      EXPECT_THAT(card_for(cluster, "second"), HasSubstr("0 of 1 nodes fit")) << tells;
      cluster.apply(card_list(card("c1") + card("c0")));
      EXPECT_EQ(card_for(cluster, "second"), "c1") << tells;
    }
  }
}

TEST(Inventory, ANodeWithoutItsObjectSaysSoOnce) {
  TestCluster cluster(card_lists(""));
  cluster.apply(card_node());
  EXPECT_THAT(events_of(cluster),
              ElementsAre(HasSubstr("a UnreadableDevices: its Listed devices are unusable")));
  cluster.apply(card_node("labels: {changed: 'yes'}"));
  EXPECT_THAT(events_of(cluster), IsEmpty());
}

TEST(Inventory, OnlySelectedObjectsAreShown) {
  TestCluster cluster(card_lists("namespace = 'cards', labels = 'a/b=c,d='"));
  const auto has_cards = [&](std::string_view metadata) {
    cluster.apply(card_list(card("c0"), metadata));
    cluster.settle();
    return !cluster.node("a").inventories[0]->specs().empty();
  };
  cluster.apply(card_node());
  EXPECT_FALSE(has_cards("namespace: tenant, labels: {a/b: c, d: ''}"));
  EXPECT_FALSE(has_cards("namespace: cards, labels: {a/b: c}"));
  EXPECT_TRUE(has_cards("namespace: cards, labels: {a/b: c, d: '', e: f}"));
  EXPECT_TRUE(has_cards("namespace: tenant")) << "that is another object";
  EXPECT_FALSE(has_cards("namespace: cards, labels: {a/b: other, d: ''}"));
}

TEST(Inventory, OneWatchCoversWhatAllPluginsSelect) {
  const auto watch_for = [](const Selection& one, const Selection& other, std::string_view kind) {
    ResourceTable resources;
    const std::vector<ApiKind> asked{{"v1", std::string(kind), "plural", one},
                                     {"v1", std::string(kind), "plural", other}};
    const ObjectReader reader(resources, asked);
    const Selection& watched = reader.find("v1", kind)->api.selection;
    return concat(watched.namespace_name, '?', watched.label_selector());
  };
  const Selection narrow{"cards", {{"a", "1"}, {"b", "2"}}};
  EXPECT_EQ(watch_for(narrow, narrow, "ConfigMap"), "cards?a=1,b=2");
  EXPECT_EQ(watch_for(narrow, {"cards", {{"a", "1"}, {"b", "3"}}}, "ConfigMap"), "cards?a=1");
  EXPECT_EQ(watch_for({"other", {{"b", "2"}}}, narrow, "ConfigMap"), "?b=2");
  EXPECT_EQ(watch_for(narrow, narrow, "Pod"), "?") << "the host needs every pod";
}

TEST(Inventory, AMalformedSelectionIsRefused) {
  for (const auto& [arguments, words] : std::map<std::string, std::string>{
           {"namespace = '../secrets'", "the namespace \"../secrets\", which is not a name"},
           {"labels = 'a!=b'", "the labels \"a!=b\", which are not key=value"},
           {"labels = 'a=b,'", "the labels \"a=b,\""},
           {"labels = 'a=b,a=c'", "the labels \"a=b,a=c\""},
           {"field = 'data//cards'", "the field \"data//cards\""}}) {
    const std::string toml = card_lists(arguments);
    EXPECT_THAT([&toml] { const TestCluster cluster(toml); },
                ThrowsMessage<InputError>(HasSubstr("its selection of cardlists has " + words)));
  }
}

TEST(Inventory, ASnapshotKeepsTheNamedFieldsOfSelectedObjectsAlone) {
  TestCluster cluster(card_lists("namespace = 'cards'"));
  const Redaction redaction({}, {}, ResourceTable(), cluster.simulation().hooks().kinds);
  const auto kept_in = [&](std::string_view namespace_name) {
    const std::string object =
        concat(R"({"kind":"CardList","metadata":{"name":"a","namespace":")", namespace_name,
               R"("},"data":{"cards":"c0","more":"hidden"},"spec":"hidden"})");
    std::string kept;
    redaction.append(kept, "example.com/v1", "CardList", parse_json(object).value().root());
    return kept;
  };
  EXPECT_TRUE(redaction.knows("example.com/v1", "CardList"));
  EXPECT_EQ(kept_in("cards"), R"({"apiVersion":"example.com/v1","kind":"CardList",)"
                              R"("metadata":{"name":"a","namespace":"cards"},"data":{"cards":"c0"}})");
  EXPECT_THAT(kept_in("tenant"), Not(HasSubstr("c0")));
}

TEST(Inventory, ACardThatFailsOrGoesGivesItsPodAnEvent) {
  TestCluster cluster(card_lists(""));
  cluster.apply(card_node() + card_list(card("c0") + card("c1")));
  EXPECT_EQ(card_for(cluster, "first"), "c0");
  EXPECT_EQ(card_for(cluster, "second"), "c1");

  cluster.apply(card_node("annotations: {hami.io/device-cordon: c0}"));
  EXPECT_THAT(events_of(cluster), IsEmpty());
  cluster.apply(card_list(card("c1") + card("c0", false)));
  EXPECT_THAT(events_of(cluster),
              ElementsAre("first DeviceFailed: its Listed card c0 on node a has become unhealthy"));
  cluster.apply(card_list(card("c0", false)));
  EXPECT_THAT(events_of(cluster),
              testing::Contains("second DeviceFailed: its Listed card c1 on node a is no longer listed"));
  cluster.apply(card_list(card("c0", false) + card("c1")));
  EXPECT_THAT(events_of(cluster), Not(testing::Contains(HasSubstr("DeviceFailed"))));
}

}  // namespace
}  // namespace scoria::host

// Ascend chips under MindCluster: the ConfigMap, the layouts of whole chips, and dynamic vNPUs.
#include "base/json/writer.hpp"
#include "devices/rig.hpp"

namespace scoria::device_test::mindcluster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Chips = std::vector<int>;

constexpr const char* whole_910 = "huawei.com/Ascend910";
constexpr const char* whole_310p = "huawei.com/Ascend310P";
constexpr const char* cores = "huawei.com/npu-core";
constexpr const char* real = "huawei.com/AscendReal";

std::string names(std::string_view kind, const Chips& chips) {
  std::string list;
  for (const int chip : chips) list += concat(list.empty() ? "" : ",", kind, '-', chip);
  return list;
}

std::string of_910(const Chips& chips) {
  return names("Ascend910", chips);
}

std::string of_310p(const Chips& chips) {
  return names("Ascend310P", chips);
}

Chips up_to(int count) {
  Chips chips;
  for (int chip = 0; chip < count; ++chip) chips.push_back(chip);
  return chips;
}

std::string config_map(std::string_view node, std::string_view data, std::string_view label = "true") {
  return concat(
      "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: mindx-dl-deviceinfo-", node,
      ", labels: {mx-consumer-cim: '", label, "'}}, data: {", data, "}}");
}

/// `lists` has the suffixes of the entries as its keys.
std::string device_info(std::string_view kind, const Pairs& lists) {
  std::string members;
  for (const auto& [suffix, list] : lists)
    members +=
        concat(members.empty() ? "" : ",", "\"huawei.com/", kind, suffix, "\":", host::json_string(list));
  return concat("DeviceInfoCfg: '{\"DeviceInfo\":{\"DeviceList\":{", members,
                "},\"UpdateTime\":1790000000}}'");
}

class MindCluster : public testing::Test {
 protected:
  void report(const Pairs& lists, std::string_view node = "n1") {
    rig.add_object(config_map(node, device_info(kind, lists)));
  }

  void add_node(const std::string& resource, int amount, const Pairs& labels = {},
                const std::string& name = "n1") {
    rig.add(NodeSpec{.resources = {{resource, concat(amount)}},
                     .labels = Pairs{{"node.kubernetes.io/npu.chip.name", "any"}} + labels,
                     .name = name});
  }

  void add_server(int count, const Chips& free, const std::string& name = "n1", const Pairs& labels = {}) {
    report({{"", names(kind, free)}}, name);
    add_node(concat("huawei.com/", kind), count, labels, name);
  }

  void add_sliced(int chips, const std::string& server_type = "Ascend310P-8",
                  const std::string& chip = "310P3", const std::string& name = "n1") {
    kind = server_type.starts_with("Ascend310P") ? "Ascend310P" : "Ascend910";
    const int each = *parse_integer<int>(server_type.substr(server_type.find('-') + 1));
    add_node(cores, chips * each, {{"servertype", server_type}, {"node.kubernetes.io/npu.chip.name", chip}},
             name);
    report({{"", names(kind, up_to(chips))}}, name);
  }

  /// The record that the pod gets, or its reason to wait.
  std::string take(int count, const std::string& policy = "", const Pairs& labels = {}) {
    const std::string resource = concat("huawei.com/", kind);
    PodSpec pod = asking({{resource, concat(count)}});
    if (!policy.empty()) pod.annotations["huawei.com/schedule_policy"] = policy;
    pod.labels = labels;
    last = rig.schedule(pod);
    return last[resource];
  }

  std::string slice(int count, const Pairs& labels = {}) {
    last = rig.schedule({.containers = {{.limits = {{cores, concat(count)}}}}, .labels = labels});
    return last[cores];
  }

  void run_pod(const std::string& name, const std::string& resource, int amount, const Pairs& annotations) {
    rig.add(PodSpec{.containers = {{.limits = {{resource, concat(amount)}}}},
                    .annotations = annotations,
                    .name = name,
                    .node = "n1",
                    .status = R"({"phase":"Running"})"});
  }

  /// The pods share an owner, and so a job, in which each may start alone.
  void add_job(const std::vector<int>& counts, const std::string& type) {
    for (size_t i = 0; i < counts.size(); ++i) {
      rig.add_object(host::pod_yaml(concat("job-", i), concat("cpu: 1, ", whole_910, ": ", counts[i]),
                                    "ownerReferences: [{controller: true, kind: Trainer, name: t, uid: t}]",
                                    concat("nodeSelector: {accelerator-type: ", type, "}")));
    }
    rig.test().settle();
  }

  std::string record_of(const std::string& pod) {
    const host::PodOutcome outcome = rig.test().result(pod);
    return outcome.node.empty() ? outcome.reason : std::string(outcome.annotations.root()[whole_910].text());
  }

  std::vector<std::string> warnings() {
    rig.test().settle();
    std::vector<std::string> lines;
    for (const host::WarningEvent& warning : std::exchange(rig.test().warnings, {}))
      lines.push_back(concat(warning.object.name, ' ', warning.reason, ": ", warning.message));
    return lines;
  }

  int32_t score(int count, const std::string& node) {
    const host::Pod& pod = rig.add(asking({{whole_910, concat(count)}}));
    rig.test().simulation().engine().settle();
    const host::Preparation preparation = rig.hook("Ascend910").prepare(pod);
    const scoria_inventory* inventory = &rig.inventory("Ascend910", node).view();
    host::Reason reason = 0;
    int32_t given = 0;
    rig.hook("Ascend910").fit(preparation.data.get(), {&inventory, 1}, {&reason, 1}, {&given, 1});
    rig.remove(pod.object.meta.uid);
    return given;
  }

  Rig rig{"[[plugin]]\nname = 'predicates'\n[[plugin]]\nname = 'priority'\n[[plugin]]\nname = 'gang'\n" +
          backend("ascend")};
  std::string kind = "Ascend910";
  Outcome last;
};

TEST_F(MindCluster, RingsOfFour) {
  add_server(8, up_to(8), "idle");
  add_server(8, {1, 2, 3, 4, 5});
  EXPECT_NEAR(static_cast<double>(score(1, "n1")) / score(1, "idle"), 251.0 / 232, 1e-5);
  EXPECT_EQ(take(1), "Ascend910-1");
  EXPECT_EQ(last.pod.node, "n1");
  EXPECT_EQ(last.written,
            (Pairs{{whole_910, "Ascend910-1"}, {"predicate-time", std::string(now_nanoseconds)}}));
  rig.remove(last.pod.name);
  EXPECT_EQ(take(2), "Ascend910-4,Ascend910-5");
  rig.remove(last.pod.name);
  EXPECT_THAT(take(3), HasSubstr("2 where the layout module allows only these numbers of chips: 1, 2, 4, 8"));
  EXPECT_EQ(take(8), of_910(up_to(8)));
  EXPECT_THAT(take(4), HasSubstr("1 with no connected set of huawei.com/Ascend910 chips"));
}

TEST_F(MindCluster, ARingIsChosenByItsFreeChips) {
  add_server(8, {});
  const std::vector<std::tuple<int, Chips, Chips>> cases{
      {1, {0, 1, 2, 7}, {7}},    {1, {0, 1, 5, 6, 7}, {5}},         {1, {0, 1, 2, 3, 6, 7}, {6}},
      {1, {2, 3, 6, 7}, {2}},    {2, {0, 1, 2, 3, 6, 7}, {6, 7}},   {2, {0, 1, 2, 4, 5, 6, 7}, {4, 5}},
      {2, {0, 5, 6, 7}, {5, 6}}, {4, {0, 4, 5, 6, 7}, {4, 5, 6, 7}}};
  for (const auto& [count, free, chosen] : cases) {
    report({{"", of_910(free)}});
    EXPECT_EQ(take(count), of_910(chosen)) << count << " of " << of_910(free);
    rig.remove(last.pod.name);
  }
}

TEST_F(MindCluster, HalvesOfEight) {
  const Chips free{0, 1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13};
  add_server(16, free, "n1", {{"accelerator-type", "module-910b-16"}});
  EXPECT_THAT(take(9, "chip8-node16"), HasSubstr("allows only these numbers"));
  EXPECT_THAT(take(12, "chip8-node16"), HasSubstr("with no connected set"));
  EXPECT_EQ(take(10, "chip8-node16"), of_910({0, 8, 1, 9, 2, 10, 3, 11, 4, 12}));
  rig.remove(last.pod.name);
  EXPECT_EQ(take(3), of_910({0, 1, 2})) << "the node's label stands in for a default that cannot fit";
  EXPECT_EQ(take(2), of_910({3, 4}));
  EXPECT_EQ(take(2), of_910({8, 9}));
}

TEST_F(MindCluster, APodOfALargerJobNeedsNoPairs) {
  add_server(16, {0, 1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13}, "n1", {{"accelerator-type", "module-910b-16"}});
  add_job({12, 12}, "module-910b-16");
  EXPECT_EQ(record_of("job-0"), of_910({0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 6, 13}));
}

TEST_F(MindCluster, OtherLayoutsOf910) {
  add_server(8, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(take(5, "chip8-node8"), of_910({1, 2, 3, 4, 5}));
  EXPECT_THAT(take(1, "chip4-node4"), HasSubstr("with more chips than the layout half has"));
  EXPECT_THAT(take(1, "chip2-node16-sp"), HasSubstr("Scoria lacks the layout"));
  EXPECT_THAT(rig.place({{whole_910, "1"}}, {{"sp-block", "16"}}).reason,
              HasSubstr("Scoria lacks the layout"));
  EXPECT_THAT(take(3, "chip4-node8"), HasSubstr("where the layout module allows"));
  EXPECT_EQ(take(1, "chip1-node2"), of_910({6}));
}

TEST_F(MindCluster, A3HandsOutWholeModules) {
  add_server(16, {0, 1, 3, 4, 6, 7, 8, 9});
  EXPECT_THAT(take(3, "chip2-node16"), HasSubstr("allows only these numbers"));
  EXPECT_THAT(take(8, "chip2-node16"), HasSubstr("with no connected set"));
  EXPECT_EQ(take(1, "chip2-node16"), of_910({3}));
  EXPECT_EQ(take(4, "chip2-node16"), of_910({0, 1, 6, 7}));
}

TEST_F(MindCluster, OnlyALonePodGetsOneA3Chip) {
  add_server(16, up_to(16), "n1", {{"accelerator-type", "module-a3-16"}});
  add_job({1, 1}, "module-a3-16");
  for (const char* pod : {"job-0", "job-1"})
    EXPECT_THAT(record_of(pod), HasSubstr("allows only these numbers"));
}

TEST_F(MindCluster, BoardsOf310P) {
  kind = "Ascend310P";
  add_server(8, {0, 1, 3, 4, 6, 7});
  const Pairs board{{"duo", "true"}, {"npu-310-strategy", "card"}};
  const Pairs distributed{{"duo", "true"}, {"distributed", "true"}};
  const auto once = [&](int count, const Pairs& labels) {
    std::string record = take(count, "", labels);
    if (last.reason.empty()) rig.remove(last.pod.name);
    return record;
  };
  EXPECT_EQ(once(3, {}), of_310p({0, 1, 3}));
  EXPECT_EQ(once(1, board), of_310p({3}));
  EXPECT_EQ(once(2, board), of_310p({0, 1}));
  EXPECT_THAT(once(4, board), HasSubstr("allows only these numbers of chips: 1, 2"));
  EXPECT_THAT(once(2, distributed), HasSubstr("without boards of two chips"));
  add_node(whole_310p, 8, {{"infer-card-type", "card-300i-duo"}});
  EXPECT_EQ(once(5, distributed), of_310p({3, 0, 1, 6, 7}));
  EXPECT_THAT(once(6, distributed), HasSubstr("with no connected set"));
  EXPECT_EQ(once(3, {{"duo", "true"}}), of_310p({3, 4, 0}));
}

TEST_F(MindCluster, UndamagedNodesComeFirstAndThenTheFullest) {
  add_server(8, up_to(8), "idle");
  add_server(8, {6, 7}, "fuller");
  add_node(whole_910, 8, {}, "damaged");
  report({{"", of_910({7})}, {"-Unhealthy", of_910({0})}}, "damaged");
  for (const char* node : {"fuller", "fuller", "idle"}) {
    take(1, "chip8-node8");
    EXPECT_EQ(last.pod.node, node);
  }
}

TEST_F(MindCluster, FaultyChipsAreNotGivenOut) {
  add_server(8, {});
  const std::string fault =
      R"([{"npu_name":"Ascend910-2","fault_type":"CardUnhealthy","fault_level":"PreSeparateNPU"}])";
  report(
      {{"", of_910({1, 3})}, {"-Unhealthy", of_910({0})}, {"-Recovering", of_910({1})}, {"-Fault", fault}});
  run_pod("last", whole_910, 1, {{whole_910, of_910({2})}});
  EXPECT_THAT(warnings(), IsEmpty());
  rig.remove("last");
  EXPECT_EQ(take(1), of_910({3}));
  EXPECT_THAT(take(1), HasSubstr("with too few huawei.com/Ascend910 chips that are healthy and free"));

  rig.add_object(config_map(
      "n1", device_info(kind, {{"", of_910({4})}}) + R"(, SwitchInfoCfg: '{"NodeStatus":"UnHealthy"}')"));
  EXPECT_THAT(take(1), HasSubstr("with too few"));
}

TEST_F(MindCluster, OnlyALonePodTakesAChipWhoseNetworkIsDown) {
  add_node(whole_910, 8, {{"accelerator-type", "module-910b-8"}});
  report({{"", of_910({0, 1, 2})}, {"-NetworkUnhealthy", of_910({0, 1})}});
  add_job({1, 1}, "module-910b-8");
  EXPECT_EQ(record_of("job-0"), of_910({2}));
  EXPECT_THAT(record_of("job-1"), HasSubstr("whose network is up"));
  EXPECT_EQ(take(1), of_910({0}));
}

TEST_F(MindCluster, TheListOfFreeChipsLagsBehindBindings) {
  add_server(4, {0, 1});
  EXPECT_EQ(take(1), of_910({0}));
  report({{"", of_910({0, 1})}, {"-NetworkUnhealthy", of_910({3})}});
  EXPECT_EQ(take(1), of_910({1}));
  EXPECT_THAT(take(1), HasSubstr("with too few")) << "something else holds the other two";
}

TEST_F(MindCluster, ObjectsMayArriveInAnyOrder) {
  std::array<int, 3> order{0, 1, 2};
  do {
    for (const int step : order) {
      if (step == 0) add_node(whole_910, 2);
      if (step == 1) report({{"", of_910({6})}});
      if (step == 2) run_pod("old", whole_910, 1, {{whole_910, of_910({4})}});
      rig.test().settle();
    }
    EXPECT_EQ(take(1), of_910({6}));
    const std::string first = last.pod.name;
    EXPECT_THAT(take(1), HasSubstr("(no huawei.com/Ascend910)"));
    rig.remove("old");
    EXPECT_EQ(take(1), of_910({4}));
    for (const std::string& pod : {first, last.pod.name}) rig.remove(pod);
    rig.test().remove(config_map("n1", ""));
    rig.test().remove(host::node_yaml("n1", ""));
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(MindCluster, TheNodesAddressesNameChipsThatAreInUse) {
  report({{"", ""}});
  rig.add(
      NodeSpec{.resources = {{whole_910, "2"}},
               .annotations = {{"baseDeviceInfos", R"({"Ascend910-4":{"IP":""},"Ascend910-6":{"IP":""}})"}}});
  run_pod("old", whole_910, 1, {{whole_910, of_910({6})}});
  EXPECT_EQ(rig.test().pod("old").allocation.cards.size(), 1U);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(MindCluster, AVictimsChipsGoToItsSuccessorBeforeTheyAreListedAsFree) {
  add_server(2, {});
  run_pod("low", whole_910, 2, {{whole_910, of_910({0, 1})}});
  rig.test().answers_evictions = false;
  rig.add_object(host::pod_yaml("high", concat(whole_910, ": 2"), "", "priority: 100"));
  rig.test().settle();
  ASSERT_EQ(rig.test().pod("low").state(), host::PodState::Terminating);
  rig.remove("low");
  report({{"", ""}, {"-NetworkUnhealthy", of_910({1})}});
  rig.test().settle();
  EXPECT_EQ(record_of("high"), of_910({0, 1}));
}

TEST_F(MindCluster, APodAlsoHoldsTheChipsThatThePluginSaysItHas) {
  add_server(3, {0, 1, 2});
  EXPECT_EQ(take(1, "chip8-node8"), of_910({0}));
  // Without -volcanoType, the kubelet has picked another, which the list of free chips does not show yet.
  last.pod.annotations[real] = of_910({1});
  rig.add(last.pod);
  EXPECT_EQ(take(1, "chip8-node8"), of_910({2}));
}

TEST_F(MindCluster, APodThatWasBoundBareHoldsWhatThePluginSays) {
  add_server(2, {0, 1});
  run_pod("bare", whole_910, 1, {});
  EXPECT_THAT(take(1), HasSubstr("0 of 1 nodes fit"));
  run_pod("bare", whole_910, 1, {{real, of_910({0})}});
  EXPECT_EQ(take(1), of_910({1}));
}

TEST_F(MindCluster, APodCannotFreeItsChipByEditingItself) {
  add_server(4, up_to(4));
  EXPECT_EQ(take(1, "chip8-node8"), of_910({0}));
  PodSpec forger = last.pod;
  // The plugin lists as free whatever no pod's AscendReal names.
  for (const Chips& claim : {Chips{}, Chips{2, 3}, Chips{99}, Chips{3}}) {
    forger.annotations[real] = claim.empty() ? "nonsense" : of_910(claim);
    rig.add(forger);
    Chips free = up_to(4);
    std::erase_if(free, [&claim](int chip) { return std::ranges::count(claim, chip) > 0; });
    report({{"", of_910(free)}});
    EXPECT_EQ(take(1, "chip8-node8"), of_910({1})) << of_910(claim);
    rig.remove(last.pod.name);
  }
}

TEST_F(MindCluster, AListMayNameAChipByOneOfItsSlices) {
  add_sliced(3, "Ascend910B-20", "910B3");
  report({{"", of_910({0, 1, 2})},
          {"-Recovering", "Ascend910-5c.1cpu.16g-100-0"},
          {"-NetworkUnhealthy", "Ascend910-5c.1cpu.16g-132-2"}});
  EXPECT_EQ(slice(5), "1-vir05_1c_16g");
}

TEST_F(MindCluster, OneAppContainerIsServed) {
  add_server(8, up_to(8));
  const ContainerSpec one{.limits = {{whole_910, "1"}}};
  EXPECT_THAT(rig.schedule({.containers = {one, one}}).reason, HasSubstr("serves one container of a pod"));
  EXPECT_THAT(rig.schedule({.containers = {{one.limits, Kind::Init}, {}}}).reason,
              HasSubstr("no init container"));
  EXPECT_THAT(rig.place(one.limits, {{real, "Ascend910-3"}}).reason, HasSubstr("the first to set"));
  EXPECT_EQ(rig.schedule({.containers = {{}, one, {}}})[whole_910], of_910({0}));
  const ContainerSpec two{.limits = {{cores, "2"}}};
  EXPECT_THAT(rig.schedule({.containers = {two, two}}).reason, HasSubstr("serves one container of a pod"));
}

TEST_F(MindCluster, ALabelledNodeWaitsForItsConfigMap) {
  add_node(whole_910, 8);
  rig.add_object(config_map("n1", device_info(kind, {{"", of_910({0})}}), "false"));
  EXPECT_THAT(take(1), HasSubstr("whose Ascend910 devices cannot be read"));
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("kube-system/mindx-dl-deviceinfo-n1 is missing")));
  report({{"", of_910({5})}});
  EXPECT_EQ(take(1), of_910({5}));
}

TEST_F(MindCluster, WithoutThePluginsLabelOrTheRightWholeChipsAreCounted) {
  const auto expect_counted_on = [&](const std::string& node) {
    const Outcome counted = rig.place({{whole_910, "3"}});
    EXPECT_EQ(counted.pod.node, node);
    EXPECT_THAT(counted.written, IsEmpty());
  };
  add_node(whole_910, 3);
  rig.add(NodeSpec{.resources = {{whole_910, "3"}}, .name = "plain"});
  expect_counted_on("plain");
  rig.test().simulation().apply(
      host::KindAccess{.api_version = "v1", .kind = "ConfigMap", .forbidden = true});
  expect_counted_on("n1");
}

TEST_F(MindCluster, AnUnreadableConfigMapClosesTheNode) {
  add_server(8, up_to(8));
  const Pairs flaws{{"DeviceInfoCfg: '{'", "DeviceInfoCfg \"{\" is not a JSON object"},
                    {"DeviceInfoCfg: '{}'", "lists no Ascend910 or Ascend310P chips"},
                    {device_info(kind, {{"", "Ascend910-x"}}), "\"Ascend910-x\" does not name a chip"},
                    {device_info(kind, {{"", ""}, {"-Fault", "7"}}), "\"7\" is not a JSON array"},
                    {device_info("Ascend310P", {{"", ""}}), "its ConfigMap lists Ascend310P chips"}};
  for (const auto& [data, words] : flaws) {
    rig.add_object(config_map("n1", data));
    EXPECT_THAT(warnings(), ElementsAre(HasSubstr(words)));
    EXPECT_THAT(take(1), HasSubstr("cannot be read"));
  }
}

TEST_F(MindCluster, AChipThatFailsGivesItsPodOneEvent) {
  add_server(2, {0, 1});
  take(1);
  const std::string unlucky = last.pod.name;
  take(1);
  report({{"", ""}, {"-Unhealthy", of_910({0})}});
  EXPECT_THAT(
      warnings(),
      ElementsAre(unlucky + " DeviceFailed: its Ascend910 card Ascend910-0 on node n1 has become unhealthy"));
  const std::string fault =
      R"([{"npu_name":"Ascend910-1","fault_type":"CardUnhealthy","fault_level":"PreSeparateNPU"}])";
  report({{"", ""}, {"-Unhealthy", of_910({0})}, {"-Fault", fault}});
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(MindCluster, NodesOfHamiAndMindClusterWorkSideBySide) {
  kind = "Ascend310P";
  add_server(1, {0});
  rig.add(NodeSpec{.resources = {{whole_310p, "7"}},
                   .annotations = {{"hami.io/node-register-Ascend310P",
                                    R"([{"id":"h0","count":7,"devmem":21527,"devcore":8,"health":true}])"}},
                   .name = "hami"});
  const Pairs part{{whole_310p, "1"}, {"huawei.com/Ascend310P-memory", "12288"}};
  const Outcome shared = rig.place(part);
  EXPECT_EQ(shared.pod.node, "hami");
  EXPECT_THAT(shared[whole_310p], HasSubstr(R"("temp":"vir04")"));
  EXPECT_THAT(rig.place(part).reason,
              HasSubstr("1 whose MindCluster plugin hands out huawei.com/Ascend310P whole"));
  EXPECT_EQ(take(1), of_310p({0}));
  EXPECT_EQ(last.written.size(), 2U);
  EXPECT_EQ(rig.charge(last.pod.name, "huawei.com/Ascend310P-memory"), 21527);
  EXPECT_TRUE(rig.inventory("Ascend310P").has_no_lock());
  EXPECT_FALSE(rig.inventory("Ascend310P", "hami").has_no_lock());

  EXPECT_FALSE(rig.hook("Ascend310P").handed_over(rig.add(last.pod)));
  last.pod.annotations["predicate-time"] = "18446744073709551615";
  EXPECT_TRUE(rig.hook("Ascend310P").handed_over(rig.add(last.pod)));
}

TEST_F(MindCluster, ASliceFallsBackWhereCpusRunShort) {
  add_sliced(1);
  const Pairs high{{"vnpu-level", "high"}};
  EXPECT_EQ(slice(4, high), "0-vir04");
  PodSpec first = last.pod;
  first.annotations["predicate-time"] = "18446744073709551615";
  first.status = R"({"phase":"Running"})";
  EXPECT_FALSE(rig.hook("npu-core").handed_over(rig.add(first)));
  first.annotations[real] = "Ascend310P-4c-100-0_0";
  EXPECT_TRUE(rig.hook("npu-core").handed_over(rig.add(first)));
  report({{"", ""}});
  EXPECT_THAT(slice(4, high + Pairs{{"vnpu-dvpp", "yes"}}), HasSubstr("has room for vir04_4c_dvpp"));
  EXPECT_EQ(slice(4, high), "0-vir04_3c");
}

TEST_F(MindCluster, ANodeThatNeedsNoFallbackComesFirst) {
  add_sliced(1);
  EXPECT_EQ(slice(4, {{"vnpu-level", "high"}}), "0-vir04");
  add_sliced(1, "Ascend310P-8", "310P3", "idle");
  EXPECT_EQ(slice(4, {{"vnpu-level", "high"}}), "0-vir04");
  EXPECT_EQ(last.pod.node, "idle");
}

TEST_F(MindCluster, MultiplesOfAChipsCoresTakeUncutChips) {
  add_sliced(2);
  EXPECT_EQ(slice(16, {{"vnpu-dvpp", "yes"}}), "0,1");
  rig.remove(last.pod.name);
  EXPECT_EQ(slice(1), "0-vir01");
  EXPECT_EQ(slice(2), "0-vir02_1c") << "the fullest chip comes first";
  EXPECT_EQ(slice(8), "1");
  EXPECT_EQ(rig.charge(last.pod.name, cores), 8);
  EXPECT_THAT(slice(4, {{"ring-controller.atlas", "ascend-910b"}}),
              HasSubstr("with other chips than the label"));
  EXPECT_THAT(slice(3), HasSubstr("with no template"));
}

TEST_F(MindCluster, EachChipHasItsTemplates) {
  struct Case {
    std::string server_type, chip;
    int count;
    std::string level, dvpp, name;
  };
  const std::vector<Case> cases{{"Ascend310P-8", "310P3", 1, "high", "null", "vir01"},
                                {"Ascend310P-10", "310P1", 2, "other", "null", "vir02_1c"},
                                {"Ascend310P-8", "310P3", 2, "high", "null", "vir02"},
                                {"Ascend310P-8", "310P3", 2, "low", "no", ""},
                                {"Ascend310P-8", "310P3", 4, "low", "null", "vir04_3c"},
                                {"Ascend310P-8", "310P3", 4, "high", "no", "vir04_3c_ndvpp"},
                                {"Ascend310P-8", "310P3", 4, "low", "yes", "vir04_4c_dvpp"},
                                {"Ascend310P-8", "310P3", 4, "low", "maybe", ""},
                                {"Ascend910B-25", "910B1", 6, "low", "null", "vir06_1c_16g"},
                                {"Ascend910B-24", "910B2C", 12, "low", "null", "vir12_3c_32g"},
                                {"Ascend910B-24", "910B2", 3, "low", "null", ""},
                                {"Ascend910A3-24", "9392", 6, "low", "null", "vir06_1c_16g"},
                                {"Ascend910A3-20", "9362", 10, "low", "null", "vir10_3c_32g"},
                                {"Ascend910B-20", "910B3", 5, "low", "null", "vir05_1c_16g"},
                                {"Ascend910B-20", "910B4-1", 10, "high", "null", ""},
                                {"Ascend910B-20", "910B4", 5, "low", "null", "vir05_1c_8g"},
                                {"Ascend910B-20", "910B4", 10, "high", "null", "vir10_3c_16g"},
                                {"Ascend910B-20", "910B4", 10, "low", "no", "vir10_3c_16g_nm"},
                                {"Ascend910B-20", "910B4", 10, "low", "yes", "vir10_4c_16g_m"},
                                {"Ascend910-32", "910A", 8, "low", "null", ""}};
  for (const Case& each : cases) {
    add_sliced(1, each.server_type, each.chip);
    const std::string record = slice(each.count, {{"vnpu-level", each.level}, {"vnpu-dvpp", each.dvpp}});
    if (each.name.empty()) {
      EXPECT_THAT(record, HasSubstr("with no template")) << each.chip << ' ' << each.count;
    } else {
      EXPECT_EQ(record, "0-" + each.name);
      rig.remove(last.pod.name);
    }
  }
}

TEST_F(MindCluster, ASliceWithTheMediaEngineSharesOnlyWithSlicesWithout) {
  add_sliced(2);
  EXPECT_EQ(slice(4, {{"vnpu-dvpp", "yes"}}), "0-vir04_4c_dvpp");
  EXPECT_EQ(slice(1), "1-vir01");
  EXPECT_THAT(slice(4, {{"vnpu-dvpp", "yes"}}), HasSubstr("has room for"));
  EXPECT_EQ(slice(4, {{"vnpu-dvpp", "no"}}), "0-vir04_3c_ndvpp");
  EXPECT_EQ(slice(4, {{"vnpu-dvpp", "no"}}), "1-vir04_3c_ndvpp");
}

TEST_F(MindCluster, GroupsInUseLimitTheNextSlice) {
  add_sliced(1);
  const auto occupy = [&](int group) {
    run_pod(concat("in-", group), cores, 1,
            {{cores, "0-vir01"}, {real, concat("Ascend310P-1c-10", group, "-0_", group)}});
  };
  for (const int group : {0, 1, 2}) occupy(group);
  EXPECT_THAT(slice(4), HasSubstr("has room for vir04_3c"));
  EXPECT_EQ(slice(2), "0-vir02_1c");
  rig.remove(last.pod.name);
  occupy(3);
  EXPECT_THAT(slice(2), HasSubstr("has room for vir02_1c"));
  EXPECT_EQ(slice(1), "0-vir01");
}

TEST(MindClusterOff, ItsResourcesAreOnlyCounted) {
  Rig rig({.resources = {{cores, "8"}}}, backend("ascend", "mindcluster = false"));
  EXPECT_THAT(rig.test().simulation().hooks().kinds, IsEmpty());
  EXPECT_EQ(rig.place({{cores, "3"}}).pod.node, "n1");
}

}  // namespace
}  // namespace scoria::device_test::mindcluster

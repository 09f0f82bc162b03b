#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/test_cluster.hpp"
#include "tools/replay/play.hpp"
#include "tools/replay/traces.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view default_toml = "extends = 'default'\n";

/// By how much each figure is higher with `packing` than with `binpack`, as a mean over the seeds.
template <typename Protocol>
Measurements lead_over_binpack(const Trace& trace, const Protocol& protocol, int seeds = 3) {
  Measurements lead;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto figures = [&](const char* file) {
      return play(trace, load_config(file), protocol, seed, [](double) {}).figures;
    };
    const std::vector<Figure> ours = figures("conf/scoria.toml");
    const std::vector<Figure> theirs = figures("tests/plugins/packing/configs/binpack.toml");
    lead.figures.resize(ours.size());
    for (size_t i = 0; i < ours.size(); ++i) {
      lead.figures[i].key = ours[i].key;
      lead.figures[i].value += (ours[i].value - theirs[i].value) / seeds;
    }
  }
  return lead;
}

TEST(PackingTraces, BeatsBinpackOnASteadyMixOfSharedCards) {
  Trace trace{made_up_nodes()};
  draw_pods(trace, serving_mix(), 300, 1);
  EXPECT_GT(lead_over_binpack(trace, FillProtocol()).figure("allocatedAt100"), 2);
}

TEST(PackingTraces, BeatsBinpackWhenTheMixShiftsHalfway) {
  for (const auto& [first, second] :
       {std::pair(serving_mix(), training_mix()), {training_mix(), serving_mix()}}) {
    Trace trace{made_up_nodes()};
    draw_pods(trace, first, 170, 1);
    draw_pods(trace, second, 170, 2);
    EXPECT_GT(lead_over_binpack(trace, FillProtocol{100, true}).figure("allocatedAt100"), 0);
  }
}

TEST(PackingTraces, BeatsBinpackWithDepartures) {
  Trace trace{made_up_nodes()};
  draw_pods(trace, serving_mix(), 900, 1, 6800);
  draw_pods(trace, training_mix(), 1800, 2, 3000);
  const Measurements lead = lead_over_binpack(trace, TimedProtocol(), 1);
  EXPECT_GT(lead.figure("meanAllocated"), 0);
  EXPECT_LT(lead.figure("meanWait"), 0);
}

TEST(PackingTraces, HasNoUnitOfItsOwn) {
  Trace trace{made_up_nodes()};
  draw_pods(trace, training_mix(), 300, 1);
  const auto curve = [&trace] {
    return play(trace, load_config("conf/scoria.toml"), FillProtocol(), 1, [](double) {})
        .curves.front()
        .values;
  };
  const std::vector<double> before = curve();
  const auto rescale = [](auto& each) {
    each.cpu_milli /= 8;
    each.memory_mib *= 64;
  };
  std::ranges::for_each(trace.nodes, rescale);
  std::ranges::for_each(trace.pods, rescale);
  EXPECT_EQ(curve(), before);
}

std::string gpu_node(std::string_view name, int cards, std::string_view model = "A", int memory = 10'000) {
  std::string list;
  for (int i = 0; i < cards; ++i) list += concat(name, i, ",10,", memory, ",100,", model, ",0,true:");
  return node_yaml(name, concat("cpu: 64, nvidia.com/gpu: ", 10 * cards),
                   concat("annotations: {hami.io/node-nvidia-register: '", list, "'}"));
}

std::string share(int memory) {
  return concat("nvidia.com/gpu: 1, nvidia.com/gpumem: ", memory);
}

std::string running_on(std::string_view node, int card, int memory) {
  return pod_yaml(
      concat("on-", node, card), share(memory),
      concat("annotations: {hami.io/vgpu-devices-allocated: '", node, card, ",NVIDIA,", memory, ",0:;'}"),
      concat("nodeName: '", node, "'"));
}

/// Pods that come and go without being placed.
void show(TestCluster& cluster, int count, std::string_view limits, std::string_view metadata = "",
          std::string_view spec = "") {
  for (int i = 0; i < count; ++i) {
    cluster.apply(pod_yaml("seen", limits, metadata, spec));
    cluster.remove_pod("seen");
  }
}

/// The card that such a pod would get, or its node if it gets none.
std::string choice_for(TestCluster& cluster, std::string_view limits, std::string_view metadata = "",
                       std::string_view spec = "") {
  cluster.apply(pod_yaml("probe", limits, metadata, spec));
  cluster.settle();
  const Allocation& allocation = cluster.pod("probe").allocation;
  if (allocation.node == nullptr) return "nothing";
  std::string choice = allocation.node->name;
  if (!allocation.cards.empty())
    choice = allocation.node->inventory(allocation.cards[0].chip)->specs()[allocation.cards[0].card].id;
  cluster.remove_pod("probe");
  return choice;
}

TEST(Packing, KeepsTheHoleThatTheUsualPodNeedsAndForgetsInTime) {
  TestCluster cluster(concat(default_toml, "[[plugin]]\nname = 'packing'\nargs = { remembered_pods = 20 }"));
  cluster.apply(gpu_node("n", 2) + running_on("n", 0, 6000) + running_on("n", 1, 5000));
  show(cluster, 100, share(4000));
  EXPECT_EQ(choice_for(cluster, share(1000)), "n1");
  EXPECT_EQ(choice_for(cluster, share(1000), "annotations: {hami.io/gpu-scheduler-policy: binpack}"), "n0");
  show(cluster, 200, "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 50");
  EXPECT_EQ(choice_for(cluster, share(1000)), "n0");
  EXPECT_EQ(choice_for(cluster, share(4500)), "n1");  // However much it spoils.
}

TEST(Packing, LearnsFromThePodsThatItFindsRunning) {
  for (const auto& [usual, card] : {std::pair(4000, "n1"), {5000, "n0"}}) {
    TestCluster cluster(default_toml);
    std::string yaml =
        gpu_node("n", 2) + running_on("n", 0, 6000) + running_on("n", 1, 5000) + gpu_node("full", 20);
    for (int i = 0; i < 20; ++i) yaml += running_on("full", i, usual);
    cluster.apply(yaml);
    EXPECT_EQ(choice_for(cluster, share(1000), "annotations: {nvidia.com/use-gpuuuid: 'n0,n1'}"), card);
  }
}

TEST(Packing, SparesTheNodesThatOtherPodsInsistOn) {
  for (const auto& [wanted, other] : {std::pair("a", "b"), {"b", "a"}}) {
    TestCluster shared(default_toml);
    shared.apply(gpu_node("a", 1, "model-a") + gpu_node("b", 1, "model-b"));
    show(shared, 10, "nvidia.com/gpu: 1",
         concat("annotations: {nvidia.com/use-gputype: model-", wanted, "}"));
    EXPECT_EQ(choice_for(shared, "nvidia.com/gpu: 1"), concat(other, 0));

    TestCluster plain(default_toml);
    plain.apply(node_yaml("a", "amd.com/gpu: 2", "labels: {pool: a}") +
                node_yaml("b", "amd.com/gpu: 2", "labels: {pool: b}"));
    show(plain, 10, "amd.com/gpu: 1", "", concat("nodeSelector: {pool: ", wanted, "}"));
    EXPECT_EQ(choice_for(plain, "amd.com/gpu: 1"), other);
  }
}

TEST(Packing, SparesTheFewNodesThatAreLargeEnoughForARarePod) {
  for (const int rare_pods : {0, 1}) {
    TestCluster cluster(default_toml);
    std::string nodes = node_yaml("large", "cpu: 128, nvidia.com/gpu: 8");
    for (int i = 0; i < 19; ++i) nodes += node_yaml(concat("usual-", i), "cpu: 96, nvidia.com/gpu: 8");
    cluster.apply(nodes);
    show(cluster, rare_pods, "cpu: 120, nvidia.com/gpu: 8");
    show(cluster, 400, "cpu: 12, nvidia.com/gpu: 1");
    EXPECT_EQ(choice_for(cluster, "cpu: 16, nvidia.com/gpu: 1") == "large", rare_pods == 0);
  }
}

TEST(Packing, LeavesCpuBesideIdleCards) {
  TestCluster cluster(default_toml);
  cluster.apply(node_yaml("tight", "cpu: 16, nvidia.com/gpu: 4") +
                node_yaml("roomy", "cpu: 64, nvidia.com/gpu: 4"));
  show(cluster, 10, "cpu: 4, nvidia.com/gpu: 1");
  EXPECT_EQ(choice_for(cluster, "cpu: 8"), "roomy");
  EXPECT_EQ(choice_for(cluster, "cpu: 12, nvidia.com/gpu: 1"), "roomy");
  EXPECT_EQ(choice_for(cluster, "cpu: 1, nvidia.com/gpu: 1"), "tight");
}

TEST(Packing, TakesAWorseCardThatIsWithinQuota) {
  TestCluster cluster(default_toml);
  cluster.apply(node_yaml("n", "nvidia.com/gpu: 20",
                          "annotations: {hami.io/node-nvidia-register: "
                          "'n0,10,40000,100,A,0,true:n1,10,10000,100,B,0,true:'}") +
                running_on("n", 0, 20'000) + queue_yaml("q", "capability: {nvidia.com/gpumem: 6000}"));
  constexpr std::string_view half = "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 50";
  EXPECT_EQ(choice_for(cluster, half), "n0");
  EXPECT_EQ(choice_for(cluster, half, in_queue("q")), "n1");
}

/// Packing would fill the hole on card a0. Node b is a little emptier than a, and c a little fuller.
std::string choice_under(std::string_view toml, std::string_view metadata = "", std::string_view spec = "") {
  TestCluster cluster(toml);
  cluster.apply(gpu_node("a", 2) + running_on("a", 0, 6000) + gpu_node("b", 2) + running_on("b", 0, 5900) +
                gpu_node("c", 2) + running_on("c", 0, 6100));
  show(cluster, 100, share(4000));
  show(cluster, 100, share(4100));
  return choice_for(cluster, share(4000), metadata, spec);
}

std::string nvidia_with(std::string_view arguments) {
  return concat(default_toml, "[[device]]\nname = 'nvidia'\nargs = { ", arguments, " }");
}

TEST(Packing, IsTheDefaultWhateverElseABackendIsGiven) {
  EXPECT_EQ(choice_under(default_toml), "a0");
  EXPECT_EQ(choice_under(nvidia_with("lock_seconds = 20")), "a0");
  EXPECT_EQ(choice_under("extends = 'conf/packing.toml'"), "a0");
  EXPECT_EQ(choice_under("extends = 'conf/binpack.toml'"), "c1");
}

TEST(Packing, YieldsToAPolicyThatWasAskedFor) {
  // The hole on b0 is the one that the pods of 4100 need.
  EXPECT_EQ(choice_under(nvidia_with("node_policy = 'spread'")), "b1");
  EXPECT_EQ(choice_under(nvidia_with("node_policy = 'binpack'")), "c1");
  EXPECT_EQ(choice_under(nvidia_with("node_policy = 'spread', device_policy = 'binpack'")), "b0");
  EXPECT_EQ(choice_under(nvidia_with("device_policy = 'spread'")), "c1");
  EXPECT_EQ(choice_under(default_toml, "annotations: {hami.io/node-scheduler-policy: spread}"), "b1");
  EXPECT_EQ(choice_under(default_toml, "annotations: {hami.io/gpu-scheduler-policy: spread}"), "c1");
}

TEST(Packing, LetsAStatedNodePolicyOutweighRacks) {
  TestCluster cluster(concat(nvidia_with("node_policy = 'spread'"),
                             "\n[[plugin]]\nname = 'network-topology-aware'\nargs.node_labels = ['rack']"));
  const auto in_rack = [](const std::string& name) {
    std::string yaml = gpu_node(name, 8);
    return yaml.insert(yaml.find("annotations"), concat("labels: {rack: ", name, "}, "));
  };
  cluster.apply(in_rack("a") + in_rack("b") + running_on("a", 0, 100));
  EXPECT_EQ(choice_for(cluster, share(100)), "b0");
}

TEST(Packing, YieldsToATaintThatDetersEvenWhereNoPreferenceIsMet) {
  TestCluster cluster(default_toml);
  cluster.apply(node_yaml("a", "cpu: 4", "", "taints: [{key: k, effect: PreferNoSchedule}]") +
                node_yaml("b", "cpu: 8"));
  EXPECT_EQ(choice_for(cluster, "cpu: 1", "",
                       "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: "
                       "1, preference: {matchExpressions: [{key: k, operator: Exists}]}}]}}"),
            "b");
}

TEST(Packing, YieldsToTheSlightestPreference) {
  const auto term = [](int weight, std::string_view node) {
    return concat("{weight: ", weight,
                  ", preference: {matchFields: [{key: metadata.name, operator: In, values: [", node, "]}]}}");
  };
  EXPECT_EQ(
      choice_under(default_toml, "",
                   concat("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [",
                          term(1, "c"), ", ", term(100, "absent"), "]}}")),
      "c1");
}

TEST(Packing, YieldsToASoftSpread) {
  TestCluster cluster(default_toml);
  for (const char* zone : {"a", "b", "c"})
    cluster.apply(node_yaml(zone, "cpu: 64, nvidia.com/gpu: 8", concat("labels: {zone: ", zone, "}")));
  std::map<std::string, int> pods;
  for (int i = 0; i < 9; ++i) {
    cluster.apply(pod_yaml(concat("p", i), "cpu: 1, nvidia.com/gpu: 1", "labels: {app: x}",
                           "topologySpreadConstraints: [{maxSkew: 5, topologyKey: zone, whenUnsatisfiable: "
                           "ScheduleAnyway, labelSelector: {matchLabels: {app: x}}}]"));
    cluster.settle();
    ++pods[cluster.pod(concat("p", i)).allocation.node->name];
  }
  EXPECT_THAT(pods, testing::Each(testing::Pair(testing::_, 3)));
}

TEST(Packing, KeepsPodsWithoutAcceleratorsOffTheirNodes) {
  const std::string slice = R"(
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: gpu.example.com,
  nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu}]}}
)";
  for (const std::string& accelerated :
       {gpu_node("a", 1), node_yaml("a", "cpu: 64, amd.com/gpu: 1"), node_yaml("a", "cpu: 64") + slice}) {
    TestCluster cluster(default_toml);
    cluster.apply(node_yaml("a", "cpu: 64") + node_yaml("b", "cpu: 64, nvidia.com/gpu: 0") +
                  pod_yaml("busy", "cpu: 32", "", "nodeName: a"));
    EXPECT_EQ(choice_for(cluster, "cpu: 1"), "a");
    cluster.apply(accelerated);
    EXPECT_EQ(choice_for(cluster, "cpu: 1"), "b");
  }
}

TEST(Packing, SpreadsPodsThatRequestNothing) {
  TestCluster cluster(default_toml);
  cluster.apply(node_yaml("a", "cpu: 64") + node_yaml("b", "cpu: 64") +
                pod_yaml("busy", "cpu: 32", "", "nodeName: a"));
  EXPECT_EQ(choice_for(cluster, ""), "b");
}

TEST(Packing, WakesNoJobWhenItLearns) {
  TestCluster cluster(default_toml);
  cluster.apply(gpu_node("a", 1) + gpu_node("full", 20) + pod_yaml("stuck", "nvidia.com/gpu: 30"));
  cluster.settle();
  for (int i = 0; i < 20; ++i) {
    cluster.apply(running_on("full", i, 4000));
    EXPECT_FALSE(cluster.simulation().step()) << i;
  }
}

TEST(Observers, SeeEachPodComeAndGoOnce) {
  TestCluster cluster("extends = 'default'\n[[plugin]]\nname = 'witness'\npath = '" TEST_PLUGINS
                      "/witness.so'");
  cluster.apply(gpu_node("large", 1) + gpu_node("small", 1, "B", 2000) + node_yaml("none", "cpu: 1") +
                running_on("large", 0, 10'000) +
                pod_yaml("foreign", "cpu: 1", "", "schedulerName: other, nodeName: none"));
  cluster.apply(pod_yaml("p", "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 30"));
  cluster.apply(pod_yaml("p", "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 30", "labels: {a: b}"));
  cluster.remove_pod("p");
  cluster.remove_pod("foreign");
  cluster.apply(pod_yaml("report", "cpu: 1"));
  cluster.settle();
  EXPECT_THAT(
      cluster.result("report").reason,
      testing::EndsWith(
          "+on-large0 nvidia.com/gpu 10000+0% large; +p nvidia.com/gpu 0+30% large small; -p; -foreign; "));
}

}  // namespace
}  // namespace scoria::host

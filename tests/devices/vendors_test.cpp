// Each vendor's own annotations and rules. Of two equal cards Scoria takes the first, and HAMi the last.
#include "devices/samples.hpp"

namespace scoria::device_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

const std::string seconds(now_seconds);
const std::string nanoseconds(now_nanoseconds);

/// The list under each of its keys, and the annotations that every HAMi pod gets.
Pairs hami(std::string_view chip, const std::string& list) {
  Pairs all{{sample(chip).allocated_key, list},
            {"hami.io/vgpu-node", "n1"},
            {"hami.io/vgpu-time", seconds},
            {"hami.io/bind-time", seconds},
            {"hami.io/bind-phase", "allocating"}};
  if (!sample(chip).to_allocate_key.empty()) all[sample(chip).to_allocate_key] = list;
  return all;
}

Pairs written(std::string_view chip, const Cards& cards, const Pairs& limits, const Pairs& annotations = {}) {
  const Outcome outcome = Rig(node_of(chip, cards)).place(limits, annotations);
  EXPECT_EQ(outcome.reason, "");
  return outcome.written;
}

NodeSpec named(const std::string& name, NodeSpec node, const Pairs& annotations = {}) {
  node.name = name;
  node.annotations = node.annotations + annotations;
  return node;
}

/// Puts a pod on the node that holds these entries of a device list.
void settle_in(Rig& rig, std::string_view chip, const std::string& entries, const std::string& node = "n1",
               const Pairs& annotations = {}) {
  PodSpec pod =
      asking(sample(chip).requests[0], annotations + Pairs{{sample(chip).allocated_key, entries + ";"}});
  pod.node = node;
  rig.add(pod);
}

/// Whether the pod's turn on its node is over, once the node plugin has written these annotations.
bool is_served(Rig& rig, std::string_view chip, PodSpec pod, const Pairs& changes = {}) {
  pod.annotations = pod.annotations + changes;
  return rig.hook(chip).handed_over(rig.add(pod));
}

Pairs nvidia_slices(int count, int memory) {
  return {{"nvidia.com/gpu", std::to_string(count)}, {"nvidia.com/gpumem", std::to_string(memory)}};
}

constexpr const char* mig_key = "hami.io/vgpu-mig-allocations";

TEST(Nvidia, WritesSlicesAndWholeCards) {
  const Outcome slice = Rig(node_of("NVIDIA", {{"GPU-a"}}))
                            .place(nvidia_slices(1, 4000) + Pairs{{"nvidia.com/gpucores", "30"}});
  EXPECT_EQ(slice.written, hami("NVIDIA", "GPU-a,NVIDIA,4000,30:;"));
  EXPECT_EQ(slice.labels, (Pairs{{"hami.io/vgpu-node", "n1"}}));
  EXPECT_FALSE(slice.needs_quiet_node);
  EXPECT_EQ(written("NVIDIA", {{"GPU-a"}}, {{"nvidia.com/gpu", "1"}, {"nvidia.com/priority", "1"}}),
            hami("NVIDIA", "GPU-a,NVIDIA,40960,100:;"));
}

TEST(Nvidia, BindsAContainerToOneNumaNode) {
  Rig rig(node_of("NVIDIA", {{"g0"}, {"g1", true, R"(,"numa":1)"}, {"g2", true, R"(,"numa":1)"}}));
  const Pairs bind{{"nvidia.com/numa-bind", "true"}};
  EXPECT_THAT(rig.place(nvidia_slices(2, 1), bind).cards, ElementsAre("g1", "g2"));
  EXPECT_THAT(rig.place(nvidia_slices(3, 1), bind).reason, HasSubstr("one NUMA node"));
}

TEST(Nvidia, FollowsLinks) {
  // Beyond a dozen GPUs the search is no longer exhaustive.
  for (const int others : {1, 14}) {
    Cards cards = numbered("g", others);
    cards.insert(cards.begin(), {gpu_a});
    cards.push_back({gpu_b});
    Rig rig(
        named("n1", node_of("NVIDIA", cards), {{"hami.io/node-nvidia-score", vector_text("link-scores")}}));
    const Pairs aware{{"hami.io/gpu-scheduler-policy", "topology-aware"}};
    EXPECT_THAT(rig.place(nvidia_slices(1, 1), aware).cards, ElementsAre("g0"));
    EXPECT_THAT(rig.place(nvidia_slices(2, 1), aware).cards, UnorderedElementsAre(gpu_a, gpu_b));
  }
  const Rig broken(named("n1", node_of("NVIDIA", {{"g"}}), {{"hami.io/node-nvidia-score", "{"}}));
  EXPECT_THAT(broken.inventory("NVIDIA").problem(), HasSubstr("hami.io/node-nvidia-score"));
}

TEST(NvidiaMig, TakesTheSmallestProfileThatHoldsTheRequest) {
  EXPECT_EQ(
      written("NVIDIA-MIG", {{gpu_a}}, nvidia_slices(1, 8000)),
      hami("NVIDIA", concat(gpu_a, ",NVIDIA,9984,29:;")) + Pairs({{mig_key, vector_text("mig-reserved")}}));
  EXPECT_THAT(Rig(node_of("NVIDIA-MIG", {{"g"}})).place({{"nvidia.com/gpu", "1"}}).reason,
              HasSubstr("large enough"));
}

TEST(NvidiaMig, FillsACardWithoutOverlapAlthoughItsCoresRoundUp) {
  Rig rig(node_of("NVIDIA-MIG", {{"g"}}));
  EXPECT_THAT(rig.place(nvidia_slices(1, 4000))[mig_key],
              HasSubstr(R"("1g.5gb","placement":{"start":6,"size":1})"));
  const Outcome three = rig.place(nvidia_slices(3, 8000));
  EXPECT_THAT(three.cards, ElementsAre("g", "g", "g"));
  EXPECT_THAT(three[mig_key], HasSubstr(R"("deviceIndex":2)"));
  EXPECT_THAT(rig.place(nvidia_slices(1, 4000)).reason, HasSubstr("partition"));
}

TEST(NvidiaMig, RebuildsPlacementsFromRecordsAndClosesACardWithoutOne) {
  const auto next_instance = [](std::string_view chip, const std::string& id) {
    Rig rig(node_of(chip, {{gpu_a}}));
    settle_in(rig, chip, concat(gpu_a, ",NVIDIA,9984,29:"), "n1", {{mig_key, vector_text(id)}});
    return rig.place(nvidia_slices(1, 8000));
  };
  for (const char* id : {"mig-reserved", "mig-realised"}) {
    EXPECT_THAT(next_instance("NVIDIA-MIG", id)[mig_key], HasSubstr(R"({"start":2,"size":2})")) << id;
    EXPECT_NE(next_instance("NVIDIA", id).reason, "") << id;
  }
  for (const char* id : {"mig-empty", "mig-partial-identity", "mig-duplicate", "mig-zero-size"}) {
    EXPECT_THAT(next_instance("NVIDIA-MIG", id).reason, HasSubstr("partition")) << id;
  }
}

TEST(NvidiaMig, OverwritesRecordsThatAPodBringsAlong) {
  EXPECT_EQ(
      written("NVIDIA", {{gpu_a}}, nvidia_slices(1, 1), {{mig_key, vector_text("mig-reserved")}})[mig_key],
      "[]");
}

constexpr const char* npu = "huawei.com/Ascend910B3";
const Pairs soft_split{{"huawei.com/vnpu-mode", "hami-core"}};

Pairs npu_slice(int memory) {
  return {{npu, "1"}, {"huawei.com/Ascend910B3-memory", std::to_string(memory)}};
}

TEST(Ascend, TrimsToATemplate) {
  // On purpose: Volcano leaves the memory out of a template's entry. The node plugin reads both forms.
  std::string with_memory = vector_text("ascend-volcano-template");
  with_memory.insert(with_memory.rfind('}'), R"(,"memory":32768)");
  EXPECT_EQ(written("Ascend910B3", {{"npu-a"}}, npu_slice(20000))[npu], with_memory);
  EXPECT_EQ(written("Ascend910B3", {{"npu-a"}}, npu_slice(20000)),
            hami("Ascend910B3", "npu-a,Ascend910B3,32768,0:;") +
                Pairs({{npu, vector_text("ascend-template")}, {"predicate-time", seconds}}));
  EXPECT_EQ(written("Ascend910B3", {{"npu-a"}, {"npu-b"}}, {{npu, "2"}})[npu],
            vector_text("ascend-whole-cards"));
  EXPECT_EQ(written("Ascend310P", {{"p"}},
                    {{"huawei.com/Ascend310P", "1"},
                     {"huawei.com/Ascend310P-memory", "24576"}})["huawei.com/Ascend310P"],
            R"([{"UUID":"p","memory":21527}])");
}

TEST(Ascend, SplitsInSoftwareWhereTheNodeAllowsIt) {
  const Pairs limits = npu_slice(20000) + Pairs{{"huawei.com/Ascend910B3-core", "40"}};
  EXPECT_EQ(written("Ascend910B3", {{"npu-a"}}, limits, soft_split),
            hami("Ascend910B3", "npu-a,Ascend910B3,20000,40:;") +
                Pairs({{npu, vector_text("ascend-soft-split")}, {"predicate-time", seconds}}));
  NodeSpec silent = node_of("Ascend910B3", {{"npu-a"}});
  silent.annotations.erase("hami-vnpu-core");
  EXPECT_THAT(Rig(silent).place(limits, soft_split).reason, HasSubstr("sharing mode"));
  EXPECT_EQ(Rig(silent, backend("ascend", "soft_split = true")).place(limits, soft_split).reason, "");
}

TEST(Ascend, KeepsContainersOfDifferentSizesApart) {
  const auto place = [](int second) {
    return Rig(node_of("Ascend910B3", numbered("n", 2)))
        .schedule({{{npu_slice(16384)}, {npu_slice(second)}}, {{"hami.io/gpu-scheduler-policy", "binpack"}}});
  };
  EXPECT_THAT(place(16384).cards, ElementsAre("n0", "n0"));
  EXPECT_THAT(place(32768).cards, ElementsAre("n0", "n1"));
  EXPECT_TRUE(place(32768).needs_quiet_node);
}

TEST(Ascend, PrefersOneNetworkUnderEitherNodePolicy) {
  const auto on_networks = [](std::string_view networks) {
    Cards cards = numbered("n", static_cast<int>(networks.size()));
    for (size_t i = 0; i < cards.size(); ++i)
      cards[i].more = concat(R"(,"custominfo":{"NetworkID":)", networks[i], '}');
    return node_of("Ascend910B3", cards);
  };
  for (const char* policy : {"binpack", "spread"}) {
    Rig rig(named("a", on_networks("01")));
    rig.add(named("b", on_networks("011")));
    rig.add(named("c", on_networks("01")));
    const Outcome outcome = rig.place({{npu, "2"}}, {{"hami.io/node-scheduler-policy", policy}});
    EXPECT_EQ(outcome.pod.node, "b");
    EXPECT_THAT(outcome.cards, ElementsAre("n1", "n2"));
  }
}

TEST(Ascend, TakesWholeModulesOf910C) {
  Rig rig(node_of("Ascend910C", {{"n0"}, {"n1", false}, {"n2", false}, {"n3"}, {"n4"}, {"n5"}}));
  EXPECT_THAT(rig.place({{"huawei.com/Ascend910C", "1"}}).reason, HasSubstr("Ascend910C 1 must be even"));
  EXPECT_THAT(rig.place({{"huawei.com/Ascend910C", "2"}}).cards, ElementsAre("n4", "n5"));
  EXPECT_THAT(rig.place({{"huawei.com/Ascend910C", "2"}}).reason, HasSubstr("no connected set"));
}

TEST(Ascend, CutsASliceOf910CFromOneDie) {
  const Pairs slice{{"huawei.com/Ascend910C", "1"}, {"huawei.com/Ascend910C-memory", "30000"}};
  Rig rig(node_of("Ascend910C", numbered("n", 2)));
  EXPECT_EQ(rig.place(slice)["huawei.com/Ascend910C"],
            R"([{"UUID":"n0","temp":"vir10_3c_32g","memory":32768}])");
  EXPECT_THAT(rig.place(slice + Pairs{{"huawei.com/Ascend910C-memory", "40000"}}).reason,
              HasSubstr("must be even"));
}

TEST(Ascend, ModelsWithOnePrefixDoNotMix) {
  EXPECT_NE(Rig(node_of("Ascend910B4-1", {{"n"}})).place({{"huawei.com/Ascend910B4", "1"}}).reason, "");
}

TEST(Iluvatar, CountsMemoryInUnitsAndGivesSeveralCardsWhole) {
  const Pairs limits{{"iluvatar.ai/BI-V150-vgpu", "1"},
                     {"iluvatar.ai/BI-V150.vMem", "16"},
                     {"iluvatar.ai/BI-V150.vCore", "25"}};
  EXPECT_EQ(written("BI-V150", {{"ix-a"}}, limits), hami("BI-V150", "ix-a,BI-V150,4096,25:;"));
  EXPECT_EQ(written("BI-V150", {{"a"}, {"b"}}, limits + Pairs{{"iluvatar.ai/BI-V150-vgpu", "2"}}),
            hami("BI-V150", "a,BI-V150,4096,100:b,BI-V150,4096,100:;"));
}

TEST(Iluvatar, NeedsALimitForSomethingThatTheNodeAdvertises) {
  const Pairs count_alone{{"iluvatar.ai/BI-V150-vgpu", "1"}};
  NodeSpec node = node_of("BI-V150", {{"ix-a"}});
  EXPECT_THAT(Rig(node).place(count_alone).reason,
              HasSubstr("only containers with a limit for memory or cores"));
  node.resources = {{"iluvatar.ai/BI-V150-vgpu", "10"}};
  EXPECT_THAT(Rig(node).place(count_alone).cards, ElementsAre("ix-a"));
}

Pairs mlu(const char* memory, const char* cores) {
  return {{"cambricon.com/vmlu", "1"},
          {"cambricon.com/mlu.smlu.vmemory", memory},
          {"cambricon.com/mlu.smlu.vcore", cores}};
}

TEST(Cambricon, WritesAProfileAndBothSpellingsOfItsFlag) {
  Rig rig(node_of("MLU", numbered("", 2)));
  EXPECT_EQ(rig.place(mlu("96", "100"))[sample("MLU").allocated_key], "n1-cambricon-mlu-0,MLU,24576,100:;");
  const Outcome outcome = rig.place(mlu("20", "30"));
  EXPECT_EQ(outcome.written, hami("MLU", "n1-cambricon-mlu-1,MLU,5120,30:;") +
                                 Pairs({{"CAMBRICON_DSMLU_PROFILE", vector_text("cambricon-profile")},
                                        {"CAMBRICON_DSMLU_ASSIGHED", "false"},
                                        {"CAMBRICON_DSMLU_ASSIGNED", "false"}}));
  EXPECT_FALSE(is_served(rig, "MLU", outcome.pod));
  for (const char* flag : {"CAMBRICON_DSMLU_ASSIGHED", "CAMBRICON_DSMLU_ASSIGNED"})
    EXPECT_TRUE(is_served(rig, "MLU", outcome.pod, {{flag, "true"}})) << flag;
}

TEST(Cambricon, ServesOneCardToOneAppContainerWithBothLimits) {
  Rig rig(node_of("MLU", numbered("", 2)));
  const Pairs slice = mlu("20", "30");
  EXPECT_THAT(rig.schedule({.containers = {{slice}, {slice}}}).reason, HasSubstr("only one container"));
  EXPECT_THAT(rig.schedule({.containers = {{slice, Kind::Sidecar}, {}}}).reason,
              HasSubstr("no init container"));
  EXPECT_THAT(rig.place(slice + Pairs{{"cambricon.com/vmlu", "2"}}).reason, HasSubstr("only one card"));
  EXPECT_THAT(rig.place(mlu("20", "0")).reason, HasSubstr("vcore 0 must be above zero"));
  EXPECT_THAT(rig.place({{"cambricon.com/vmlu", "1"}, {"cambricon.com/mlu.smlu.vmemory", "20"}}).reason,
              HasSubstr("which sets cambricon.com/mlu.smlu.vcore 100"));
}

TEST(Cambricon, ACountThatTheNodeDoesNotListFollowsItsPlugin) {
  NodeSpec node = node_of("MLU", numbered("", 2));
  Rig rig(node, "[[plugin]]\nname = 'capacity'\n" + backend("cambricon"));
  const auto offered = [&rig] { return rig.cluster().total[rig.chip("MLU").count].units(); };
  const Outcome first = rig.place(mlu("96", "100"));
  rig.add(node);
  EXPECT_EQ(offered(), 200);

  node.allocatable = {{"cambricon.com/mlu.smlu.vcore", "0"}};
  rig.add(node);
  EXPECT_EQ(offered(), 0);
  EXPECT_EQ(rig.charge(first.pod.name, "cambricon.com/mlu.smlu.vmemory"), 96);

  // The kubelet enforces a count that is listed.
  node.allocatable = {{"cambricon.com/vmlu", "1"}};
  rig.add(node);
  EXPECT_NE(rig.place(mlu("1", "1")).reason, "");
  node.allocatable.clear();
  rig.add(node);
  EXPECT_THAT(rig.place(mlu("1", "1")).cards, ElementsAre("n1-cambricon-mlu-1"));
}

TEST(Hygon, BooksSeveralCardsWholeSinceTheNodeDoesNotLimitThem) {
  const Pairs two{{"hygon.com/dcunum", "2"}, {"hygon.com/dcumem", "2000"}, {"hygon.com/dcucores", "15"}};
  EXPECT_EQ(written("DCU", {{"a"}, {"b"}}, two), hami("DCU", "a,DCU,65520,100:b,DCU,65520,100:;"));
  Rig rig(node_of("DCU", {{"a"}, {"b"}}));
  EXPECT_THAT(rig.place(two + Pairs{{"hygon.com/dcumem", "65521"}}).reason, HasSubstr("large enough"));
  settle_in(rig, "DCU", "a,DCU,2000,15:b,DCU,2000,15:");
  EXPECT_NE(rig.place(sample("DCU").requests[0]).reason, "");
}

TEST(Hygon, DefaultsToAllCores) {
  const Pairs limits{{"hygon.com/dcunum", "1"}, {"hygon.com/dcumem", "2000"}};
  EXPECT_EQ(written("DCU", {{"DCU-a"}}, limits + Pairs{{"hygon.com/dcucores", "15"}}),
            hami("DCU", "DCU-a,DCU,2000,15:;"));
  EXPECT_EQ(written("DCU", {{"DCU-a"}}, limits, {{"hygon.com/use-dcutype", "k100"}}),
            hami("DCU", "DCU-a,DCU,2000,100:;"));
}

TEST(Amd, GrantsComputeUnitsAndChargesPerCent) {
  Rig rig(node_of("AMD", {{"amd-a"}}));
  const Outcome outcome =
      rig.place({{"amd.com/gpu", "1"}, {"amd.com/gpumem", "49152"}, {"amd.com/gpucores", "25"}});
  EXPECT_EQ(outcome.written, hami("AMD", "amd-a,AMD Instinct MI300X,49152,76:;"));
  EXPECT_EQ(rig.charge(outcome.pod.name, "amd.com/gpucores"), 25);
  EXPECT_EQ(written("AMD", {{"a", true, R"(,"type":"AMD, Inc: X")"}}, {{"amd.com/gpu", "1"}}),
            hami("AMD", "a,AMD Inc X,196608,304:;"));
}

Pairs amd_share(const char* cores) {
  return {{"amd.com/gpu", "1"}, {"amd.com/gpumem", "1000"}, {"amd.com/gpucores", cores}};
}

TEST(Amd, AnInitContainerKeepsItsComputeUnitsUntilThePodEnds) {
  Rig rig(node_of("AMD", {{"a"}}));
  Outcome first = rig.schedule({.containers = {{amd_share("75"), Kind::Init}, {}}});
  EXPECT_EQ(first[sample("AMD").allocated_key], "a,AMD Instinct MI300X,1000,228:;;");
  first.pod.status = R"({"initContainerStatuses":[{"name":"c0","state":{"terminated":{"exitCode":0}}}]})";
  ASSERT_TRUE(rig.add(first.pod).object.initialized);
  EXPECT_THAT(rig.place(amd_share("50")).reason, HasSubstr("too little amd.com/gpucores"));
  rig.remove(first.pod.name);
  EXPECT_EQ(rig.place(amd_share("50")).reason, "");
}

TEST(Amd, OnlyThePlainPluginServesTwoContainers) {
  Rig rig(node_of("AMD", numbered("a", 2)));
  EXPECT_THAT(rig.schedule({.containers = {{amd_share("5"), Kind::Init}, {amd_share("5")}}}).reason,
              HasSubstr("container main: the device plugin for amd.com/gpu serves only one container"));
  const Pairs whole{{"amd.com/gpu", "1"}};
  EXPECT_THAT(rig.schedule({.containers = {{whole}, {whole}}}).reason, HasSubstr("set of containers"));
  rig.add(NodeSpec{.resources = {{"amd.com/gpu", "2"}}, .name = "plain"});
  EXPECT_EQ(rig.schedule({.containers = {{whole}, {whole}}}).pod.node, "plain");
}

TEST(Amd, IsServedOnlyOnceThePhaseIsSet) {
  Rig rig(node_of("AMD", {{"a"}}));
  const PodSpec pod = rig.place(amd_share("5")).pod;
  const Pairs emptied{{sample("AMD").to_allocate_key, ";"}};
  EXPECT_FALSE(is_served(rig, "AMD", pod, emptied));
  EXPECT_TRUE(is_served(rig, "AMD", pod, emptied + Pairs{{"hami.io/bind-phase", "success"}}));
  EXPECT_TRUE(is_served(rig, "AMD", pod, {{"hami.io/bind-phase", "failed"}}));
}

TEST(AwsNeuron, WritesCoreMasksAndIds) {
  Rig rig(node_of("AWSNeuron", numbered("", 2)));
  const Pairs core{{"aws.amazon.com/neuroncore", "1"}};
  EXPECT_EQ(rig.place(core)["AWS_NEURON_IDS"], "0");
  // The clock has not moved, and the second stamp is later all the same.
  EXPECT_EQ(rig.place(core).written, hami("AWSNeuron", "n1-AWSNeuron-1,AWSNeuron,0,1:;") +
                                         Pairs({{"AWS_NEURON_IDS", "2"},
                                                {"NEURON_ALLOCATED", "false"},
                                                {"NEURON_ALLOC_TIME", "1787220900000000001"},
                                                {"NEURON_RESOURCE_TYPE", "aws.amazon.com/neuroncore"},
                                                {"aws.amazon.com/predicate-node", "n1"}}));
  EXPECT_EQ(rig.place(core)[sample("AWSNeuron").allocated_key], "n1-AWSNeuron-0,AWSNeuron,0,2:;");
  EXPECT_EQ(written("AWSNeuron", numbered("", 2), {{"aws.amazon.com/neuroncore", "4"}})["AWS_NEURON_IDS"],
            vector_text("neuron-core-ids"));
}

TEST(AwsNeuron, TakesRunsOnInferentiaAndAlignedBlocksElsewhere) {
  const auto place = [](const char* instance_type, const char* count) {
    NodeSpec node = node_of("AWSNeuron", numbered("", 8));
    node.labels["node.kubernetes.io/instance-type"] = instance_type;
    Rig rig(node);
    settle_in(rig, "AWSNeuron", "n1-AWSNeuron-1,AWSNeuron,0,1:");
    return rig.place({{"aws.amazon.com/neuron", count}});
  };
  EXPECT_EQ(place("inf2.48xlarge", "4")["AWS_NEURON_IDS"], "2,3,4,5");
  EXPECT_EQ(place("trn1.32xlarge", "4")["AWS_NEURON_IDS"], "4,5,6,7");
  EXPECT_THAT(place("trn1.32xlarge", "2").reason, HasSubstr("sets of that size"));
}

TEST(Enflame, PicksAProfileAndNamesItsCard) {
  Rig rig(
      {{{"enflame.com/drs-gcu", "12"}}, {{"enflame.com/gcu-drs-capacity", vector_text("reg-enflame-drs")}}});
  EXPECT_EQ(rig.place({{"enflame.com/gcu-memory", "16"}}).written,
            hami("Enflame", "n1-enflame-drs-0,Enflame,20480,50:;") +
                Pairs({{"assigned-containers", vector_text("enflame-containers")},
                       {"enflame.com/gcu-assigned", "false"},
                       {"enflame.com/gcu-assigned-time", nanoseconds},
                       {"enflame.com/gcu-assigned-index", "0"},
                       {"enflame.com/gcu-assigned-id", "0"},
                       {"enflame.com/gcu-assigned-minor", "2"},
                       {"enflame.com/gcu-request-size", "3"}}));
  EXPECT_THAT(rig.place({{"enflame.com/drs-gcu", "2"}}).reason, HasSubstr("profile of that size"));
  for (int free = 9; free > 0; --free)
    EXPECT_EQ(rig.place({{"enflame.com/drs-gcu", "1"}}).reason, "") << free;
  EXPECT_NE(rig.place({{"enflame.com/gcu-core", "1"}}).reason, "");
}

TEST(Enflame, ReadsMemoryAboveTwiceTheLargestProfileAsMiB) {
  const auto granted = [](const char* memory) {
    return Rig(node_of("Enflame", {{}}))
        .place({{"enflame.com/gcu-memory", memory}})[sample("Enflame").allocated_key];
  };
  EXPECT_EQ(granted("40"), "n1-enflame-drs-0,Enflame,40960,100:;");
  EXPECT_THAT(granted("80"), HasSubstr("large enough"));
  EXPECT_EQ(granted("6144"), "n1-enflame-drs-0,Enflame,6144,17:;");
  EXPECT_EQ(granted("6145"), "n1-enflame-drs-0,Enflame,20480,50:;");
}

TEST(Enflame, APodHasOneCardAndTakesTurns) {
  const Pairs half{{"enflame.com/drs-gcu", "3"}};
  Rig rig(node_of("Enflame", numbered("", 2)));
  EXPECT_EQ(rig.chip("Enflame").protocol, host::BindProtocol::InTurn);
  EXPECT_NE(rig.schedule({.containers = {{half}, {half}, {half}}}).reason, "");
  EXPECT_THAT(rig.schedule({.containers = {{half, Kind::Init}, {}}}).reason, HasSubstr("no init container"));

  // HAMi and Scoria 0.1 record two cards for such a pod, and the node cuts both instances from the first.
  rig.add({.containers = {{half}, {half}},
           .annotations = {{sample("Enflame").allocated_key,
                            "n1-enflame-drs-0,Enflame,20480,50:;n1-enflame-drs-1,Enflame,20480,50:;"}},
           .node = "n1"});
  const Outcome whole = rig.place({{"enflame.com/drs-gcu", "6"}});
  EXPECT_THAT(whole.cards, ElementsAre("n1-enflame-drs-1"));
  EXPECT_FALSE(is_served(rig, "Enflame", whole.pod));
  EXPECT_TRUE(is_served(rig, "Enflame", whole.pod, {{"enflame.com/gcu-assigned", "true"}}));
}

TEST(Enflame, GivesWholeCards) {
  EXPECT_EQ(written("GCU", numbered("", 2), {{"enflame.com/gcu", "1"}}),
            hami("GCU", "n1-GCU-0,GCU,100,100:;"));
}

/// A board of eight, with the cards of these digits in use.
void add_board(Rig& rig, const std::string& name, std::string_view busy) {
  rig.add(named(name, node_of("kunlun", numbered("", 8))));
  for (const char card : busy)
    settle_in(rig, "kunlun", concat(name, "-kunlun-", card, ",kunlun,98304,100:"), name);
}

TEST(Kunlun, TakesLinkedSets) {
  EXPECT_EQ(written("kunlun", numbered("", 8), {{"kunlunxin.com/xpu", "2"}}),
            hami("kunlun", vector_text("pod-kunlun")) + Pairs({{"BAIDU_COM_DEVICE_IDX", "0,1"}}));
  const auto indexes = [](std::string_view busy, const char* count) {
    Rig rig;
    add_board(rig, "n1", busy);
    return rig.place({{"kunlunxin.com/xpu", count}})["BAIDU_COM_DEVICE_IDX"];
  };
  EXPECT_EQ(indexes("456", "1"), "7");
  EXPECT_EQ(indexes("014", "1"), "5");
  EXPECT_EQ(indexes("045", "2"), "6,7");
  EXPECT_EQ(indexes("013457", "2"), "2,6");
  EXPECT_EQ(indexes("0", "4"), "4,5,6,7");
  EXPECT_EQ(indexes("2367", "4"), vector_text("kunlun-indexes"));
  EXPECT_EQ(indexes("", "8"), "0,1,2,3,4,5,6,7");
  EXPECT_THAT(indexes("012457", "2"), HasSubstr("no connected set"));
}

TEST(Kunlun, PrefersTheNodeWhoseWingsSuitUnderEitherPolicy) {
  for (const char* policy : {"binpack", "spread"}) {
    Rig rig;
    add_board(rig, "a", "");
    add_board(rig, "b", "0");
    add_board(rig, "c", "012");
    EXPECT_EQ(rig.place({{"kunlunxin.com/xpu", "1"}}, {{"hami.io/node-scheduler-policy", policy}}).pod.node,
              "b");
  }
}

TEST(Kunlun, RoundsAVirtualCardUpAndKeepsSizesApart) {
  Rig rig(node_of("XPU", {{"xpu-a"}}));
  const auto vxpu = [](const char* memory) {
    return Pairs{{"kunlunxin.com/vxpu", "1"}, {"kunlunxin.com/vxpu-memory", memory}};
  };
  EXPECT_EQ(rig.place(vxpu("20000")).written, hami("XPU", "xpu-a,XPU,24576,25:;"));
  EXPECT_THAT(rig.place(vxpu("30000")).reason, HasSubstr("may not join"));
  EXPECT_EQ(rig.place(vxpu("1")).reason, "");
}

TEST(Metax, RanksNodesByTheirOwnTopologyFigures) {
  EXPECT_EQ(written("Metax-GPU", numbered("", 2), {{"metax-tech.com/gpu", "1"}}),
            hami("Metax-GPU", "n1-metax-0,Metax-GPU,65536,100:;"));
  const auto place = [](const char* policy) {
    const auto figures = [](const char* json) {
      return Pairs{{"metax-tech.com/gpu.topology.losses", json},
                   {"metax-tech.com/gpu.topology.scores", json}};
    };
    const NodeSpec node = node_of("Metax-GPU", numbered("", 4));
    Rig rig(named("a", node));
    rig.add(named("high", node, figures(R"({"1":0,"2":110})")));
    rig.add(named("low", node, figures(R"({"1":500,"2":50})")));
    return rig.place({{"metax-tech.com/gpu", "2"}}, {{"hami.io/node-scheduler-policy", policy}}).pod.node;
  };
  EXPECT_EQ(place("binpack"), "low");
  EXPECT_EQ(place("spread"), "high");
}

constexpr const char* qos_key = "metax-tech.com/sgpu-qos-policy";

Pairs sgpu(const char* memory, const char* cores) {
  return {{"metax-tech.com/sgpu", "1"}, {"metax-tech.com/vmemory", memory}, {"metax-tech.com/vcore", cores}};
}

TEST(MetaxSgpu, WritesOneArrayForEachContainer) {
  EXPECT_EQ(
      written("Metax-SGPU", {{"mx-a"}}, sgpu("8", "40")),
      hami("Metax-SGPU", "mx-a,Metax-SGPU,8192,40:;") +
          Pairs({{"metax-tech.com/gpu-devices-allocated", R"([[{"uuid":"mx-a","compute":40,"vRam":8192}]])"},
                 {"metax-tech.com/predicate-time", nanoseconds},
                 {qos_key, "best-effort"}}));
  Rig rig(node_of("Metax-SGPU", {{"mx-a"}, {"mx-b"}}));
  EXPECT_EQ(rig.schedule({.containers = {{},
                                         {sgpu("8Gi", "40")},
                                         {sgpu("4096Mi", "0")}}})["metax-tech.com/gpu-devices-allocated"],
            vector_text("metax-allocated"));
}

TEST(MetaxSgpu, TenantsShareOneQualityOfService) {
  Rig rig(node_of("Metax-SGPU", {{"mx", true, R"(,"qosPolicy":"burst-share")"}}));
  EXPECT_EQ(rig.place(sgpu("1", "10"), {{qos_key, "fixed-share"}}).reason, "");
  EXPECT_THAT(rig.place(sgpu("1", "10"), {{qos_key, "burst-share"}}).reason, HasSubstr("may not join"));
  EXPECT_EQ(rig.place(sgpu("1", "10"), {{qos_key, "fixed-share"}}).reason, "");

  Rig reported(node_of("Metax-SGPU", {{"mx", true, R"(,"qosPolicy":"burst-share")"}}));
  settle_in(reported, "Metax-SGPU", "mx,Metax-SGPU,1024,10:");
  EXPECT_THAT(reported.place(sgpu("1", "10")).reason, HasSubstr("may not join"));
}

TEST(MetaxSgpu, ClassesDecideWhoMayJoinWhom) {
  Rig rig(node_of("Metax-SGPU", numbered("m", 3)));
  const auto place = [&rig](const char* app_class) {
    return rig.place(sgpu("1", "10"), {{"metax-tech.com/sgpu-app-class", app_class},
                                       {"hami.io/gpu-scheduler-policy", "binpack"}});
  };
  EXPECT_THAT(place("").cards, ElementsAre("m0"));
  EXPECT_THAT(place("offline").cards, ElementsAre("m1"));
  EXPECT_EQ(place("online")[sample("Metax-SGPU").allocated_key], "m2,Metax-SGPU,1024,0:;");
  EXPECT_THAT(place("online").cards, ElementsAre("m2"));
  EXPECT_THAT(place("offline").cards, ElementsAre("m1"));
  EXPECT_THAT(place("").cards, ElementsAre("m0"));
}

TEST(MetaxSgpu, WholeCardsComeFromTheSmallestZoneThatSuffices) {
  const auto in_zones = [](std::string_view zones) {
    Cards cards = numbered("m", static_cast<int>(zones.size()));
    for (size_t i = 0; i < cards.size(); ++i) cards[i].more = concat(R"(,"linkZone":)", zones[i]);
    return node_of("Metax-SGPU", cards);
  };
  const Pairs two{{"metax-tech.com/sgpu", "2"}};
  EXPECT_THAT(Rig(in_zones("00122233")).place(two).cards, ElementsAre("m6", "m7"));
  EXPECT_THAT(Rig(in_zones("0012")).place(two).cards, ElementsAre("m2", "m3"));
  Rig rig(named("a", in_zones("12")), backend("metax", "topology_aware = true"));
  rig.add(named("b", in_zones("111")));
  rig.add(named("c", in_zones("11")));
  EXPECT_EQ(rig.place(two).pod.node, "c");
  EXPECT_EQ(rig.place(two).pod.node, "b");
}

TEST(Mthreads, KeepsAPodOnOneCard) {
  const Pairs limits{
      {"mthreads.com/vgpu", "1"}, {"mthreads.com/sgpu-memory", "32"}, {"mthreads.com/sgpu-core", "8"}};
  const Cards two = numbered("", 2);
  EXPECT_EQ(written("Mthreads", two, limits, {{"mthreads.ai/use-gpuuuid", "n1-mthreads-1"}}),
            hami("Mthreads", "n1-mthreads-1,Mthreads,16384,8:;") +
                Pairs({{"mthreads.com/gpu-index", "1"},
                       {"mthreads.com/predicate-time", nanoseconds},
                       {"mthreads.com/predicate-node", "n1"}}));
  EXPECT_THAT(Rig(node_of("Mthreads", two)).schedule({.containers = {{limits}, {limits}}}).cards,
              ElementsAre("n1-mthreads-0", "n1-mthreads-0"));
  Pairs whole = written("Mthreads", two, sample("Mthreads").requests.back());
  EXPECT_EQ(whole[sample("Mthreads").allocated_key],
            "n1-mthreads-0,Mthreads,49152,16:n1-mthreads-1,Mthreads,49152,16:;");
  EXPECT_EQ(whole["mthreads.com/request-gpu-num"], "2");
}

TEST(Mthreads, TakesACardsSizeFromTheNode) {
  const auto place = [](const char* on_node, const char* count, const char* memory, const char* cores) {
    return Rig(NodeSpec{{{"mthreads.com/sgpu-core", "32"}, {"mthreads.com/sgpu-memory", on_node}}})
        .place({{"mthreads.com/vgpu", count},
                {"mthreads.com/sgpu-memory", memory},
                {"mthreads.com/sgpu-core", cores}})[sample("Mthreads").allocated_key];
  };
  EXPECT_EQ(place("320", "1", "160", "16"), "n1-mthreads-0,Mthreads,81920,16:;");
  EXPECT_EQ(place("320", "2", "320", "32"),
            "n1-mthreads-0,Mthreads,81920,16:n1-mthreads-1,Mthreads,81920,16:;");
  EXPECT_THAT(place("320", "1", "144", "4"), HasSubstr("profile of that size"));
  EXPECT_THAT(place("192", "1", "128", "4"), HasSubstr("large enough"));
}

TEST(Biren, HoldsItsCardsWhicheverListThePluginIsEmptying) {
  const Pairs one{{"birentech.com/gpu", "1"}};
  const NodeSpec node = node_of("Biren", numbered("b", 3));
  const PodSpec pair = Rig(node).schedule({.containers = {{one}, {one}}}).pod;
  for (const std::string& key : {sample("Biren").allocated_key, sample("Biren").to_allocate_key}) {
    for (const std::string left : {";b1,Biren,0,0:;", ";"}) {
      Rig restarted(node);
      EXPECT_EQ(is_served(restarted, "Biren", pair, {{key, left}}), left == ";") << key;
      PodSpec next = asking(one);
      next.name = "next";
      EXPECT_THAT(restarted.schedule(next).cards, ElementsAre("b2")) << key << left;
    }
  }
}

TEST(Biren, WritesNoAmounts) {
  EXPECT_EQ(written("Biren", {{"br-a"}}, {{"birentech.com/gpu", "1"}}), hami("Biren", "br-a,Biren,0,0:;"));
}

TEST(Vastai, KeepsDiesOnOneCard) {
  const auto die = [](const char* id, const char* card) {
    return CardSample{id, true, concat(R"(,"custominfo":{"DeviceStrategy":"die","AIC":")", card, "\"}")};
  };
  const Cards dies{die("va-2", "B"), die("va-0", "A"), die("va-1", "A")};
  EXPECT_EQ(written("Vastai", dies, {{"vastaitech.com/va", "2"}}),
            hami("Vastai", "va-0,Vastai,0,0:va-1,Vastai,0,0:;"));
  Rig rig(node_of("Vastai", {dies[1], dies[2], dies[0]}));
  settle_in(rig, "Vastai", "va-0,Vastai,0,0:");
  EXPECT_THAT(rig.place({{"vastaitech.com/va", "1"}}, {{"hami.io/gpu-scheduler-policy", "mutex"}}).cards,
              ElementsAre("va-2"));
}

constexpr const char* vgpu_key = "volcano.sh/vgpu-ids-new";

Pairs vgpu(const char* memory) {
  return {{"volcano.sh/vgpu-number", "1"}, {"volcano.sh/vgpu-memory", memory}};
}

TEST(VolcanoVgpu, WritesItsOwnKeys) {
  EXPECT_EQ(written("vGPU", {{"GPU-v"}}, vgpu("3000") + Pairs{{"volcano.sh/vgpu-cores", "20"}}),
            Pairs({{vgpu_key, "GPU-v,NVIDIA,3000,20:"},
                   {"volcano.sh/devices-to-allocate", "GPU-v,NVIDIA,3000,20:"},
                   {"volcano.sh/vgpu-node", "n1"},
                   {"volcano.sh/vgpu-time", seconds},
                   {"volcano.sh/bind-time", seconds},
                   {"volcano.sh/bind-phase", "allocating"}}));
  EXPECT_EQ(
      written("vGPU", {{"v"}}, vgpu("3000") + Pairs{{"volcano.sh/vgpu-memory-percentage", "50"}})[vgpu_key],
      "v,NVIDIA,20480,0:");
}

TEST(VolcanoVgpu, HasSlotsForAppContainersOnly) {
  Rig rig(node_of("vGPU", {{"v"}}));
  // On purpose: Volcano leaves out the empty slot, which the node plugin then takes for the wrong
  // container's.
  EXPECT_EQ(rig.schedule({.containers = {{{}, Kind::Init}, {}, {vgpu("5")}}})[vgpu_key], ";v,NVIDIA,5,0:");
  EXPECT_THAT(rig.schedule({.containers = {{vgpu("5"), Kind::Init}, {}}}).reason,
              HasSubstr("init container"));
  EXPECT_THAT(rig.schedule({.containers = {{vgpu("5")}, {vgpu("5")}}}).reason,
              HasSubstr("only one container"));
}

TEST(VolcanoVgpu, CountsMemoryInItsUnitEverywhere) {
  Rig rig({{{"volcano.sh/vgpu-number", "10"}},
           {{"volcano.sh/node-vgpu-register", "v,10,40,NVIDIA,true,hami-core:"}}},
          backend("volcano-vgpu", "memory_factor = 1024"));
  PodSpec resident = asking(vgpu("30"), {{vgpu_key, "v,NVIDIA,30,0:;"}});
  resident.node = "n1";
  rig.add(resident);
  const Outcome third =
      rig.place({{"volcano.sh/vgpu-number", "1"}, {"volcano.sh/vgpu-memory-percentage", "23"}});
  EXPECT_EQ(third[vgpu_key], "v,NVIDIA,9,0:");
  EXPECT_EQ(rig.charge(third.pod.name, "volcano.sh/vgpu-memory"), 9);
  EXPECT_NE(rig.place(vgpu("2")).reason, "");
}

TEST(VolcanoVgpu, AMigCardStaysWithItsGroupAndOffersAllItsSizes) {
  Rig rig(node_of("vGPU-MIG", {{"GPU-v"}}));
  const Outcome first = rig.place(vgpu("8000"));
  EXPECT_EQ(first[vgpu_key], "GPU-v[group2-0],NVIDIA,8000,0:");
  EXPECT_EQ(rig.charge(first.pod.name, "volcano.sh/vgpu-memory"), 10240);
  EXPECT_EQ(rig.place(vgpu("100"))[vgpu_key], "GPU-v[group2-3],NVIDIA,100,0:");
  EXPECT_EQ(rig.place(vgpu("100"))[vgpu_key], "GPU-v[group2-1],NVIDIA,100,0:");
  EXPECT_NE(rig.place(vgpu("11000")).reason, "");
  EXPECT_THAT(rig.place(vgpu("100"), {{"volcano.sh/vgpu-mode", "hami-core"}}).reason,
              HasSubstr("annotations select"));
}

TEST(VolcanoVgpu, KeepsAGroupOrARulesPodsOnDifferentCards) {
  Rig rig(node_of("vGPU", numbered("v", 2)),
          backend("volcano-vgpu", R"(device_policy = "binpack", exclusive_rules = [{ team = "a" }])"));
  rig.add_object(R"({"apiVersion":"scheduling.volcano.sh/v1beta1","kind":"PodGroup",)"
                 R"("metadata":{"name":"g","namespace":"default"},"spec":{"minMember":1}})");
  const PodSpec member = asking(
      vgpu("1"), {{"scheduling.k8s.io/group-name", "g"}, {"volcano.sh/vgpu-podgroup-policy", "spread"}});
  PodSpec labelled = asking(vgpu("1"));
  labelled.labels = {{"team", "a"}};
  for (const PodSpec& pod : {member, labelled}) {
    const std::string first = rig.schedule(pod).cards.at(0);
    EXPECT_NE(rig.schedule(pod).cards.at(0), first);
    EXPECT_THAT(rig.schedule(pod).reason, HasSubstr("may not join"));
  }
  EXPECT_EQ(rig.place(vgpu("1")).reason, "");
}

TEST(VolcanoGpushare, GivesAPodMemoryOnOneCardOrIdleCards) {
  EXPECT_EQ(written("gpu-share", numbered("", 2), {{"volcano.sh/gpu-memory", "4000"}}),
            Pairs({{"volcano.sh/gpu-index", "0"}, {"volcano.sh/predicate-time", nanoseconds}}));
  Rig rig(node_of("gpu-share", {{"0"}, {"1", false}, {"2"}}));
  const Pairs memory{{"volcano.sh/gpu-memory", "9000"}};
  const Pairs number{{"volcano.sh/gpu-number", "1"}};
  EXPECT_THAT(rig.schedule({.containers = {{memory}, {memory}}}).reason, HasSubstr("only one container"));
  EXPECT_THAT(rig.schedule({.containers = {{number, Kind::Init}, {}}}).reason,
              HasSubstr("no init container"));
  EXPECT_THAT(rig.place({{"volcano.sh/gpu-memory", "18000"}}).reason, HasSubstr("gpu-memory 18000"));
  EXPECT_THAT(rig.place(memory + number).reason, HasSubstr("both"));
  const Outcome two = rig.place({{"volcano.sh/gpu-number", "2"}});
  EXPECT_EQ(two["volcano.sh/gpu-index"], vector_text("gpushare-indexes"));
  EXPECT_NE(rig.place(memory).reason, "");
  EXPECT_FALSE(is_served(rig, "gpu-share", two.pod));
  EXPECT_TRUE(is_served(rig, "gpu-share", two.pod, {{"volcano.sh/gpu-assigned", "true"}}));
}

TEST(VolcanoGpushare, AddsUpTheContainersOfAPodThatIsAlreadyBound) {
  Rig rig(node_of("gpu-share", numbered("", 1)));
  const Pairs memory{{"volcano.sh/gpu-memory", "7000"}};
  rig.add({.containers = {{memory}, {memory}},
           .annotations = {{"volcano.sh/gpu-index", "0"}},
           .name = "pair",
           .node = "n1"});
  EXPECT_EQ(rig.charge("pair", "volcano.sh/gpu-memory"), 14000);
}

TEST(VolcanoGpushare, OneBadIndexVoidsTheRecord) {
  Rig rig(node_of("gpu-share", numbered("", 2)));
  PodSpec pod =
      asking({{"volcano.sh/gpu-number", "2"}}, {{"volcano.sh/gpu-index", vector_text("gpushare-bad-index")}});
  pod.node = "n1";
  host::Proposal grants;
  EXPECT_THAT(rig.hook("gpu-share").decode(rig.add(pod), rig.inventory("gpu-share"), grants).message,
              HasSubstr("\"x\""));
}

}  // namespace
}  // namespace scoria::device_test

// What all backends share, tried mostly on NVIDIA's.
#include "base/input_error.hpp"
#include "devices/samples.hpp"

namespace scoria::device_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* list_key = "hami.io/vgpu-devices-allocated";
constexpr const char* queue_key = "hami.io/vgpu-devices-to-allocate";

Pairs gpus(int count, int memory = 0, int cores = 0) {
  Pairs limits{{"nvidia.com/gpu", std::to_string(count)}};
  if (memory > 0) limits["nvidia.com/gpumem"] = std::to_string(memory);
  if (cores > 0) limits["nvidia.com/gpucores"] = std::to_string(cores);
  return limits;
}

Pairs on(const std::string& ids) {
  return {{"nvidia.com/use-gpuuuid", ids}};
}

NodeSpec gpu_node(int cards, const std::string& name = "n1") {
  NodeSpec node = node_of("NVIDIA", numbered("g", cards));
  node.name = name;
  return node;
}

NodeSpec plain_node(const std::string& name) {
  return {.resources = {{"nvidia.com/gpu", "4"}}, .name = name};
}

PodSpec resident(std::vector<ContainerSpec> containers, const std::string& list) {
  return {.containers = std::move(containers),
          .annotations = {{list_key, list}},
          .name = "resident",
          .node = "n1"};
}

TEST(Requests, ABadOneWaitsWithAReasonThatNamesTheValue) {
  const auto reason = [](std::string_view chip, const Pairs& limits, const Pairs& annotations = {}) {
    return Rig(node_of(chip, numbered("g", 4))).place(limits, annotations).reason;
  };
  EXPECT_THAT(reason("NVIDIA", gpus(1) + Pairs{{"nvidia.com/gpumem", "16Gi"}}),
              HasSubstr("container main: nvidia.com/gpumem 16Gi is more than any card has"));
  EXPECT_THAT(reason("NVIDIA", gpus(1) + Pairs{{"nvidia.com/gpumem", "1Gi"}}),
              HasSubstr("nvidia.com/gpumem 1Gi"));
  EXPECT_THAT(reason("NVIDIA", gpus(1) + Pairs{{"nvidia.com/gpumem-percentage", "150"}}),
              HasSubstr("container main: nvidia.com/gpumem-percentage 150 must be from 0 to 100"));
  EXPECT_THAT(reason("NVIDIA", gpus(1) + Pairs{{"nvidia.com/gpumem", "50k"}}),
              HasSubstr("no card large enough for nvidia.com/gpumem 50000"));
  EXPECT_THAT(reason("NVIDIA", {{"nvidia.com/gpumem", "4096"}}),
              HasSubstr("nvidia.com/gpumem 4096 needs a limit for nvidia.com/gpu"));
  EXPECT_THAT(reason("NVIDIA", gpus(5, 1)), HasSubstr("too few suitable nvidia.com/gpu cards"));
  EXPECT_THAT(reason("NVIDIA", gpus(1), {{"nvidia.com/numa-bind", "yes"}}), HasSubstr("numa-bind \"yes\""));
  EXPECT_THAT(
      reason("Ascend310P", {{"huawei.com/Ascend310P", "1"}, {"huawei.com/Ascend310P-memory", "24577"}}),
      HasSubstr("Ascend310P-memory 24577 is more than the 24576 MiB"));
  EXPECT_THAT(
      reason("Ascend910B3", {{"huawei.com/Ascend910B3", "2"}, {"huawei.com/Ascend910B3-memory", "16384"}}),
      HasSubstr("Ascend910B3-memory 16384 is part of a card"));
  EXPECT_THAT(reason("Ascend910B3", {{"huawei.com/Ascend910B3", "1"}, {"huawei.com/Ascend910B3-core", "40"}}),
              HasSubstr("Ascend910B3-core 40 needs the annotation"));
  EXPECT_THAT(reason("AMD", {{"amd.com/gpu", "1"}, {"amd.com/gpucores", "0"}}),
              HasSubstr("gpucores 0 must be from 1"));
  EXPECT_THAT(reason("AWSNeuron", {{"aws.amazon.com/neuroncore", "3"}}),
              HasSubstr("neuroncore 3 must be 1 or even"));
  EXPECT_THAT(reason("kunlun", {{"kunlunxin.com/xpu", "3"}}), HasSubstr("xpu 3 must be 1, 2, 4 or 8"));
  EXPECT_THAT(reason("XPU", {{"kunlunxin.com/vxpu", "1"}, {"kunlunxin.com/vxpu-memory", "99999"}}),
              HasSubstr("99999"));
  EXPECT_THAT(reason("Mthreads", {{"mthreads.com/vgpu", "1"}, {"mthreads.com/sgpu-memory", "5"}}),
              HasSubstr("sgpu-memory 5 must be 2, 4"));
  EXPECT_THAT(reason("Mthreads", {{"mthreads.com/vgpu", "2"}}), HasSubstr("mthreads.com/sgpu-memory 192"));
  EXPECT_THAT(reason("Enflame", {{"enflame.com/gcu-memory", "40961"}}), HasSubstr("gcu-memory 40961"));
  EXPECT_THAT(
      reason("Metax-SGPU", {{"metax-tech.com/sgpu", "1"}}, {{"metax-tech.com/sgpu-qos-policy", "gold"}}),
      HasSubstr("\"gold\""));
  EXPECT_THAT(reason("vGPU", {{"volcano.sh/vgpu-memory", "3072"}}),
              HasSubstr("needs a limit for volcano.sh/vgpu-number"));
}

TEST(Requests, ZeroCardsAreNoRequest) {
  const Outcome outcome = Rig(gpu_node(1)).place(gpus(0));
  EXPECT_EQ(outcome.pod.node, "n1");
  EXPECT_THAT(outcome.written, IsEmpty());
}

TEST(Requests, APercentageIsOfEachCardAndIsChargedAsGranted) {
  Rig rig(node_of("NVIDIA", {{"big"}, {"small", true, R"(,"devmem":16384)"}}));
  const Outcome outcome = rig.place(gpus(2) + Pairs{{"nvidia.com/gpumem-percentage", "25"}});
  EXPECT_EQ(outcome[list_key], "big,NVIDIA,10240,0:small,NVIDIA,4096,0:;");
  EXPECT_EQ(rig.charge(outcome.pod.name, "nvidia.com/gpumem"), 14336);
  EXPECT_EQ(rig.place(gpus(1, 100) + Pairs{{"nvidia.com/gpumem-percentage", "25"}}, on("big"))[list_key],
            "big,NVIDIA,100,0:;");
}

TEST(Requests, AllCoresKeepACardToOnePod) {
  Rig rig(gpu_node(1));
  const Outcome alone = rig.place(gpus(1, 1000, 100));
  EXPECT_THAT(rig.place(gpus(1, 1000)).reason, HasSubstr("exclusive"));
  rig.remove(alone.pod.name);
  EXPECT_EQ(rig.place(gpus(1, 1000)).reason, "");
  EXPECT_THAT(rig.place(gpus(1, 1000, 100)).reason, HasSubstr("exclusive"));
}

TEST(Requests, AnNvidiaCardWhoseCoresAreScaledTakesSeveralPodsOfAHundred) {
  Rig rig(node_of("NVIDIA", {{"g0", true, R"(,"devcore":200)"}}));
  for (int i = 0; i < 2; ++i) EXPECT_THAT(rig.place(gpus(1, 1000, 100)).cards, ElementsAre("g0"));
  EXPECT_THAT(rig.place(gpus(1, 1000)).reason, HasSubstr("too little nvidia.com/gpucores"));
}

TEST(Requests, NoCoresStillNeedSomeToBeLeft) {
  Rig rig(gpu_node(1));
  rig.place(gpus(1, 1000, 50));
  rig.place(gpus(1, 1000, 50));
  EXPECT_THAT(rig.place(gpus(1, 1000)).reason, HasSubstr("too little nvidia.com/gpucores"));
}

TEST(Requests, APodThatNeedsAllOfACardHearsOfFreeCards) {
  Rig rig(gpu_node(2));
  rig.place(gpus(1, 1000));
  for (const Pairs& limits : {gpus(2), gpus(2, 0, 30)})
    EXPECT_EQ(rig.place(limits).reason,
              "0 of 1 nodes fit: 1 with too few free nvidia.com/gpu cards; the best node has 1 of 2 cards "
              "free, and 1 is free in all");
  EXPECT_THAT(rig.place(gpus(2, 40000)).reason, HasSubstr("too little nvidia.com/gpumem"));
}

TEST(Containers, EveryOneHasASlot) {
  const Outcome outcome = Rig(node_of("NVIDIA", {{gpu_a}, {gpu_b}}))
                              .schedule({.containers = {{{}, Kind::Init}, {gpus(2, 4000, 30)}, {}}});
  EXPECT_EQ(outcome[list_key], vector_text("pod-padded"));
}

TEST(Containers, InitContainersTakeTurnsAndSidecarsAddUp) {
  const auto place = [](Kind first, Kind second) {
    return Rig(gpu_node(1))
        .schedule({.containers = {{gpus(1, 20000), first}, {gpus(1, 30000), second}, {gpus(1, 10000)}}});
  };
  EXPECT_EQ(place(Kind::Init, Kind::Init)[list_key],
            "g0,NVIDIA,20000,0:;g0,NVIDIA,30000,0:;g0,NVIDIA,10000,0:;");
  EXPECT_EQ(place(Kind::Init, Kind::Sidecar).reason, "");
  EXPECT_THAT(place(Kind::Sidecar, Kind::Init).reason, HasSubstr("too little nvidia.com/gpumem"));
  EXPECT_THAT(place(Kind::Init, Kind::Main).cards, ElementsAre("g0", "g0", "g0"));
  EXPECT_NE(place(Kind::Main, Kind::Main).reason, "");
}

TEST(Containers, TheFirstLeavesTheOnlyLargeCardToTheSecond) {
  Rig rig(gpu_node(2));
  rig.place(gpus(1, 30000), on("g1"));
  EXPECT_THAT(rig.schedule({.containers = {{gpus(1, 10000)}, {gpus(1, 40000)}}}).cards,
              ElementsAre("g1", "g0"));
}

TEST(Containers, AListWithoutPaddingIsMatchedToThoseThatAsk) {
  Rig rig(gpu_node(1));
  PodSpec pod = resident({{{}, Kind::Init}, {gpus(1, 4000)}}, "g0,NVIDIA,4000,0:;");
  pod.status =
      R"({"phase":"Running","initContainerStatuses":[{"name":"c0","state":{"terminated":{"exitCode":0}}}]})";
  EXPECT_EQ(rig.add(pod).allocation.grants.at(0).part.container, 1);
  EXPECT_EQ(rig.inventory("NVIDIA").cards()[0].used_memory, 4000);
}

TEST(Containers, TwoVendorsInOnePodEachGetTheirOwnList) {
  const NodeSpec npus = node_of("Ascend910B3", {{"npu"}});
  const NodeSpec both{gpu_node(1).resources + npus.resources, gpu_node(1).annotations + npus.annotations};
  Rig rig(gpu_node(1, "gpus-only"));
  rig.add(both);
  const Outcome outcome =
      rig.schedule({.containers = {{gpus(1, 4000)}, {{{"huawei.com/Ascend910B3", "1"}}}}});
  EXPECT_EQ(outcome.pod.node, "n1");
  EXPECT_EQ(outcome[list_key], "g0,NVIDIA,4000,0:;;");
  EXPECT_EQ(outcome["hami.io/Ascend910B3-devices-allocated"], ";npu,Ascend910B3,65536,0:;");
  EXPECT_TRUE(outcome.needs_quiet_node);
}

TEST(Nodes, APlainOneTakesWholeCardsOnlyAndNoAnnotations) {
  Rig rig(plain_node("plain"));
  const Outcome whole = rig.place(gpus(3));
  EXPECT_EQ(whole.pod.node, "plain");
  EXPECT_THAT(whole.written, IsEmpty());
  EXPECT_NE(rig.place(gpus(2)).reason, "");
  EXPECT_NE(rig.place(gpus(1, 4000)).reason, "");
  EXPECT_NE(rig.place(gpus(1), {{"nvidia.com/use-gputype", "A100"}}).reason, "");
  rig.add(gpu_node(1, "sharing"));
  EXPECT_EQ(rig.place(gpus(1, 4000)).pod.node, "sharing");
  EXPECT_EQ(rig.place(gpus(1)).pod.node, "plain");
}

TEST(Nodes, AnUnreadableOneIsNotPlainAndHarmsNoOther) {
  for (const char* text : {"[{", R"([{"id":"a,b","count":1}])", R"([{"id":"a"},{"id":"a"}])", "[7]", ""}) {
    NodeSpec broken = gpu_node(1, "broken");
    broken.annotations["hami.io/node-nvidia-register"] = text;
    Rig rig(broken);
    EXPECT_NE(rig.place(gpus(1)).reason, "") << text;
    rig.add(gpu_node(1));
    EXPECT_EQ(rig.place(gpus(1)).pod.node, "n1") << text;
  }
}

TEST(Nodes, ThePolicyPicksTheFullestOrTheEmptiest) {
  for (const bool plain : {false, true}) {
    Rig rig;
    for (const char* name : {"a", "b"}) rig.add(plain ? plain_node(name) : gpu_node(4, name));
    const std::string first = rig.place(gpus(1)).pod.node;
    EXPECT_EQ(rig.place(gpus(1)).pod.node, first);
    EXPECT_NE(rig.place(gpus(1), {{"hami.io/node-scheduler-policy", "spread"}}).pod.node, first);
  }
}

TEST(Selectors, IdsMatchExactlyAndModelsInPart) {
  Rig rig(node_of("NVIDIA",
                  {{"g1"}, {"g10", true, R"(,"type":"NVIDIA-Tesla T4")"}, {"g2", true, R"(,"mode":"mps")"}}));
  EXPECT_THAT(rig.place(gpus(1, 1), on(" g10 , gone")).cards, ElementsAre("g10"));
  EXPECT_THAT(rig.place(gpus(1, 1), on("g1,g10") + Pairs{{"nvidia.com/nouse-gpuuuid", "g1"}}).cards,
              ElementsAre("g10"));
  EXPECT_THAT(rig.place(gpus(1, 1), {{"nvidia.com/use-gputype", "t4"}}).cards, ElementsAre("g10"));
  EXPECT_THAT(rig.place(gpus(1, 1), {{"nvidia.com/nouse-gputype", "A10"}}).cards, ElementsAre("g10"));
  EXPECT_THAT(rig.place(gpus(1, 1), {{"nvidia.com/vgpu-mode", "mps"}}).cards, ElementsAre("g2"));
  EXPECT_THAT(rig.place(gpus(1, 1), on(" ")).cards, ElementsAre("g1"));
  EXPECT_THAT(rig.place(gpus(1, 1), on("g")).reason, HasSubstr("annotations select"));
}

TEST(Selectors, EveryVendorHonoursItsOwnKeys) {
  const std::vector<std::array<std::string, 3>> keys{
      {"DCU", "hygon.com/use-gpuuuid", "hygon.com/nouse-gpuuuid"},
      {"AMD", "amd.com/use-gpu-uuid", "amd.com/nouse-gpu-uuid"},
      {"Ascend910B4-1", "hami.io/use-Ascend910B4-1-uuid", "hami.io/no-use-Ascend910B4-1-uuid"},
      {"MR-V50", "hami.io/use-MR-V50-uuid", "hami.io/no-use-MR-V50-uuid"},
      {"MLU", "cambricon.com/use-gpuuuid", "cambricon.com/nouse-gpuuuid"},
      {"Enflame", "enflame.com/use-gpuuuid", "enflame.com/nouse-gpuuuid"},
      {"Metax-SGPU", "metax-tech.com/use-gpuuuid", "metax-tech.com/nouse-gpuuuid"},
      {"Mthreads", "mthreads.ai/use-gpuuuid", "mthreads.ai/nouse-gpuuuid"},
      {"Biren", "birentech.com/use-gpuuuid", "birentech.com/nouse-gpuuuid"},
      {"Vastai", "vastaitech.com/use-gpuuuid", "vastaitech.com/nouse-gpuuuid"},
      {"kunlun", "hami.io/use-xpu-uuid", "baidu.com/nouse-gpuuuid"},
      {"XPU", "baidu.com/use-gpuuuid", "hami.io/no-use-xpu-uuid"},
      {"AWSNeuron", "aws.amazon.com/use-neuron-uuid", "aws.amazon.com/nouse-neuron-uuid"},
      {"vGPU", "volcano.sh/vgpu-use-gpuuuid", "volcano.sh/vgpu-nouse-gpuuuid"}};
  for (const auto& [word, use, nouse] : keys) {
    Rig rig(node_of(word, numbered("g", 3)));
    const std::vector<host::CardSpec> cards = rig.inventory(word).specs();
    const Pairs selectors{{use, concat(cards[1].id, ',', cards[2].id)}, {nouse, cards[1].id}};
    EXPECT_THAT(rig.place(sample(word).requests[0], selectors).cards, ElementsAre(cards[2].id)) << word;
  }
}

TEST(Selectors, ACordonHoldsFromTheMomentThatItIsSet) {
  NodeSpec node = gpu_node(2);
  Rig rig(node);
  node.annotations["hami.io/device-cordon"] = "g0, g1";
  rig.add(node);
  EXPECT_THAT(rig.place(gpus(1, 1)).reason, HasSubstr("cordoned"));
  node.annotations["hami.io/device-cordon"] = "g0";
  rig.add(node);
  EXPECT_THAT(rig.place(gpus(1, 1)).cards, ElementsAre("g1"));
}

TEST(Policies, AListSortsByEachKeyInTurn) {
  const auto first_choice = [](const std::string& list) {
    Rig rig(node_of("NVIDIA", {{"g0"}, {"g1"}, {"g2", true, R"(,"numa":1)"}, {"g3", true, R"(,"numa":1)"}}));
    rig.place(gpus(1, 9000), on("g0"));
    rig.place(gpus(1, 1000), on("g2"));
    return rig.place(gpus(1, 1), policy(list)).cards.at(0);
  };
  EXPECT_EQ(first_choice("binpack"), "g0");
  EXPECT_EQ(first_choice("spread"), "g1");
  EXPECT_EQ(first_choice("spread, numa"), "g3");
  EXPECT_EQ(first_choice("numa,binpack"), "g2");
  EXPECT_EQ(first_choice("binpack,mutex"), "g1");
  EXPECT_EQ(first_choice("no-such-policy"), "g1");
}

TEST(Policies, WeightsSayWhatFullMeans) {
  Rig rig(gpu_node(2));
  rig.place(gpus(1, 20000), on("g0"));
  rig.place(gpus(1, 1000, 80), on("g1"));
  const auto place = [&rig](const std::string& weights) {
    return rig.place(gpus(1, 1), policy("binpack") + Pairs{{"hami.io/device-scoring-weights", weights}});
  };
  EXPECT_THAT(place("slot=1,core=1,memory=1").cards, ElementsAre("g1"));
  EXPECT_THAT(place(vector_text("weights-any-order")).cards, ElementsAre("g0"));
  for (const char* id : {"weights-missing", "weights-all-zero", "weights-duplicate"}) {
    EXPECT_THAT(place(vector_text(id)).reason, HasSubstr(vector_text(id)));
  }
}

TEST(Handover, EndsWhenTheListIsUsedUpOrThePodIsPastIt) {
  const auto finished = [](const Pairs& annotations, const std::string& status = "{}") {
    Rig rig(gpu_node(1));
    PodSpec pod = rig.schedule({.containers = {{gpus(1, 1)}, {gpus(1, 1)}}}).pod;
    pod.annotations = pod.annotations + annotations;
    pod.status = status;
    return rig.hook("NVIDIA").handed_over(rig.add(pod));
  };
  EXPECT_FALSE(finished({}));
  // Some node plugins report success after the first container.
  EXPECT_FALSE(finished({{queue_key, ";g0,NVIDIA,1,0:;;"}, {"hami.io/bind-phase", "success"}}));
  EXPECT_TRUE(finished({{queue_key, ";;;;"}}));
  EXPECT_TRUE(finished({{"hami.io/bind-phase", "failed"}}));
  EXPECT_TRUE(finished({}, R"({"phase":"Pending","containerStatuses":[{"name":"main"}]})"));
}

TEST(Arguments, NameResourcesAndSetDefaults) {
  NodeSpec node = gpu_node(2);
  node.resources = {{"acme.com/gpu", "20"}};
  Rig rig(node,
          backend("nvidia", R"(count_resource = "acme.com/gpu", memory_factor = 1024, default_cores = 5, )"
                            R"(default_memory = 2000, device_policy = "binpack")"));
  const Outcome sized = rig.place({{"acme.com/gpu", "1"}, {"nvidia.com/gpumem", "3"}});
  EXPECT_EQ(sized[list_key], "g0,NVIDIA,3072,5:;");
  EXPECT_EQ(rig.charge(sized.pod.name, "nvidia.com/gpumem"), 3);
  EXPECT_EQ(rig.place({{"acme.com/gpu", "1"}, {"nvidia.com/gpucores", "20"}})[list_key],
            "g0,NVIDIA,2000,20:;");
}

TEST(Arguments, AddAChipModel) {
  Rig rig(
      {{{"huawei.com/Ascend999", "2"}}, {{"hami.io/node-register-Ascend999", "x,2,800,8,Ascend999,0,true:"}}},
      backend("ascend", R"(chips = [{ commonWord = "Ascend999", memoryAllocatable = 800, )"
                        R"(templates = [{ name = "half", memory = 400 }] }])"));
  EXPECT_EQ(rig.place({{"huawei.com/Ascend999", "1"},
                       {"huawei.com/Ascend999-memory", "9"}})["huawei.com/Ascend999"],
            R"([{"UUID":"x","temp":"half","memory":400}])");
}

TEST(Arguments, ABadOneNamesItsLineAndValue) {
  const auto fails_with = [](std::string_view name, std::string_view arguments, const std::string& words) {
    EXPECT_THAT([&] { Rig(backend(name, arguments)).cluster(); },
                testing::ThrowsMessage<host::InputError>(AllOf(HasSubstr("test.toml:3"), HasSubstr(words))));
  };
  fails_with("nvidia", R"(device_policy = "pack")", "\"pack\"");
  fails_with("amd", R"(node_policy = "numa")", "\"numa\"");
  fails_with("hygon", R"(count_resource = "cpu")", "\"cpu\"");
  fails_with("nvidia", "default_cores = 101", "101");
  fails_with("iluvatar", R"(chips = [{ comonWord = "X" }])", "\"comonWord\"");
  fails_with("ascend", R"(chips = [{ commonWord = "X" }])", "memoryAllocatable");
  fails_with("volcano-vgpu", "exclusive_rules = [1]", "table of labels");
}

}  // namespace
}  // namespace scoria::device_test

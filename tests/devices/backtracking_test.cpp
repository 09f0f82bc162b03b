// Pods whose containers fit a node's cards, though not in the order of the greedy walk.
#include <random>

#include "devices/samples.hpp"

namespace scoria::device_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int card_mib = 40960;
constexpr uint32_t cut_seeds = 150;

ContainerSpec slice_of(int memory, int cores = 0, int count = 1, Kind kind = Kind::Main) {
  return {{{"nvidia.com/gpu", std::to_string(count)},
           {"nvidia.com/gpumem", std::to_string(memory)},
           {"nvidia.com/gpucores", std::to_string(cores)}},
          kind};
}

Rig rig_of(std::string_view sample, int cards) {
  return Rig(node_of(sample, numbered("g", cards)), backend("nvidia"));
}

/// Cuts containers out of room that is known to be free.
class Cutter {
 public:
  explicit Cutter(uint32_t seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % static_cast<uint32_t>(limit)); }

  /// Leaves nothing of the memory.
  void cut_up(int memory, int cores, int pieces) {
    for (; pieces > 0; --pieces) {
      const int part = pieces == 1 ? memory : memory / 5 + below(memory / 2);
      const int time = cores == 0 ? 0 : cores / 5 + below(cores / 2);
      containers.push_back(slice_of(part, time));
      memory -= part;
      cores -= time;
    }
  }

  PodSpec shuffled() {
    for (int i = static_cast<int>(containers.size()); i > 1; --i)
      std::swap(containers[static_cast<size_t>(i - 1)], containers[static_cast<size_t>(below(i))]);
    return {.containers = containers, .annotations = policy(below(2) == 0 ? "binpack" : "spread")};
  }

  std::vector<ContainerSpec> containers;

 private:
  std::mt19937 random_;
};

TEST(Backtracking, PodsCutOutOfFreeMemoryAndCoresAllStart) {
  for (uint32_t seed = 0; seed < cut_seeds; ++seed) {
    Cutter cutter(seed);
    const int cards = 2 + cutter.below(4);
    Rig rig = rig_of("NVIDIA", cards);
    const int on_two_cards = cutter.below(3) == 0 ? 1000 + cutter.below(9000) : 0;
    if (on_two_cards > 0) cutter.containers.push_back(slice_of(on_two_cards, 0, 2));
    const int cores = cutter.below(2) * 90;
    for (int card = 0; card < cards; ++card) {
      const int taken = cutter.below(2) * cutter.below(20000);
      if (taken > 0) {
        ASSERT_EQ(rig.place(slice_of(taken).limits, {{"nvidia.com/use-gpuuuid", concat("g", card)}}).reason,
                  "");
      }
      cutter.cut_up(card_mib - taken - (card < 2 ? on_two_cards : 0), cores, 1 + cutter.below(3));
    }
    EXPECT_EQ(rig.schedule(cutter.shuffled()).reason, "") << "seed " << seed;
  }
}

TEST(Backtracking, PodsCutOutOfMigCardsAllStart) {
  constexpr int one = 4000;
  constexpr int two = 9000;
  constexpr int three = 20000;
  const std::vector<std::vector<int>> lower = {{three}, {two, two}, {two, one, one}, {one, one, one, one}};
  const std::vector<std::vector<int>> upper = {{three}, {two, one}, {one, one, one}};
  for (uint32_t seed = 0; seed < cut_seeds; ++seed) {
    Cutter cutter(seed);
    const int cards = 1 + cutter.below(3);
    for (int card = 0; card < cards; ++card) {
      for (const auto* half : {&lower, &upper}) {
        for (const int memory : half->at(static_cast<size_t>(cutter.below(static_cast<int>(half->size())))))
          cutter.containers.push_back(slice_of(memory));
      }
    }
    EXPECT_EQ(rig_of("NVIDIA-MIG", cards).schedule(cutter.shuffled()).reason, "") << "seed " << seed;
  }
}

TEST(Backtracking, SidecarsMakeWayForAnInitContainer) {
  const ContainerSpec sidecar = slice_of(12000, 0, 1, Kind::Sidecar);
  const Outcome outcome =
      rig_of("NVIDIA", 2)
          .schedule({.containers = {sidecar, sidecar, slice_of(40000, 0, 1, Kind::Init), slice_of(35000)}});
  EXPECT_THAT(outcome.cards, ElementsAre("g1", "g1", "g0", "g0"));
}

TEST(Backtracking, KeepsAContainerOnOneNumaNode) {
  const auto reason = [](const std::string& third) {
    Rig rig(node_of("NVIDIA", {{"g0"}, {"g1", true, R"(,"numa":1)"}, {"g2", true, third}}),
            backend("nvidia"));
    const Pairs bound{{"nvidia.com/numa-bind", "true"}};
    return rig
        .schedule(
            {.containers = {slice_of(12000), slice_of(12000), slice_of(40000, 0, 2)}, .annotations = bound})
        .reason;
  };
  EXPECT_EQ(reason(R"(,"numa":1)"), "");
  EXPECT_NE(reason(R"(,"numa":2)"), "");
}

TEST(Backtracking, TheReasonTellsAHopelessPodFromASpentBudget) {
  const auto reason = [](int least_memory, int cores, bool with_small_one = false) {
    PodSpec pod;
    if (with_small_one) pod.containers.push_back(slice_of(100, 1));
    for (int i = 0; i < 17; ++i) pod.containers.push_back(slice_of(least_memory + i, cores));
    return rig_of("NVIDIA", 8).schedule(pod).reason;
  };
  // No card holds three of any of these. Sums show that, unless a small container blurs them.
  EXPECT_THAT(reason(14000, 0), HasSubstr("too little nvidia.com/gpumem"));
  EXPECT_THAT(reason(1000, 35), HasSubstr("too little nvidia.com/gpucores"));
  EXPECT_THAT(reason(1000, 35, true), HasSubstr("ran out of budget"));
}

TEST(MigPlacement, TwoSmallInstancesLeaveHalfACardInEitherOrder) {
  for (const auto& [first, second] : {std::pair(4000, 9000), {9000, 4000}, {4000, 4000}, {9000, 9000}}) {
    Rig rig = rig_of("NVIDIA-MIG", 1);
    for (const int memory : {first, second, 20000})
      EXPECT_EQ(rig.place(slice_of(memory).limits).reason, "") << first << ", " << second;
  }
}

}  // namespace
}  // namespace scoria::device_test

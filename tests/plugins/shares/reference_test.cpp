// With history and models, the engine must still decide as the reference engine does, which caches nothing.
#include "base/rng.hpp"
#include "core/engine/manifests.hpp"
#include "support/rounds.hpp"

namespace scoria::host {
namespace {

std::string cluster_of_two_models() {
  std::string yaml = sharing_node_yaml("shared", 2);
  for (const char* name : {"x", "y"})
    yaml += node_yaml(name, "cpu: 64, nvidia.com/gpu: 4", "labels: {nvidia.com/gpu.product: H100}");
  return yaml + queue_yaml("dept", "weight: 2, capability: {model/H100: 6}") +
         queue_yaml("q0", "parent: dept, deserved: {model/H100: 2}") + queue_yaml("q1", "parent: dept") +
         queue_yaml("q2", "deserved: {model/A10: 1}") + queue_yaml("q3", "weight: 3");
}

TEST(HistoryAndModels, GiveTheDecisionsOfTheReferenceEngine) {
  const std::string toml =
      config_with({"capacity", "fairshare"}) + "args = { half_life = '2h', lookahead = '10m' }\n";
  size_t evictions = 0;
  for (uint64_t seed = 0; seed < rounds(8); ++seed) {
    Rng rng(seed);
    TestCluster fast(toml);
    TestCluster slow(toml, TestCluster::Mode::Slow);
    std::vector<std::string> pods;
    std::string yaml = cluster_of_two_models();
    for (int step = 0; step < 120; ++step) {
      const std::string name = concat("ns", rng.below(3), "/p", step);
      const std::string queue = in_queue(concat("q", rng.below(4)));
      yaml += pod_yaml(pods.emplace_back(name), concat("nvidia.com/gpu: ", 1 + rng.below(2)), queue);
      const Effect expected(slow, yaml);
      const Effect effect(fast, std::exchange(yaml, ""));
      ASSERT_EQ(effect.bound, expected.bound) << "seed " << seed << ", step " << step;
      ASSERT_EQ(effect.evicted, expected.evicted) << "seed " << seed << ", step " << step;
      evictions += effect.evicted.size();
      ASSERT_LE(std::stod(fast.amount(fast.queue("dept").allocated.sums(), "model/H100")), 6);

      std::erase_if(pods, [&](const std::string& pod) { return !fast.has_pod(pod); });
      const auto pause = static_cast<Millis>(rng.below(1'200'000));
      const std::string leaving = pods.size() > 16 ? pods[rng.below(pods.size())] : "";
      for (TestCluster* cluster : {&fast, &slow}) {
        cluster->advance(pause);
        if (!leaving.empty()) cluster->remove_pod(leaving);
      }
    }
  }
  EXPECT_GT(evictions, 0);
}

}  // namespace
}  // namespace scoria::host

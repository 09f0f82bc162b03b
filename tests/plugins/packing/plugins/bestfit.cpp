// The BestFit policy of the FGD paper's simulator. Its published results check `scoria replay` itself.
#include <cmath>

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

/// In whole per cent, as there.
class LeastLeft : public NodeScore {
 public:
  LeastLeft(Host host, int64_t cpu, int64_t gpu_milli) : host_(host), cpu_(cpu), gpu_milli_(gpu_milli) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    const Cluster& cluster = host_.cluster();
    for (size_t i = 0; i < nodes.size(); ++i) {
      const int64_t cpu =
          cluster.allocatable[SCORIA_CPU][nodes[i]] - cluster.used[SCORIA_CPU][nodes[i]] - cpu_;
      int64_t gpu_milli = -gpu_milli_;
      for (const scoria_inventory* inventory : inventories_of(host_.node(nodes[i]))) {
        for (const scoria_card& card : std::span(inventory->cards, inventory->card_count))
          gpu_milli += card.memory - card.used_memory;
      }
      const double left = static_cast<double>(cpu) / 256'000 + static_cast<double>(gpu_milli) / 16'000;
      scores[i] = to_score(std::floor(100 * (1 - left)) / 100);
    }
  }

 private:
  Host host_;
  int64_t cpu_;
  int64_t gpu_milli_;
};

class BestFit : public Scorer {
 public:
  static Description describe() { return {.id = "test.bestfit", .summary = "The node with the least left"}; }
  BestFit(Host host, Value /*arguments*/) : host_(host) {}

  bool sign_score(const Pod& /*pod*/, Signature /*signature*/) override { return true; }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    const Amounts request(pod.request);
    return std::make_unique<LeastLeft>(host_, request[SCORIA_CPU].units(),
                                       (request[memory_] * request[count_].units()).units());
  }

 private:
  Host host_;
  Resource count_ = host_.resource("nvidia.com/gpu");
  Resource memory_ = host_.resource("nvidia.com/gpumem");
};

}  // namespace

SCORIA_EXPORT(BestFit)

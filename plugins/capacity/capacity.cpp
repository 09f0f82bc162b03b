#include "scoria/kit/queue_quota.hpp"

namespace {

using namespace scoria;

class Capacity : public QueueQuota {
 public:
  static Description describe() {
    return {.id = "capacity",
            .summary = "Queue limits and guarantees, with shares from spec.deserved",
            .implements = {SCORIA_QUEUE_CAPABILITY, SCORIA_QUEUE_GUARANTEE, SCORIA_QUEUE_DESERVED,
                           SCORIA_QUEUE_WEIGHT, SCORIA_QUEUE_PRIORITY}};
  }

  Capacity(Host services, Value /*arguments*/) : QueueQuota(services) {}

 private:
  bool follows_demand() const override { return false; }

  void work_out(std::vector<Resources>& shares) override {
    const std::span<const Queue* const> queues = host().queues();
    for (size_t i = queues.size(); i-- > 0;) {
      const Queue& queue = *queues[i];
      Resources& share = shares[i];
      // A parent that names no share deserves what its children do together.
      if (Amounts(queue.deserved).empty()) {
        for (const Queue* child : children_of(queue)) share.add(shares[child->index]);
      }
      for (const auto [resource, deserved] : Amounts(queue.deserved)) {
        share.set(resource, std::min(deserved, lowest_capability(queue, resource)));
      }
      share.raise_to(queue.guarantee);
    }
  }

  static Quantity lowest_capability(const Queue& queue, Resource resource) {
    const Quantity own = Amounts(queue.capability).find(resource).value_or(Quantity::unlimited());
    return queue.parent == nullptr ? own : std::min(own, lowest_capability(*queue.parent, resource));
  }
};

}  // namespace

SCORIA_EXPORT(Capacity)

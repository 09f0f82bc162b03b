#include "apportion.hpp"
#include "scoria/kit/queue_quota.hpp"

namespace {

using namespace scoria;

class Proportion : public QueueQuota {
 public:
  static Description describe() {
    return {.id = "proportion",
            .summary = "Queue limits and guarantees, with shares by weight among the queues that have demand",
            .implements = {SCORIA_QUEUE_CAPABILITY, SCORIA_QUEUE_GUARANTEE, SCORIA_QUEUE_WEIGHT,
                           SCORIA_QUEUE_PRIORITY}};
  }

  Proportion(Host services, Value /*arguments*/) : QueueQuota(services) {}

 private:
  bool follows_demand() const override { return true; }

  void work_out(std::vector<Resources>& shares) override {
    for (const auto [resource, total] : host().total()) {
      if (resource == SCORIA_PODS) continue;
      gather_claims(resource);
      const Queue& root = *host().queues().front();
      shares[root.index].set(resource, std::min(total, capability_of(root, resource)));
      for (const Queue* parent : host().queues()) hand_down(*parent, resource, shares);
    }
  }

  static Quantity capability_of(const Queue& queue, Resource resource) {
    return Amounts(queue.capability).find(resource).value_or(Quantity::unlimited());
  }

  /// From the leaves up, since a parent has use only for what its children may take.
  void gather_claims(Resource resource) {
    const std::span<const Queue* const> queues = host().queues();
    claims_.assign(queues.size(), {});
    for (size_t i = queues.size(); i-- > 1;) {
      const Queue& queue = *queues[i];
      Claimant& claim = claims_[i];
      const Quantity wanted = queue.child_count == 0 ? Amounts(queue.demand)[resource] : claim.ceiling;
      claim.weight = std::max(queue.weight, 1);
      claim.floor = std::max(claim.floor, Amounts(queue.guarantee)[resource]);
      claim.ceiling = std::max(claim.floor, std::min(wanted, capability_of(queue, resource)));
      claims_[queue.parent->index].floor += claim.floor;
      claims_[queue.parent->index].ceiling += claim.ceiling;
    }
  }

  void hand_down(const Queue& parent, Resource resource, std::vector<Resources>& shares) {
    if (parent.child_count == 0) return;
    siblings_.clear();
    for (const Queue* child : children_of(parent)) siblings_.push_back(claims_[child->index]);
    apportion(shares[parent.index][resource], siblings_);
    for (uint32_t i = 0; i < parent.child_count; ++i)
      shares[parent.children[i]->index].set(resource, siblings_[i].share);
  }

  std::vector<Claimant> claims_;  ///< By queue index.
  std::vector<Claimant> siblings_;
};

}  // namespace

SCORIA_EXPORT(Proportion)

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

  /// A resource as it is divided.
  struct Pool {
    Resource resource;
    Resource named;     ///< What queues' specs call it.
    int64_t scale = 1;  ///< How many of it one of that is.
    int64_t unit = 1;   ///< The least that is handed out.
  };

  void work_out(std::vector<Resources>& shares) override {
    const Queue& root = *host().queues().front();
    for (const auto [resource, total] : host().total()) {
      if (resource == SCORIA_PODS || cards_resource_of(host(), resource)) continue;
      const Pool pool = pool_of(resource, root);
      gather_claims(pool);
      shares[root.index].set(resource, std::min(total, capability_of(root, pool)));
      for (const Queue* parent : host().queues()) hand_down(*parent, pool, shares);
    }
  }

  /// Cards are handed out whole, unless some pod has use for a slice.
  Pool pool_of(Resource resource, const Queue& root) const {
    const std::optional<Resource> count = count_resource_of(host(), resource);
    if (!count) return {resource, resource};
    const bool whole = Amounts(root.demand)[resource] >= Amounts(root.demand)[*count] * SCORIA_WHOLE_CARD;
    return {resource, *count, SCORIA_WHOLE_CARD, whole ? SCORIA_WHOLE_CARD : 1};
  }

  static Quantity capability_of(const Queue& queue, const Pool& pool) {
    return Amounts(queue.capability).find(pool.named).value_or(Quantity::unlimited()) * pool.scale;
  }

  static Quantity in_units(Quantity amount, const Pool& pool) { return Quantity(amount.units() / pool.unit); }

  /// From the leaves up, since a parent has use only for what its children may take.
  void gather_claims(const Pool& pool) {
    const std::span<const Queue* const> queues = host().queues();
    claims_.assign(queues.size(), {});
    for (size_t i = queues.size(); i-- > 1;) {
      const Queue& queue = *queues[i];
      Claimant& claim = claims_[i];
      const Quantity wanted =
          queue.child_count == 0 ? in_units(Amounts(queue.demand)[pool.resource], pool) : claim.ceiling;
      claim.weight = std::max(queue.weight, 1);
      claim.floor = std::max(claim.floor, in_units(Amounts(queue.guarantee)[pool.named] * pool.scale, pool));
      claim.ceiling = std::max(claim.floor, std::min(wanted, in_units(capability_of(queue, pool), pool)));
      claims_[queue.parent->index].floor += claim.floor;
      claims_[queue.parent->index].ceiling += claim.ceiling;
    }
  }

  void hand_down(const Queue& parent, const Pool& pool, std::vector<Resources>& shares) {
    if (parent.child_count == 0) return;
    siblings_.clear();
    for (const Queue* child : children_of(parent)) siblings_.push_back(claims_[child->index]);
    apportion(in_units(shares[parent.index][pool.resource], pool), siblings_);
    for (uint32_t i = 0; i < parent.child_count; ++i)
      shares[parent.children[i]->index].set(pool.resource, siblings_[i].share * pool.unit);
  }

  std::vector<Claimant> claims_;  ///< By queue index.
  std::vector<Claimant> siblings_;
};

}  // namespace

SCORIA_EXPORT(Proportion)

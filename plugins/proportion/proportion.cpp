#include <set>
#include <utility>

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
    Resource named;                ///< What queues' specs call it.
    int64_t scale = 1;             ///< How many of it one of that is.
    int64_t unit = 1;              ///< The least that is handed out.
    std::vector<Claimant> claims;  ///< By queue index.
  };

  void work_out(std::vector<Resources>& shares) override {
    const Queue& root = *host().queues().front();
    pools_.clear();
    std::vector<const Queue*> moved;
    for (const auto [resource, total] : host().total()) {
      // A waiting pod has no model yet, so there is no demand by which to divide one.
      if (resource == SCORIA_PODS || cards_resource_of(host(), resource) || host().is_model(resource))
        continue;
      Pool& pool = pools_.emplace_back(pool_of(resource, root));
      pool.claims.resize(shares.size());
      shares[root.index].set(resource, std::min(total, capability_of(root, pool)));
      std::set<uint32_t> parents;
      for (size_t i = shares.size(); i-- > 1;) {
        pool.claims[i] = claim_of(*host().queues()[i], pool);
        parents.insert(host().queues()[i]->parent->index);
      }
      hand_down(std::move(parents), pool, shares, moved);
    }
  }

  bool adjust(std::span<const Queue* const> changed, std::vector<Resources>& shares,
              std::vector<const Queue*>& moved) override {
    std::vector<const Queue*> leaves_first(changed.begin(), changed.end());
    std::ranges::sort(leaves_first, std::greater(), &Queue::index);
    for (Pool& pool : pools_) {
      if (pool_of(pool.resource, *host().queues().front()).unit != pool.unit) return false;
      std::set<uint32_t> parents;
      for (const Queue* queue : leaves_first) {
        if (queue->parent == nullptr || (queue->child_count > 0 && !parents.contains(queue->index))) continue;
        const Claimant claim = claim_of(*queue, pool);
        if (std::exchange(pool.claims[queue->index], claim).ceiling != claim.ceiling)
          parents.insert(queue->parent->index);
      }
      hand_down(std::move(parents), pool, shares, moved);
    }
    return true;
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

  /// A parent has use only for what its children may take, so their claims come first.
  static Claimant claim_of(const Queue& queue, const Pool& pool) {
    Quantity floor;
    Quantity wanted =
        queue.child_count == 0 ? in_units(Amounts(queue.demand)[pool.resource], pool) : Quantity();
    for (const Queue* child : children_of(queue)) {
      floor += pool.claims[child->index].floor;
      wanted += pool.claims[child->index].ceiling;
    }
    floor = std::max(floor, in_units(Amounts(queue.guarantee)[pool.named] * pool.scale, pool));
    return {.weight = std::max(queue.weight, 1),
            .floor = floor,
            .ceiling = std::max(floor, std::min(wanted, in_units(capability_of(queue, pool), pool)))};
  }

  /// Divides the shares of these parents, and of each queue below whose own share moves.
  void hand_down(std::set<uint32_t> parents, const Pool& pool, std::vector<Resources>& shares,
                 std::vector<const Queue*>& moved) {
    while (!parents.empty()) {
      const Queue& parent = *host().queues()[parents.extract(parents.begin()).value()];
      siblings_.clear();
      for (const Queue* child : children_of(parent)) siblings_.push_back(pool.claims[child->index]);
      apportion(in_units(shares[parent.index][pool.resource], pool), siblings_);
      for (uint32_t i = 0; i < parent.child_count; ++i) {
        const Queue& child = *parent.children[i];
        const Quantity share = siblings_[i].share * pool.unit;
        if (shares[child.index].find(pool.resource) == share) continue;
        shares[child.index].set(pool.resource, share);
        moved.push_back(&child);
        if (child.child_count > 0) parents.insert(child.index);
      }
    }
  }

  std::vector<Pool> pools_;
  std::vector<Claimant> siblings_;
};

}  // namespace

SCORIA_EXPORT(Proportion)

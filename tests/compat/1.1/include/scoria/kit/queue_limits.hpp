// Capabilities and guarantees over a tree of queues.
#pragma once

#include "scoria/kit/shortfall.hpp"

namespace scoria {

/// A capability is a hard limit, and the root's is the cluster. A guarantee is never lent: over a queue's
/// children, the sum of max(used, guarantee) stays within its limit. A guarantee of a chip's count keeps
/// that many whole cards, and a capability counts requests.
class QueueLimits {
 public:
  explicit QueueLimits(Host host) : host_(host) {}

  /// Call when the queues have changed.
  void refresh() {
    const std::span<const Queue* const> queues = host_.queues();
    guaranteed_.clear();
    guarantees_.assign(queues.size(), {});
    guarantors_.assign(queues.size(), {});
    for (size_t i = queues.size(); i-- > 1;) {
      const Queue& queue = *queues[i];
      guarantees_[i] = Amounts(queue.guarantee);
      add_cards(host_, guarantees_[i]);
      guaranteed_.raise_to(guarantees_[i]);
      if (!Amounts(queue.guarantee).empty() || !guarantors_[i].empty())
        guarantors_[queue.parent->index].push_back(&queue);
    }
  }

  /// For a queue of the tree.
  Amounts guarantee_of(const Queue& queue) const { return guarantees_[queue.index]; }

  /// For admission, what other jobs have reserved counts as used.
  Objection check(Quota::Request& request, bool admitting) const {
    for (const Amount need : Amounts(request.amounts)) {
      if (Objection objection = check(request, need, admitting)) return objection;
    }
    return std::nullopt;
  }

 private:
  Objection check(Quota::Request& request, Amount need, bool admitting) const {
    const bool guaranteed = guaranteed_[need.resource].positive();
    // The part of the need that no idle guarantee on the way up has covered.
    Quantity uncovered = need.quantity;
    for (const Queue* queue = request.job->queue; queue != nullptr; queue = queue->parent) {
      std::optional<Shortfall> limit = limit_of(*queue, need, admitting, guaranteed);
      if (!limit && !guaranteed) continue;
      const Quantity used = used_by(*queue, need.resource, admitting);
      const Quantity kept = guaranteed ? idle_below(*queue, need.resource, admitting) : Quantity();
      if (limit) {
        limit->left = limit->limit.beyond(used);
        const auto subject = [queue] { return concat("queue ", queue->name); };
        // When the cluster itself is full, the nodes give a pod the better reason.
        if (need.quantity > limit->left && (admitting || !limit->more_nodes_help)) {
          return refuse(host_, request, *limit, subject);
        }
        if (kept.positive() && uncovered > limit->left.beyond(kept)) {
          limit->left = limit->left.beyond(kept) + (need.quantity - uncovered);
          return refuse(host_, request, *limit, subject) + ", after other queues' guarantees";
        }
      }
      uncovered = uncovered.beyond(guarantee_of(*queue)[need.resource].beyond(used + kept));
    }
    return std::nullopt;
  }

  std::optional<Shortfall> limit_of(const Queue& queue, Amount need, bool admitting, bool guaranteed) const {
    const std::optional<Quantity> capability = Amounts(queue.capability).find(need.resource);
    const bool cluster_counts = queue.parent == nullptr &&
                                (admitting ? host_.cluster().autoscaling == 0 : guaranteed) &&
                                (guaranteed || limited_by_cluster(host_, need.resource));
    const Quantity total = cluster_counts ? host_.total()[need.resource] : Quantity();
    if (cluster_counts && (!capability || total < *capability)) {
      return Shortfall{.need = need,
                       .limit = total,
                       .limit_name = "the cluster's",
                       .queue = &queue,
                       .more_nodes_help = true};
    }
    if (!capability) return std::nullopt;
    return Shortfall{.need = need, .limit = *capability, .limit_name = "capability", .queue = &queue};
  }

  static Quantity used_by(const Queue& queue, Resource resource, bool admitting) {
    return Amounts(queue.allocated)[resource] + (admitting ? Amounts(queue.reserved)[resource] : Quantity());
  }

  /// What the queues below this one are guaranteed, and do not use.
  Quantity idle_below(const Queue& queue, Resource resource, bool admitting) const {
    Quantity idle;
    for (const Queue* child : guarantors_[queue.index]) {
      const Quantity own = guarantee_of(*child)[resource].beyond(used_by(*child, resource, admitting));
      idle += std::max(own, idle_below(*child, resource, admitting));
    }
    return idle;
  }

  Host host_;
  Resources guaranteed_;               ///< Lists each resource that any queue is guaranteed.
  std::vector<Resources> guarantees_;  ///< By queue.
  std::vector<std::vector<const Queue*>>
      guarantors_;  ///< By queue: the children with a guarantee in or below them.
};

}  // namespace scoria

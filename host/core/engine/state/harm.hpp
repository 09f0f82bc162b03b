// What an eviction destroys, in the order in which plans are preferred.
#pragma once

#include <limits>

#include "core/model/job.hpp"

namespace scoria::host {

/// How firmly a pod holds its room against one claimant. Lower goes first.
struct VictimClass {
  enum Tier : uint8_t {
    Nobody,
    Borrower,
    SiblingsBorrower,  ///< Its queue is above its share, but a queue above that is within its own.
    OwnQueue,
  };

  Tier tier = Nobody;
  int32_t queue_priority = 0;
  int32_t priority = 0;  ///< The higher of the pod's and its job's.
  int32_t job_priority = 0;

  auto operator<=>(const VictimClass&) const = default;
};

/// Lower is better, and adding victims never lowers it.
struct Harm {
  bool lingers = false;  ///< It counts on a terminating pod that has over `longest_grace_wait` left.
  VictimClass highest;
  int64_t accelerators = 0;  ///< The unit is a thousandth of a card.
  Millis gone_in = 0;
  int32_t pods = 0;

  // The members below only break ties.
  int32_t highest_pods = 0;
  int64_t importance = std::numeric_limits<int64_t>::min();  ///< It follows the order of a job's pods.
  Millis age = std::numeric_limits<Millis>::min();           ///< When the first of them started, negated.

  /// A claim that pods share is charged to one of them, so any pod with claims counts as one card at least.
  static Quantity accelerators_of(const Pod& pod, Amounts charge, const ResourceTable& resources) {
    const Quantity least(pod.object.rules.has(Rule::ResourceClaims) ? SCORIA_WHOLE_CARD : 0);
    return std::max(resources.accelerators_in(charge), least);
  }

  /// Leaves the pod's class to the caller.
  static Harm of(const Pod& pod, const ResourceTable& resources) {
    return {.accelerators = accelerators_of(pod, pod.allocation.charge, resources).units(),
            .gone_in = pod.object.grace_period,
            .pods = 1,
            .highest_pods = 1,
            .importance = pod.keys.empty() ? 0 : ~pod.keys.front(),
            .age = -std::max(pod.view.scheduled, pod.object.meta.created)};
  }

  void add(const Harm& other) {
    if (other.highest > highest) highest_pods = 0;
    if (other.highest >= highest) highest_pods += other.highest_pods;
    lingers |= other.lingers;
    highest = std::max(highest, other.highest);
    accelerators = (Quantity(accelerators) + Quantity(other.accelerators)).units();
    gone_in = std::max(gone_in, other.gone_in);
    pods += other.pods;
    importance = std::max(importance, other.importance);
    age = std::max(age, other.age);
  }

  /// Only a harm that is less in more than a tie-break lies below the result.
  Harm without_tie_breaks() const { return {lingers, highest, accelerators, gone_in, pods}; }

  auto operator<=>(const Harm&) const = default;
};

/// Stands for no limit on the accelerators that a plan may stop.
constexpr int64_t any_accelerators = std::numeric_limits<int64_t>::max();

}  // namespace scoria::host

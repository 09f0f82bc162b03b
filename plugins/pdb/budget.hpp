#pragma once

#include <deque>

#include "scoria/kit/selector.hpp"

namespace scoria {

/// Manifests have no conditions, so a pod without a Ready condition counts as ready.
inline bool is_unready(const Pod& pod) {
  const Value conditions = Value(pod.object)["status"]["conditions"];
  return std::any_of(conditions.begin(), conditions.end(), [](Value condition) {
    return condition["type"].text() == "Ready" && condition["status"].text() != "True";
  });
}

/// Some of the pods that a budget counts.
struct Headcount {
  void add(const Pod& pod) { ++(is_unready(pod) ? unready : ready); }

  int64_t ready = 0;
  int64_t unready = 0;
};

/// One PodDisruptionBudget, and the evictions that its status does not show yet. A delete debits no budget:
/// its status falls only when the controller next counts.
class Budget {
 public:
  /// How long a victim counts if the status never moves. The controller allows its own as long.
  static constexpr int64_t counting_time = 120'000;
  static constexpr size_t most_requirements = 128;

  /// Throws Refusal for a selector that cannot be read. The budget then shields its whole namespace.
  void update(Value object) {
    const Value status = object["status"];
    const std::optional<int64_t> generation = object["metadata"]["generation"].integer();
    // Fewer healthy pods mean that the controller has seen as many victims go.
    const int64_t healthy = status["currentHealthy"].integer().value_or(0);
    for (int64_t seen = healthy_ - healthy; seen > 0 && !debits_.times.empty(); --seen)
      debits_.times.pop_front();
    healthy_ = healthy;
    desired_ = status["desiredHealthy"].integer().value_or(0);
    always_allow_ = object["spec"]["unhealthyPodEvictionPolicy"].text() == "AlwaysAllow";

    const bool current = status["observedGeneration"].integer().value_or(0) >= generation.value_or(0);
    allowed_ = current ? status["disruptionsAllowed"].integer().value_or(0) : 0;
    has_status_ = status || generation;
    min_available_ = object["spec"]["minAvailable"].text();
    max_unavailable_ = object["spec"]["maxUnavailable"].text();
    disrupted_.clear();
    for (const Value pod : status["disruptedPods"]) disrupted_.emplace_back(pod.key());
    readable_ = false;
    selector_ = LabelSelector(object["spec"]["selector"]);
    readable_ = true;
  }

  /// Such a selector is not tried on each victim. To be safe, the budget covers its whole namespace.
  bool past_limit() const { return selector_.requirements().size() > most_requirements; }

  /// The caller has checked the namespace.
  bool covers(const Pod& pod) const { return !readable_ || past_limit() || selector_.matches(pod.labels); }

  /// A pod that no controller has seen on a node cannot be in its
  /// count.
  bool counts(const Pod& pod) const {
    return pod.terminating == 0 && Value(pod.spec)["nodeName"] && covers(pod) &&
           std::ranges::find(disrupted_, text(pod.name)) == disrupted_.end();
  }

  void note_trial(const Pod& victim, int change) { victims_like(victim).in_trial += change; }
  void note_eviction(const Pod& victim, int64_t now) {
    Victims& victims = victims_like(victim);
    --victims.in_trial;
    victims.times.push_back(now);
  }

  /// When the oldest victim stops counting.
  std::optional<int64_t> next_credit() const {
    std::optional<int64_t> next = debits_.next_expiry();
    const std::optional<int64_t> excused = has_status_ ? std::nullopt : excused_.next_expiry();
    if (excused && (!next || *excused < *next)) next = excused;
    return next;
  }

  /// `count_running` is called only for a manifest without a status, which no controller has counted.
  template <typename Count>
  bool allows(Headcount wanted, int64_t now, const Count& count_running) {
    const int64_t debits = debits_.count(now);
    const int64_t excused = excused_.count(now);
    if (!readable_) return false;
    if (has_status_) {
      const int64_t needed = wanted.ready + (excuses_unready(healthy_, desired_) ? 0 : wanted.unready);
      return needed == 0 || needed <= allowed_ - debits;
    }
    const Headcount running = count_running();
    const int64_t expected = running.ready + running.unready + debits + excused;
    const int64_t desired = max_unavailable_.empty()
                                ? pods_of(min_available_, expected)
                                : std::max<int64_t>(expected - pods_of(max_unavailable_, expected), 0);
    const int64_t needed = wanted.ready + (excuses_unready(running.ready, desired) ? 0 : wanted.unready);
    return needed == 0 || needed <= running.ready - desired;
  }

 private:
  struct Victims {
    std::optional<int64_t> next_expiry() const {
      return times.empty() ? std::nullopt : std::optional(times.front() + counting_time);
    }
    int64_t count(int64_t now) {
      while (!times.empty() && times.front() + counting_time <= now) times.pop_front();
      return in_trial + std::ssize(times);
    }

    int64_t in_trial = 0;
    std::deque<int64_t> times;
  };

  /// An unready pod is not among the healthy ones, so the Eviction API lets it go without a debit: always,
  /// or by default while the application has the pods that it needs.
  bool excuses_unready(int64_t healthy, int64_t desired) const {
    return always_allow_ || (desired > 0 && healthy >= desired);
  }

  /// The answer does not depend on other trials, so undoing one credits what it debited.
  Victims& victims_like(const Pod& pod) {
    return (!has_status_ || excuses_unready(healthy_, desired_)) && is_unready(pod) ? excused_ : debits_;
  }

  static int64_t pods_of(std::string_view amount, int64_t all) {
    if (!amount.ends_with('%')) return parse_integer<int32_t>(amount).value_or(0);
    return (parse_integer<int32_t>(amount.substr(0, amount.size() - 1)).value_or(0) * all + 99) / 100;
  }

  LabelSelector selector_{nullptr};
  bool readable_ = true;
  bool has_status_ = false;
  int64_t allowed_ = 0;
  int64_t healthy_ = 0;
  int64_t desired_ = 0;
  bool always_allow_ = false;
  std::string min_available_;
  std::string max_unavailable_;
  std::vector<std::string> disrupted_;
  Victims debits_;
  Victims excused_;  ///< These debit nothing, but a budget without a status still expects them.
};

}  // namespace scoria

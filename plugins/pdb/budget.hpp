#pragma once

#include <deque>

#include "scoria/kit/selector.hpp"

namespace scoria {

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
    for (int64_t seen = healthy_ - healthy; seen > 0 && !victim_times_.empty(); --seen)
      victim_times_.pop_front();
    healthy_ = healthy;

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

  /// The caller has checked the namespace. A pod that no controller has seen on a node cannot be in its
  /// count.
  bool counts(const Pod& pod) const {
    return pod.terminating == 0 && Value(pod.spec)["nodeName"] &&
           (!readable_ || past_limit() || selector_.matches(pod.labels)) &&
           std::ranges::find(disrupted_, text(pod.name)) == disrupted_.end();
  }

  void debit_trial(int change) { in_trial_ += change; }
  void debit_for_real(int64_t now) {
    --in_trial_;
    victim_times_.push_back(now);
  }

  /// When the oldest victim stops counting.
  std::optional<int64_t> next_credit() const {
    return victim_times_.empty() ? std::nullopt : std::optional(victim_times_.front() + counting_time);
  }

  /// `count_running` is called only for a manifest without a status, which no controller has counted.
  template <typename Count>
  int64_t left(int64_t now, const Count& count_running) {
    while (next_credit() && *next_credit() <= now) victim_times_.pop_front();
    const int64_t debits = in_trial_ + static_cast<int64_t>(victim_times_.size());
    if (!readable_) return 0;
    if (has_status_) return allowed_ - debits;
    const int64_t expected = count_running() + debits;
    if (!max_unavailable_.empty()) return pods_of(max_unavailable_, expected) - debits;
    return expected - pods_of(min_available_, expected) - debits;
  }

 private:
  static int64_t pods_of(std::string_view amount, int64_t all) {
    if (!amount.ends_with('%')) return parse_integer<int32_t>(amount).value_or(0);
    return (parse_integer<int32_t>(amount.substr(0, amount.size() - 1)).value_or(0) * all + 99) / 100;
  }

  LabelSelector selector_{nullptr};
  bool readable_ = true;
  bool has_status_ = false;
  int64_t allowed_ = 0;
  int64_t healthy_ = 0;
  std::string min_available_;
  std::string max_unavailable_;
  std::vector<std::string> disrupted_;
  int64_t in_trial_ = 0;
  std::deque<int64_t> victim_times_;
};

}  // namespace scoria

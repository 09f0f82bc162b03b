// Says which pods have opted in to be moved, and limits how often they are. The host finds the moves.
#include <deque>

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::string_view movable_key = "scoria/movable";
constexpr int64_t hour = 3'600'000;
constexpr int64_t state_version = 1;

std::optional<bool> mark_on(Value annotations) {
  const Value mark = annotations[movable_key];
  return mark ? std::optional(mark.boolean().value_or(false)) : std::nullopt;
}

/// Without a controller, a pod that is deleted is simply lost. A DaemonSet's belongs to its node.
bool would_be_replaced(const Pod& pod) {
  const Value owners = Value(pod.object)["metadata"]["ownerReferences"];
  return std::any_of(owners.begin(), owners.end(), [](Value owner) {
    return owner["controller"].boolean().value_or(false) && owner["kind"].text() != "DaemonSet";
  });
}

std::string job_name_of(const Pod& pod) {
  return concat(pod.job->namespace_name, "/", pod.job->name);
}

class Defrag : public MoveRule, public PlacementObserver, public StatefulPlugin, public MetricReporter {
 public:
  static Description describe() {
    return {.id = "defrag",
            .summary = "Lets pods with scoria/movable be restarted elsewhere, so that a waiting job fits",
            .arguments = {
                {"per_job", SCORIA_ARGUMENT_INTEGER, "3", "How often in an hour one job's pods may be moved"},
                {"per_hour", SCORIA_ARGUMENT_INTEGER, "200",
                 "After so many pods have been moved in an hour, no further move begins"}}};
  }

  Defrag(Host host, Value arguments)
      : host_(host),
        per_job_(static_cast<size_t>(number_between(arguments, "per_job", 1, 2'000))),
        per_hour_(static_cast<size_t>(number_between(arguments, "per_hour", 1, 2'000))) {}

  /// The nearest mark wins.
  bool movable(const Pod& pod) override {
    std::optional<bool> mark = mark_on(pod.annotations);
    if (!mark) mark = mark_on(Value(pod.job->object)["metadata"]["annotations"]);
    for (const Queue* queue = pod.job->queue; queue != nullptr && !mark; queue = queue->parent)
      mark = mark_on(Value(queue->object)["metadata"]["annotations"]);
    return mark.value_or(false) && would_be_replaced(pod);
  }

  Objection permit(const scoria_victim_args& eviction) override {
    if (!host_.has_upkeep() || eviction.kind != SCORIA_EVICT_MOVE) return std::nullopt;
    forget_old_moves();
    if (moves_.size() >= per_hour_) {
      host_.retry_at(moves_[moves_.size() - per_hour_].time + hour);
      return "the cluster has had its moves for this hour";
    }
    const std::string job = job_name_of(*eviction.pods[0]);
    std::vector<int64_t> times;
    for (const Move& move : moves_) {
      // Pods that were moved together count once.
      if (move.job == job && (times.empty() || times.back() != move.time)) times.push_back(move.time);
    }
    if (times.size() < per_job_) return std::nullopt;
    host_.retry_at(times[times.size() - per_job_] + hour);
    return "its job has had its moves for this hour";
  }

  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event != SCORIA_POD_EVICTED || !host_.has_upkeep() ||
        placement.eviction != SCORIA_EVICT_MOVE)
      return;
    moves_.push_back({host_.cluster().now, job_name_of(*placement.pod)});
    ++moved_pods_;
    host_.state_changed();
  }

  std::string save_state() override {
    forget_old_moves();
    std::string list;
    for (const Move& move : moves_)
      list += concat(list.empty() ? "[" : ",[", move.time, ",", json_quoted(move.job), "]");
    return concat(R"({"version":)", state_version, R"(,"pods":)", moved_pods_, R"(,"moves":[)", list, "]}");
  }

  void restore_state(Value state, int64_t /*saved*/) override {
    if (state["version"].integer() != state_version)
      throw Refusal(concat("its version is not ", state_version));
    std::deque<Move> moves;
    for (const Value entry : state["moves"]) {
      const std::optional<int64_t> time = entry.at(0).integer();
      if (!time || *time < 0) throw Refusal("a move has no time");
      moves.push_back({std::min(*time, host_.cluster().now), std::string(entry.at(1).text())});
    }
    moves_ = std::move(moves);
    moved_pods_ =
        std::clamp<int64_t>(state["pods"].integer().value_or(0), 0, std::numeric_limits<int64_t>::max() / 2);
  }

  void report_metrics(MetricWriter metrics) override {
    metrics.counter("moved_pods_total", "Pods that were moved to make room",
                    static_cast<double>(moved_pods_));
  }

 private:
  struct Move {
    int64_t time;
    std::string job;
  };

  void forget_old_moves() {
    while (!moves_.empty() && moves_.front().time + hour <= host_.cluster().now) moves_.pop_front();
  }

  Host host_;
  size_t per_job_;
  size_t per_hour_;
  std::deque<Move> moves_;  ///< Each pod that was moved in the last hour has one, the oldest first.
  int64_t moved_pods_ = 0;
};

}  // namespace

SCORIA_EXPORT(Defrag)

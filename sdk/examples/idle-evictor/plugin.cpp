// Evicts pods whose accelerators have been idle for too long. An agent on each node lists them in an
// annotation.
#include <map>

#include "scoria/duration.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

/// It is the node's, since a tenant could edit the pod's. It holds "namespace/name,namespace/name".
constexpr std::string_view idle_pods_key = "example.com/idle-pods";
constexpr int64_t minute = 60'000;
constexpr int64_t state_version = 1;

bool is_listed_as_idle(const Pod& pod) {
  const std::string name = concat(pod.namespace_name, "/", pod.name);
  return std::ranges::any_of(split(Value(pod.node->annotations)[idle_pods_key].text(), ','),
                             [&](std::string_view listed) { return trim(listed) == name; });
}

class IdleEvictor : public TimerHandler,
                    public StatefulPlugin,
                    public PlacementObserver,
                    public MetricReporter {
 public:
  static Description describe() {
    return {.id = "com.example.idle-evictor",
            .summary = "Evicts pods whose accelerators have been idle for too long",
            .arguments = {{"after", SCORIA_ARGUMENT_STRING, R"("2h")",
                           "How long a pod may be idle. It gets a warning after half of that"}}};
  }

  IdleEvictor(Host host, Value arguments)
      : host_(host), spelling_(arguments["after"].text()), limit_(parse_duration(spelling_).value_or(0)) {
    if (!host.has_upkeep()) throw Refusal("it needs a host of the ABI 1.1");
    if (limit_ < minute) throw BadArgument("after", "must be a duration of at least a minute");
    host_.set_timer(1);  // That time has passed, so the timer fires once the cluster is known.
  }

  void on_timer() override {
    host_.set_timer(host_.cluster().now + minute);
    Times idle;
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      if (node == nullptr) continue;
      for (const Pod* pod : pods_on(*node)) {
        if (pod->job != nullptr && pod->terminating == 0 && is_listed_as_idle(*pod))
          idle.emplace(text(pod->uid), review(*pod));
      }
    }
    if (idle != idle_since_) host_.state_changed();
    idle_since_ = std::move(idle);
  }

  /// The host may drop a proposal, so only this tells of an eviction.
  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event != SCORIA_POD_EVICTED || placement.eviction != SCORIA_EVICT_PROPOSAL) return;
    if (idle_since_.erase(concat(placement.pod->uid)) == 0) return;
    ++evictions_;
    host_.state_changed();
  }

  std::string save_state() override {
    std::string pods;
    for (const auto& [uid, since] : idle_since_) {
      const std::string entry = concat(pods.empty() ? "" : ",", json_quoted(uid), ":", since);
      // A pod that does not fit in the state only starts to count again after a restart.
      if (pods.size() + entry.size() < SCORIA_MAX_STATE / 2) pods += entry;
    }
    return concat(R"({"version":)", state_version, R"(,"idle_since":{)", pods, "}}");
  }

  void restore_state(Value state, int64_t /*saved*/) override {
    if (state["version"].integer() != state_version)
      throw Refusal(concat("its version is not ", state_version));
    Times idle;
    for (const Value pod : state["idle_since"]) {
      const int64_t since = pod.integer().value_or(0);
      if (since <= 0) throw Refusal(concat("pod ", pod.key(), " has no time"));
      idle.emplace(pod.key(), std::min(since, host_.cluster().now));
    }
    idle_since_ = std::move(idle);
  }

  void report_metrics(MetricWriter metrics) override {
    metrics.gauge("idle_pods", "Pods whose accelerators are idle", static_cast<double>(idle_since_.size()));
    metrics.counter("idle_evictions_total", "Pods that were evicted for being idle",
                    static_cast<double>(evictions_));
  }

 private:
  using Times = std::map<std::string, int64_t>;

  /// Returns since when the pod has been idle.
  int64_t review(const Pod& pod) const {
    const int64_t now = host_.cluster().now;
    const auto known = idle_since_.find(concat(pod.uid));
    const int64_t since = known != idle_since_.end() ? known->second : now;
    if (now - since >= limit_) {
      host_.propose_eviction(pod, "its accelerators have been idle for " + spelling_);
    } else if (now - since >= limit_ / 2) {
      // The words never change, so the pod gets one event however often this runs.
      host_.event(Host::EventType::Warning, "v1", "Pod", pod.object, "Idle",
                  "it may be evicted once its accelerators have been idle for " + spelling_);
    }
    return since;
  }

  Host host_;
  std::string spelling_;
  int64_t limit_;
  Times idle_since_;  ///< The key is the pod's UID.
  int64_t evictions_ = 0;
};

}  // namespace

SCORIA_EXPORT(IdleEvictor)

// Does what services.c does, on the C++ layer.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr int64_t minute = 60'000;

class Services : public Predicate,
                 public QueueOrder,
                 public Quota,
                 public MoveRule,
                 public ObjectObserver,
                 public PlacementObserver,
                 public TimerHandler,
                 public StatefulPlugin,
                 public MetricReporter {
 public:
  static Description describe() { return {.id = "test.services"}; }

  Services(Host host, Value /*arguments*/) : host_(host) {
    if (!host.has_upkeep()) throw std::runtime_error("it needs a host of the ABI 1.1");
  }

  bool sign_filter(const Pod& pod, Signature /*signature*/) override {
    return likely_run_time(pod) == 10 * minute;
  }
  std::unique_ptr<NodeFilter> prepare_filter(const Pod& /*pod*/) override {
    if (opens_ == 0) {
      opens_ = host_.cluster().now + minute;
      host_.set_timer(opens_ + minute);
      host_.state_changed();
    }
    if (host_.cluster().now >= opens_) return nullptr;
    host_.valid_until(opens_);
    throw Refusal("it is too early");
  }

  int64_t queue_key(const Queue& queue) override { return text(queue.name) == "favoured" ? 0 : 1; }
  bool orders_queues_first() const override { return true; }

  bool wants_placement() const override { return true; }
  Objection admit(Request& /*request*/) override { return std::nullopt; }
  Objection charge(Request& request) override {
    if (request.node == nullptr || request.offer_count == 0 || text(request.node->name) != "hot")
      return std::nullopt;
    return "the node is too hot for another card";
  }

  Objection permit(const scoria_victim_args& eviction) override {
    return eviction.kind == SCORIA_EVICT_PROPOSAL ? std::nullopt : Objection("nobody proposed it");
  }
  bool movable(const Pod& pod) override {
    host_.log(SCORIA_LOG_DEBUG, "scoria_victim.movable");
    return text(pod.name) == "nomad";
  }

  std::span<const scoria_api_kind> kinds() const override { return {&PolledSource::kind, 1}; }
  /// Only `scoria run` polls, and no test runs this plugin there.
  std::vector<PolledSource> polled_sources() const override { return {{"heat", "http://source.invalid/"}}; }
  void observe_object(const scoria_object_args& /*change*/) override {}

  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event != SCORIA_POD_EVICTED || placement.eviction != SCORIA_EVICT_PROPOSAL) return;
    ++evictions_;
    host_.event(Host::EventType::Warning, "v1", "Node", placement.node->object, "Freed",
                "an idle pod has left");
  }

  void on_timer() override {
    host_.log(SCORIA_LOG_DEBUG, "scoria_upkeep.timer");
    host_.order_again();
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      if (node == nullptr) continue;
      for (const Pod* pod : pods_on(*node)) {
        if (text(pod->name) == "idle") host_.propose_eviction(*pod, "it is idle");
      }
    }
  }

  std::string save_state() override { return concat("{", json_quoted("opens"), ":", opens_, "}"); }
  void restore_state(Value state, int64_t /*saved*/) override {
    const std::optional<int64_t> opens = state["opens"].integer();
    if (!opens) throw Refusal("it is no time");
    opens_ = *opens;
  }

  void report_metrics(MetricWriter metrics) override {
    metrics.counter("evictions_total", "Pods that were evicted", evictions_, {{"cause", "idle"}});
  }

 private:
  Host host_;
  int64_t opens_ = 0;  ///< It is 0 until the plugin has seen the clock.
  int evictions_ = 0;
};

}  // namespace

SCORIA_EXPORT(Services)

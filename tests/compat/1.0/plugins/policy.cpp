// What policy.c does, through every interface of the C++ layer.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

bool has_label(const Pod& pod, std::string_view key) {
  return static_cast<bool>(Value(pod.labels)[key]);
}

class SameInitial : public NodeFilter {
 public:
  SameInitial(Host host, char initial) : host_(host), initial_(initial) {}

  bool is_volatile() const override { return false; }
  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (!text(host_.node(nodes[i]).name).starts_with(initial_))
        reasons[i] = host_.reason("of another namespace");
    }
  }

 private:
  Host host_;
  char initial_;
};

class HighestNumber : public CardScore {
 public:
  explicit HighestNumber(Host host) : host_(host) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const std::string_view number = split(text(host_.node(nodes[i]).name), '-').back();
      scores[i] = to_score(parse_integer<int32_t>(number).value_or(0) / 10.0);
    }
  }
  void rank(std::span<const scoria_offer> offers, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < offers.size(); ++i) scores[i] = to_score(offers[i].grants[0].card / 10.0);
  }

 private:
  Host host_;
};

class Policy : public Predicate,
               public CardScorer,
               public QueueOrder,
               public JobOrder,
               public PodOrder,
               public GangRule,
               public SubgroupRule,
               public DomainRule,
               public VictimGuard,
               public Quota,
               public Shares,
               public ObjectObserver,
               public PlacementObserver,
               public ArrivalObserver,
               public DepartureObserver,
               public BindPreparer {
 public:
  static Description describe() {
    return {.id = "com.example.policy",
            .summary = "Every hook",
            .arguments = {{"cpu_limit", SCORIA_ARGUMENT_STRING, R"("1")", "For a job or a pod", "limit"}},
            .implements = {SCORIA_RULE_GANG, SCORIA_QUEUE_DESERVED}};
  }

  Policy(Host host, Value arguments) : host_(host), cpu_(host.resource("cpu")) {
    const std::optional<Quantity> limit = host.parse_quantity(cpu_, arguments["cpu_limit"].text());
    if (!limit) throw BadArgument("cpu_limit", "is not a quantity");
    limit_ = *limit;
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    signature.add_text(text(pod.namespace_name));
    signature.add(pod.labels);
    return true;
  }
  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<SameInitial>(host_, text(pod.namespace_name).front());
  }

  bool sign_score(const Pod& /*pod*/, Signature /*signature*/) override { return true; }
  std::unique_ptr<CardScore> prepare_card_score(const Pod& /*pod*/) override {
    return std::make_unique<HighestNumber>(host_);
  }

  int64_t queue_key(const Queue& queue) override { return -std::ssize(text(queue.name)); }
  int64_t job_key(const Job& job) override { return -std::ssize(text(job.name)); }
  int64_t pod_key(const Pod& pod) override { return -std::ssize(text(pod.name)); }

  Objection viable(const Job& job) override {
    return std::ssize(pods_of(job)) >= job.min_member ? Objection() : "too few pods";
  }
  bool whole(const Job& job) override { return job.min_member <= 1 || job.started >= job.min_member; }
  uint32_t need(const Pod& pod, bool started) override {
    return pod.job->started - (started ? 1 : 0) < pod.job->min_member ? SCORIA_NEED_FOR_JOB
                                                                      : SCORIA_NEED_SURPLUS;
  }

  bool subgroup(scoria_subgroup_args& request) override {
    if (!has_label(*request.pod, "paired")) return false;
    request.name = to_abi("pair");
    request.minimum = 2;
    return true;
  }

  bool confines(const Pod& pod) override { return has_label(pod, "racked"); }
  bool domains(scoria_domain_args& request) override {
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      if (node == nullptr || !Value(node->labels)["rack"]) continue;
      const scoria_domain rack{SCORIA_SIZE_THROUGH(scoria_domain, node_count), 0, to_abi("rack"),
                               &node->index, 1};
      request.offer(request.sink, &rack);
    }
    request.limit = to_abi("rack");
    return true;
  }

  Objection permit(const scoria_victim_args& eviction) override {
    return has_label(*eviction.pods[0], "kept") ? "it is kept" : Objection();
  }

  Objection admit(Request& request) override { return charge(request); }
  Objection charge(Request& request) override {
    if (!Amounts(request.amounts)[cpu_].beyond(limit_).positive()) return std::nullopt;
    request.short_of = cpu_;
    return concat("over ", host_.format(cpu_, limit_), ' ', host_.name_of(cpu_));
  }

  void divide(const scoria_divide_args& division) override {
    for (const Queue* queue : host_.queues()) {
      Resources share;
      for (const auto [resource, quantity] : Amounts(queue->deserved)) share.set(resource, quantity);
      division.set_share(division.sink, queue, share.raw());
    }
  }
  Objection claim(const Job& job, Amounts /*amounts*/) override {
    return Amounts(job.queue->share).find(cpu_) ? Objection() : "it has no share";
  }
  bool gives_back(const Job& job, Amounts /*amounts*/, const Job& /*claimant*/) override {
    return Amounts(job.queue->share).empty();
  }

  std::span<const scoria_api_kind> kinds() const override { return {&sockets_, 1}; }
  void observe_object(const scoria_object_args& change) override {
    socket_is_on_ = Value(change.object)["spec"]["live"].boolean().value_or(false);
  }
  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event == SCORIA_POD_EVICTED) called("scoria_observe.placement");
  }
  void observe_arrival(const scoria_arrival_args& arrival) override {
    if (arrival.ask_count == 1 && arrival.asks[0].memory == 700) called("scoria_observe.arrival");
  }
  void observe_departure(const Pod& pod) override {
    if (text(pod.name) == "spare") called("scoria_observe.departure");
  }

  bool begin_bind(const Pod& /*pod*/, const Node& node) override { return text(node.name) == "bind-1"; }
  void advance_bind(std::string_view uid, BindSteps steps) override {
    if (uid == "faulty") throw Refusal("it blew the fuse");
    if (socket_is_on_) return;
    steps.write(0, "bind", "wall", R"({"spec": {"live": true}})");
    steps.wait_for("power");
  }
  void undo_bind(std::string_view uid, BindSteps /*steps*/) override {
    if (uid == "faulty") called("scoria_bind.undo");
  }
  void end_bind(std::string_view uid) override {
    if (uid == "faulty") called("scoria_bind.end");
  }

 private:
  /// For the functions that leave no mark on the outcome.
  void called(std::string_view function) const { host_.log(SCORIA_LOG_DEBUG, function); }

  Host host_;
  Resource cpu_;
  Quantity limit_;
  scoria_api_kind sockets_{to_abi("example.com/v1"), to_abi("Socket"), to_abi("sockets")};
  bool socket_is_on_ = false;
};

}  // namespace

SCORIA_EXPORT(Policy)

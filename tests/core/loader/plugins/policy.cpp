// A plugin with every hook but the device's, which makes the mistake that its `flaw` names.
#include <array>

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Policy : public Predicate,
               public Scorer,
               public JobOrder,
               public GangRule,
               public SubgroupRule,
               public DomainRule,
               public VictimGuard,
               public Quota,
               public Shares,
               public ObjectObserver,
               public PlacementObserver,
               public BindPreparer {
 public:
  static Description describe() {
    return {.id = PLUGIN_ID,
            .summary = "For tests",
            .arguments = {{"flaw", SCORIA_ARGUMENT_STRING, R"("")", "The mistake to make"},
                          {"factor", SCORIA_ARGUMENT_NUMBER, "1.5", "Multiplies the job key"},
                          {"key", SCORIA_ARGUMENT_INTEGER, "10", "The job key"}},
            .implements = {SCORIA_RULE_GANG}};
  }

  Policy(Host host, Value arguments)
      : host_(host),
        flaw_(arguments["flaw"].text()),
        key_(static_cast<int64_t>(number_between(arguments, "factor", 0, 9) * *arguments["key"].number())) {
    if (flaw_ == "constructor") throw std::logic_error("no licence");
    if (flaw_ == "noisy") host.warn("two\nlines");
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    signature.add_text(text(pod.name));
    return works();
  }
  bool sign_score(const Pod& /*pod*/, Signature /*signature*/) override { return false; }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& /*pod*/) override {
    return std::make_unique<Answers>(*this);
  }
  std::unique_ptr<NodeScore> prepare_score(const Pod& /*pod*/) override {
    return std::make_unique<Scores>(*this);
  }

  int64_t job_key(const Job& /*job*/) override { return works() ? key_ : 0; }

  Objection viable(const Job& /*job*/) override {
    host_.warn("odd job");
    host_.invalidate();
    host_.retry_at(5'000);
    const Resource resource = flaw_ == "resource" ? 999 : host_.resource("memory");
    const Value parsed = host_.parse_json(R"({"size": "2048Mi"})");
    const Quantity size = host_.parse_quantity(resource, parsed["size"].text()).value_or(Quantity());
    const std::string_view first = host_.format(resource, size);
    const std::string_view second = host_.format(SCORIA_CPU, Quantity(500));
    return concat(host_.name_of(resource), " ", first, " ", second,
                  host_.parse_json("{").raw() ? "" : " malformed");
  }
  bool whole(const Job& /*job*/) override { return works(); }
  uint32_t need(const Pod& /*pod*/, bool started) override {
    if (flaw_ == "range") return 3;
    return started ? SCORIA_NEED_FOR_JOB : SCORIA_NEED_SURPLUS;
  }

  bool subgroup(scoria_subgroup_args& request) override {
    request.name = to_abi("pair");
    request.minimum = flaw_ == "range" ? 0 : 2;
    return works();
  }

  bool confines(const Pod& /*pod*/) override { return works(); }
  bool domains(scoria_domain_args& request) override {
    const std::array<uint32_t, 3> nodes = {1, flaw_ == "range" ? 2U : 0U, 1};
    for (const size_t count : {size_t{0}, nodes.size()}) {
      const scoria_domain domain{SCORIA_SIZE_THROUGH(scoria_domain, node_count), 1, to_abi("rack"),
                                 flaw_ == "null" ? nullptr : nodes.data(), count};
      request.offer(request.sink, &domain);
    }
    request.limit = to_abi("rack");
    return works();
  }

  Objection permit(const scoria_victim_args& eviction) override {
    return eviction.whole_gang == 0 ? Objection(concat("spare ", eviction.pods[0]->name)) : std::nullopt;
  }

  Objection admit(Request& request) override {
    static const Queue stranger{};
    request.full_queue = flaw_ == "range" ? &stranger : request.job->queue;
    request.short_of = SCORIA_MEMORY;
    request.more_nodes_help = 1;
    return "full";
  }
  Objection charge(Request& request) override {
    request.short_of = flaw_ == "range" ? 999 : 0;
    return "";
  }

  void divide(const scoria_divide_args& division) override {
    Resources share;
    for (const Queue* queue : host_.queues()) {
      share.set(SCORIA_CPU, Quantity(flaw_ == "range" && queue->parent != nullptr ? -1 : 4'000));
      division.set_share(division.sink, queue, share.raw());
    }
  }
  Objection claim(const Job& /*job*/, Amounts /*amounts*/) override { return "over its share"; }
  bool gives_back(const Job& /*job*/, Amounts /*amounts*/, const Job& /*claimant*/) override {
    return works();
  }

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr auto wanted =
        std::to_array<scoria_api_kind>({{to_abi("v1"), to_abi("Namespace"), to_abi("namespaces")},
                                        {to_abi("a/v1"), to_abi("Rack"), to_abi("racks")}});
    return wanted;
  }
  void observe_object(const scoria_object_args& change) override {
    throw Refusal(concat("kind ", change.kind, " ", change.name, change.object == nullptr ? " gone" : ""));
  }
  void observe_placement(const scoria_placement_args& placement) override {
    host_.warn(concat("event ", placement.event, " on ", placement.node->name, " trial ", placement.trial));
  }

  bool begin_bind(const Pod& /*pod*/, const Node& node) override { return text(node.name) == "node-a"; }
  void advance_bind(std::string_view uid, BindSteps steps) override {
    steps.wait_for("power");
    steps.write(0, "", "ml", "{}");
    steps.write(flaw_ == "range" ? 2 : 1, "ml", uid, patch(), flaw_ == "scale" ? "scale" : "status");
    if (flaw_ == "refuse") throw Refusal("no rack");
  }
  void end_bind(std::string_view uid) override { host_.warn(concat("ended ", uid)); }

 private:
  std::string_view patch() const {
    if (flaw_ == "cut") return "{";
    return flaw_ == "list" ? "[]" : R"({"a":null})";
  }

  struct Answers : NodeFilter {
    explicit Answers(const Policy& owner) : policy(owner) {}
    void filter(std::span<const uint32_t> /*nodes*/, std::span<Reason> reasons) const override {
      reasons.back() = policy.flaw_ == "range" ? 500 : policy.host_.crowding_reason("too busy");
      policy.works();
    }
    const Policy& policy;
  };

  struct Scores : NodeScore {
    explicit Scores(const Policy& owner) : policy(owner) {}
    void score(std::span<const uint32_t> /*nodes*/, std::span<int32_t> scores) const override {
      scores.front() = 5;
      scores.back() = SCORIA_MAX_SCORE + (policy.flaw_ == "range" ? 1 : 0);
    }
    const Policy& policy;
  };

  bool works() const {
    if (flaw_ == "throw") throw std::logic_error("boom");
    return true;
  }

  Host host_;
  std::string flaw_;
  int64_t key_;
};

}  // namespace

SCORIA_EXPORT(Policy)

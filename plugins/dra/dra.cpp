#include <functional>
#include <utility>

#include "binds.hpp"
#include "filter.hpp"
#include "placements.hpp"
#include "scoria/kit/card_resources.hpp"
#include "scoria/kit/forbidden_kinds.hpp"
#include "scoria/plugin.hpp"
#include "supply.hpp"

namespace scoria::dra {
namespace {

/// Calls `ask(claimant, nodes, answers)` for each group of nodes on which the pod has the same claims.
template <typename Answer, typename Ask>
void ask_by_claims(Host host, const Claimant& pod, std::span<const uint32_t> nodes, std::span<Answer> answers,
                   const Ask& ask) {
  if (!pod.extended) return ask(pod, nodes, answers);
  std::map<std::string, std::vector<size_t>> groups;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const std::shared_ptr<const Draft> draft = pod.extended->draft_for(&host.node(nodes[i]));
    groups[draft ? draft->key : ""].push_back(i);
  }
  for (const auto& [key, positions] : groups) {
    std::vector<uint32_t> alike;
    for (const size_t i : positions) alike.push_back(nodes[i]);
    std::vector<Answer> theirs(alike.size());
    ask(pod.on(&host.node(alike.front())), alike, std::span(theirs));
    for (size_t i = 0; i < positions.size(); ++i) answers[positions[i]] = theirs[i];
  }
}

/// It looks its claims up in every batch, so a change to one invalidates nothing.
class ClaimRules : public NodeFilter {
 public:
  ClaimRules(World& world, Filter& filter, const Pod& pod)
      : host_(world.host), filter_(filter), pod_(world, pod), costs_(world, pod), request_(pod.request) {}

  bool is_volatile() const override { return true; }
  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    ask_by_claims(host_, pod_, nodes, reasons,
                  [this](const Claimant& pod, std::span<const uint32_t> some, std::span<Reason> theirs) {
                    filter_.run(pod, some, theirs);
                    filter_.check_node_costs(pod, costs_, request_, some, theirs);
                  });
  }

 private:
  Host host_;
  Filter& filter_;
  Claimant pod_;
  NodeCosts costs_;
  Resources request_;
};

class PlainClaimRules : public NodeFilter {
 public:
  PlainClaimRules(Host host, Filter& filter, const PlainDemand& plain)
      : host_(host), filter_(filter), plain_(plain) {
    for (const auto& claim : plain_.claims) demand_.claims.push_back(claim.get());
    without_extended_ = demand_;
    if (!plain_.extended_resource.empty()) without_extended_.claims.pop_back();
  }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    if (plain_.extended_resource.empty()) return filter_.run_plain(demand_, nodes, reasons);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const bool listed = lists_itself(host_, host_.node(nodes[i]), plain_.extended_resource);
      const Demand& demand = listed ? without_extended_ : demand_;
      if (!demand.claims.empty()) filter_.run_plain(demand, nodes.subspan(i, 1), reasons.subspan(i, 1));
    }
  }

 private:
  Host host_;
  Filter& filter_;
  PlainDemand plain_;  ///< It keeps alive what the demands point to.
  Demand demand_;
  Demand without_extended_;
};

class EarlierOptions : public NodeScore {
 public:
  EarlierOptions(World& world, Filter& filter, const Pod& pod)
      : host_(world.host), filter_(filter), pod_(world, pod) {}

  bool is_volatile() const override { return true; }
  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    ask_by_claims(host_, pod_, nodes, scores, std::bind_front(&Filter::score, &filter_));
  }

 private:
  Host host_;
  Filter& filter_;
  Claimant pod_;
};

void sign_claimant(const Pod& pod, Signature signature) {
  signature.add_text(text(pod.uid));
  signature.add_text(pod.job != nullptr ? text(pod.job->queue->name) : "");
  signature.add_text(text(pod.namespace_name));
  signature.add(Value(pod.spec)["resourceClaims"]);
  signature.add(Value(pod.object)["status"]["resourceClaimStatuses"]);
}

/// Keeps a pod without claims off the nodes whose cpu and memory the pods with claims need.
class AwayFromDevices : public NodeScore {
 public:
  explicit AwayFromDevices(World& world) : world_(world) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i)
      scores[i] = world_.inventory.has_local_slices(world_.host.node(nodes[i])) ? 0 : to_score(elsewhere);
  }

 private:
  /// This outweighs how full a node is, and yields to what a pod asks for.
  static constexpr double elsewhere = 0.05;

  World& world_;
};

class Dra : public Predicate,
            public Scorer,
            public Quota,
            public ObjectObserver,
            public PlacementObserver,
            public DepartureObserver,
            public Supplier,
            public BindPreparer {
 public:
  static Description describe() {
    return {.id = "dra",
            .summary = "Allocates the devices of ResourceClaims, within the queues' limits by device class",
            .implements = {SCORIA_RULE_RESOURCE_CLAIMS}};
  }

  Dra(Host host, Value /*arguments*/) : world_{.host = host} {}

  std::span<const scoria_api_kind> kinds() const override { return api_kinds; }
  Selection selection(uint32_t kind) const override {
    return {.versions = kind == TaintRuleKind ? "v1,v1beta2,v1alpha3" : "v1,v1beta2,v1beta1"};
  }

  void observe_object(const scoria_object_args& change) override {
    placements_.forget_trials();
    placements_.end_patience();
    filter_changed_nodes();
    const std::string name(text(change.name));
    if (change.kind == ClaimKind) observe_claim(concat(change.namespace_name, "/", name), change.object);
    if (change.kind == SliceKind) observe_slice(name, change.object);
    if (change.kind == ClassKind) observe_class(name, change.object);
    if (change.kind == TaintRuleKind) observe_taint_rule(name, change.object);
  }

  void observe_access(const scoria_access_args& access) override { forbidden_.observe(*this, access); }

  void observe_placement(const scoria_placement_args& placement) override {
    placements_.observe(placement);
    // Only the pod's own node gains or loses local devices, and the host asks about that one again.
    world_.inventory.forget_changed_nodes();
  }

  void observe_departure(const Pod& pod) override {
    const std::string uid(text(pod.uid));
    plain_.depart(uid);
    world_.extended.forget(uid);
  }

  void provide(const scoria_provide_args& question) override { supply_.provide(question); }

  bool consume(const scoria_consume_args& question) override {
    if (!Claimant::has_claims(world_, *question.pod)) return false;
    supply_.consume(question);
    return true;
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    if (!Claimant::has_claims(world_, pod)) return false;
    if (const Objection objection = forbidden_.objection()) throw Refusal(*objection);
    if (const PlainDemand* plain = plain_.enter(pod)) {
      signature.add_text(plain->spelling);
      return true;
    }
    sign_claimant(pod, signature);
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    if (const PlainDemand* plain = plain_.enter(pod))
      return std::make_unique<PlainClaimRules>(world_.host, filter_, *plain);
    return std::make_unique<ClaimRules>(world_, filter_, pod);
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    if (!Claimant::has_claims(world_, pod)) return has_seen_slices_ && !wants_cards(world_.host, pod);
    // A plain demand has no options to rank, and any other has a volatile filter already.
    if (plain_.enter(pod) != nullptr) return false;
    sign_claimant(pod, signature);
    return true;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    if (Claimant::has_claims(world_, pod)) return std::make_unique<EarlierOptions>(world_, filter_, pod);
    return std::make_unique<AwayFromDevices>(world_);
  }

  /// The classes in a job's minResources are for the queue plugins to check, like any resource.
  Objection admit(Request& /*request*/) override { return std::nullopt; }

  /// What depends on the node, as with `All` and `firstAvailable`, is the filter's to check.
  Objection charge(Request& request) override {
    if (!Claimant::has_claims(world_, *request.pod)) return std::nullopt;
    const Claimant pod(world_, *request.pod);
    const std::optional<Shortfall> shortfall = Needs(world_, pod).shortfall();
    if (!shortfall) return std::nullopt;
    return refuse(world_.host, request, *shortfall, [&] { return concat("queue ", shortfall->queue->name); });
  }

  bool begin_bind(const Pod& pod, const Node& node) override {
    if (!Claimant::has_claims(world_, pod)) return false;
    const bool has_fresh_plans = placements_.has_just_placed(pod);
    placements_.forget_trials();
    try {
      binds_.begin(pod, node, has_fresh_plans);
    } catch (const Refusal&) {
      filter_changed_nodes();  // It has dropped the pod's plans.
      throw;
    }
    filter_changed_nodes();
    return true;
  }

  void advance_bind(std::string_view uid, BindSteps steps) override {
    placements_.end_patience();
    filter_changed_nodes();
    binds_.advance(std::string(uid), steps);
  }
  void undo_bind(std::string_view uid, BindSteps steps) override { binds_.undo(std::string(uid), steps); }

  void end_bind(std::string_view uid) override {
    placements_.forget_trials();
    for (const std::string& key : binds_.end(std::string(uid))) plain_.review_claim(key);
    filter_changed_nodes();
  }

 private:
  void observe_claim(const std::string& key, Value object) {
    const auto claim = object ? std::make_shared<const Claim>(object, selectors_) : nullptr;
    world_.book.edit(key, [&](ClaimState& state) {
      const std::shared_ptr<const Allocation> before = state.shared_allocation();
      if (!claim || (state.claim && claim->uid != state.claim->uid)) state.plan.reset();
      world_.book.note_owner(key, state.claim.get(), claim.get());
      if (!claim || !claim->allocation || !state.claim || claim->uid != state.claim->uid)
        state.owner_left_at.reset();
      state.claim = claim;
      const Allocation* after = state.allocation();
      const bool changed =
          before != nullptr && after != nullptr ? before->taken != after->taken : before.get() != after;
      if (changed || !state.is_charged_to_other_than("")) recount(state);
    });
    plain_.review_claim(key);
    filter_changed_nodes();
  }

  /// Has the host ask again what the claim's pods take, and what their nodes have.
  void recount(const ClaimState& state) const {
    for (const auto& [uid, user] : state.users) {
      sign_again(world_.host, uid);
      if (const Node* node = world_.host.cluster().nodes[user.node])
        world_.host.provide_again(text(node->name));
    }
  }

  void observe_slice(const std::string& name, Value object) {
    const Inventory::SliceChange change = world_.inventory.observe_slice(name, object);
    if (!std::exchange(has_seen_slices_, true) || change.spans_nodes) {
      invalidate();
    } else {
      plain_.review_slice(change);
    }
    for (const auto& listing : {change.before, change.after}) {
      if (listing) world_.host.provide_again(change.spans_nodes ? "" : listing->slice.location.node_name);
    }
    filter_changed_nodes();
    if (change.after && !change.after->slice.problem.empty()) throw Refusal(change.after->slice.problem);
  }

  void observe_taint_rule(const std::string& name, Value object) {
    world_.inventory.observe_taint_rule(name, object);
    world_.host.provide_again();
    invalidate();
  }

  void observe_class(const std::string& name, Value object) {
    world_.classes.erase(name);
    if (object) world_.classes.try_emplace(name, object, selectors_);
    world_.extended.review(world_.host, world_.classes);
    world_.host.provide_again();
    for (const auto& entry : placements_.placed()) sign_again(world_.host, entry.first);
    filter_.forget_verdicts();
    invalidate();
  }

  void invalidate() {
    plain_.forget_demands();
    world_.host.invalidate();
  }

  void filter_changed_nodes() {
    for (const uint32_t node : world_.inventory.take_changed_nodes()) world_.host.filter_again(node);
  }

  SelectorTable selectors_;
  ForbiddenKinds forbidden_;
  World world_;
  Filter filter_{world_};
  PlainDemands plain_{world_};
  Supply supply_{world_, plain_};
  Placements placements_{world_};
  Binds binds_{world_};
  bool has_seen_slices_ = false;  ///< A cluster without DRA drivers pays for no score.
};

}  // namespace
}  // namespace scoria::dra

SCORIA_EXPORT(scoria::dra::Dra)

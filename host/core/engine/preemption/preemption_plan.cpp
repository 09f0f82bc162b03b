#include "core/engine/preemption/preemption_plan.hpp"

#include "core/engine/gang/gang_placer.hpp"

namespace scoria::host {

bool expected_to_leave(const EngineContext& context, const Pod& pod) {
  return context.now() - context.settings.hold_timeout < pod.leaves_by;
}

bool remove_outranked_reservations(const EngineContext& context, const EvictionScope& scope,
                                   Transaction& transaction) {
  const Transaction::Mark start = transaction.mark();
  const Job& preemptor = *scope.preemptor;
  for (const Job* holder : context.reservations.holders()) {
    if (!Reservations::is_set_aside(*holder)) continue;
    const bool outranked = holder->queue == preemptor.queue ? holder->priority < preemptor.priority
                                                            : scope.reclaim && borrows(*holder->queue);
    if (!outranked) continue;
    for (Pod* pod : holder->held) transaction.remove_tentatively(*pod);
  }
  return transaction.mark() > start;
}

PreemptionPlan::PreemptionPlan(const Framework& framework, Job& job, const EvictionScope& scope)
    : PlacementRun(framework, transaction_),
      job_(job),
      transaction_(framework.context.ledger),
      victims_(framework.context, scope, transaction_),
      search_(framework.context, framework.placer, framework.evaluator, victims_) {
  may_evict = true;
  remove_leaving_pods();
}

void PreemptionPlan::remove_leaving_pods() {
  for (Pod* pod : framework_.context.terminating) {
    if (expected_to_leave(framework_.context, *pod)) transaction_.remove_tentatively(*pod);
  }
  remove_outranked_reservations(framework_.context, victims_.scope(), transaction_);
  leaving_end_ = transaction_.mark();
}

bool PreemptionPlan::passes(const std::function<QuotaStatus()>& ask) {
  const VictimSet::Mark start = victims_.mark();
  const bool passed = search_.relieve_quota(ask);
  victims_.undo_to(start);
  return passed;
}

bool PreemptionPlan::might_fit_idle_nodes(const Framework& framework, Job& job) {
  PreemptionPlan plan(framework, job, {.preemptor = &job, .reserve_only = true, .idle_nodes = true});
  framework.placer.ignores_quota = true;
  const bool placed = fill(plan, PodSet::gang_of(job)).ok();
  framework.placer.ignores_quota = false;
  return placed || plan.search_.out_of_budget();
}

bool PreemptionPlan::place_gang() {
  return fill(*this, PodSet::gang_of(job_)).ok() && finish();
}

bool PreemptionPlan::place_one(Pod& pod) {
  return fill_with_pod(*this, pod).ok() && finish();
}

FillStatus PreemptionPlan::place(Pod& pod) {
  const PlacementStatus status = framework_.placer.place(pod, transaction_);
  if (!status.ok() && !make_room(pod, status.cause)) {
    // Nobody reads why a plan failed: the job keeps the reason why it found no free room.
    static const SharedPendingReason unread = make_pending_reason(PendingCause::Nodes, "");
    return FillStatus(unread);
  }
  nominees_.push_back(&pod);
  // It may be the peer that such a pod lacked.
  std::erase_if(hopeless_, [](const Shape* shape) { return shape->is_volatile; });
  return {};
}

bool PreemptionPlan::make_room(Pod& pod, PlacementStatus::Cause cause) {
  const bool may_take = may_evict && (pod.may_preempt || victims_.scope().reserve_only);
  if (!may_take || cause == PlacementStatus::Hopeless) return false;
  const Domain* domain = framework_.placer.domain();
  if (domain != nullptr && domain->nodes.empty()) return false;
  if (domain != nullptr ? domain->nodes != searched_ : !searched_.empty()) {
    forget_searches();
    searched_ = domain != nullptr ? domain->nodes : std::vector<NodeIndex>();
  }
  if (std::ranges::count(hopeless_, pod.shape->signature, &Shape::signature) > 0) return false;
  if (search_.place(pod, cause)) return true;
  hopeless_.push_back(pod.shape.get());
  return false;
}

void PreemptionPlan::forget_searches() {
  hopeless_.clear();
  search_.forget_nodes();
}

void PreemptionPlan::undo_to(Transaction::Mark mark) {
  if (mark == transaction_.mark()) return;
  victims_.undo_to(victims_.mark_at(mark));
  while (!nominees_.empty() && nominees_.back()->state() == PodState::Pending) nominees_.pop_back();
  forget_searches();
}

bool PreemptionPlan::finish() {
  spare_victims();
  exceeded_share_ = !within_share();
  return !exceeded_share_;
}

/// Victims were taken pod by pod and limit by limit, so later ones may have made earlier ones needless.
void PreemptionPlan::spare_victims() {
  std::vector<VictimSet::Unit*> units;
  for (VictimSet::Unit& unit : victims_.units()) units.push_back(&unit);
  if (units.size() == 1 && nominees_.size() == 1) return;  // The pod did not fit without it.
  // A gang's surplus pods can stay only if the rest of it does, so whole gangs are tried first among equals.
  std::ranges::stable_sort(units, std::greater(), &VictimSet::Unit::cost);

  std::unordered_set<const Job*> broken;
  for (VictimSet::Unit* unit : units) {
    if (broken.contains(unit->job)) continue;
    const std::vector<Pod*> affected = nominees_affected_by(*unit);
    const Transaction::Mark start = transaction_.mark();
    for (Transaction::Mark entry = unit->first; entry < unit->last; ++entry) transaction_.put_back(entry);
    unit->spared = place_again(affected);
    if (unit->spared) continue;
    transaction_.undo_to(start);
    if (unit->cost.breaks_gang) broken.insert(unit->job);
  }
}

/// Those on the unit's nodes, and one of each charge, for the limits. All, if a rule looks beyond one node.
std::vector<Pod*> PreemptionPlan::nominees_affected_by(const VictimSet::Unit& unit) const {
  std::unordered_set<const Node*> nodes;
  for (Transaction::Mark entry = unit.first; entry < unit.last; ++entry)
    nodes.insert(transaction_.log()[entry].before.node);
  std::vector<Pod*> affected;
  std::vector<const Resources*> charges;
  for (Pod* pod : nominees_) {
    const Resources& charge = pod->allocation.charge;
    const bool new_charge =
        std::ranges::none_of(charges, [&](const Resources* seen) { return *seen == charge; });
    if (new_charge) charges.push_back(&charge);
    if (new_charge || pod->shape->is_volatile || nodes.contains(pod->allocation.node))
      affected.push_back(pod);
  }
  return affected;
}

bool PreemptionPlan::place_again(std::span<Pod* const> pods) {
  const Transaction::Mark start = transaction_.mark();
  for (Pod* pod : pods) transaction_.unplace(*pod);
  for (size_t i = 0; i < pods.size(); ++i) {
    const Allocation planned = transaction_.log()[start + i].before;
    if (!framework_.placer.place_on(*pods[i], *planned.node, transaction_, &planned).ok()) return false;
  }
  return true;
}

/// The right to reclaim was judged on estimates. Now the charges are known.
bool PreemptionPlan::within_share() {
  const bool reclaims = std::ranges::any_of(victims_.units(), [this](const VictimSet::Unit& unit) {
    return !unit.spared && unit.job->queue != job_.queue;
  });
  if (!reclaims || victims_.scope().reserve_only) return true;
  const Transaction::Mark start = transaction_.mark();
  Resources claim;
  for (Pod* pod : nominees_) {
    claim.add(pod->allocation.charge);
    transaction_.unplace(*pod);
  }
  const bool within = framework_.context.hooks.shares->claim(job_, claim).ok();
  transaction_.undo_to(start);
  return within;
}

void PreemptionPlan::commit(Decision& decision) {
  EngineContext& context = framework_.context;
  const bool evicts = !victims_.scope().reserve_only;
  Millis last_leaves = context.now();
  for (Transaction::Mark entry = 0; entry < leaving_end_; ++entry) {
    transaction_.put_back(entry);
    last_leaves = std::max(last_leaves, transaction_.log()[entry].pod->leaves_by);
  }
  std::vector<Pod*> evicted;
  for (const VictimSet::Unit& unit : victims_.units()) {
    for (Transaction::Mark entry = unit.first; entry < unit.last && !unit.spared; ++entry) {
      transaction_.put_back(entry);
      if (evicts) evicted.push_back(transaction_.log()[entry].pod);
    }
  }
  for (Pod* victim : evicted) transaction_.set_state(*victim, PodState::Terminating);
  for (Pod* pod : nominees_) transaction_.set_state(*pod, PodState::Held);
  framework_.committer.commit(transaction_, decision,
                              [this](const Pod& victim) { return eviction_reason(victim); });
  if (!evicts) return;

  for (const Pod* victim : evicted) last_leaves = std::max(last_leaves, victim->leaves_by);
  const Millis until =
      context.wakeups.wake_all_at((Quantity(last_leaves) + Quantity(context.settings.hold_timeout)).units());
  for (Pod* pod : nominees_) {
    pod->nominated = true;
    pod->held_until = until;
    context.report(*pod);
    context.set_pending_reason(*pod,
                               make_pending_reason(PendingCause::Eviction,
                                                   concat("room is held on node ", pod->allocation.node->name,
                                                          " until the pods in its way have gone")));
  }
  context.wakeups.nomination_made();  // It may need no victim to leave at all.
}

std::string PreemptionPlan::eviction_reason(const Pod& victim) const {
  const std::string preemptor =
      job_.group ? concat("PodGroup ", job_.full_name()) : concat("pod ", nominees_.front()->full_name());
  const Job& job = *victim.job;
  if (job.queue == job_.queue) {
    return concat("preempted by ", preemptor, ": priority ", job_.priority, " is above ", job.priority,
                  " in queue ", job.queue->name);
  }
  return concat("reclaimed by ", preemptor, ": queue ", job_.queue->name, " is within its share, and queue ",
                job.queue->name, job.queue->missing() ? " has none" : " was above its own");
}

std::string_view PreemptionPlan::remark() const {
  if (search_.out_of_budget()) return "the search for victims ran out of budget";
  return search_.saw_candidates() ? "no permitted eviction would make room" : "";
}

}  // namespace scoria::host

#include "core/engine/preemption/preemption_plan.hpp"

#include "core/engine/gang/gang_placer.hpp"

namespace scoria::host {

bool expected_to_leave(const Context& context, const Pod& pod) {
  return context.now() - context.settings.hold_timeout < pod.leaves_by;
}

bool lift_outranked_holds(const Context& context, const Rights& rights, Transaction& transaction) {
  const Transaction::Mark start = transaction.mark();
  const Job& claimant = *rights.claimant;
  for (const Job* holder : context.holders) {
    if (holder->queue->set_aside_for != holder) continue;
    const bool outranked = holder->queue == claimant.queue ? holder->priority < claimant.priority
                                                           : rights.reclaim && borrows(*holder->queue);
    if (!outranked) continue;
    for (Pod* pod : holder->held) transaction.lift(*pod);
  }
  return transaction.mark() > start;
}

Plan::Plan(const Tools& tools, Job& job, const Rights& rights)
    : Trial(tools, transaction_),
      job_(job),
      transaction_(tools.context.ledger),
      victims_(tools.context, rights, transaction_),
      search_(tools.context, tools.placer, tools.assessor, victims_) {
  may_evict = true;
  lift_leaving_pods();
}

void Plan::lift_leaving_pods() {
  for (Pod* pod : tools_.context.terminating) {
    if (expected_to_leave(tools_.context, *pod)) transaction_.lift(*pod);
  }
  lift_outranked_holds(tools_.context, victims_.rights(), transaction_);
  leaving_end_ = transaction_.mark();
}

bool Plan::passes(const std::function<QuotaAnswer()>& ask) {
  const VictimSet::Mark start = victims_.mark();
  const bool passed = search_.relieve_quota(ask);
  victims_.undo_to(start);
  return passed;
}

bool Plan::might_fit_idle_nodes(const Tools& tools, Job& job) {
  Plan plan(tools, job, {.claimant = &job, .outwait = true, .idle_nodes = true});
  tools.placer.ignores_quota = true;
  const bool placed = !fill(plan, Party::gang_of(job));
  tools.placer.ignores_quota = false;
  return placed || plan.search_.out_of_budget();
}

bool Plan::place_gang() {
  return !fill(*this, Party::gang_of(job_)) && finish();
}

bool Plan::place_one(Pod& pod) {
  return !fill_with_pod(*this, pod) && finish();
}

bool Plan::place(Pod& pod) {
  if (!Trial::place(pod) && !make_room(pod)) return false;
  claimants_.push_back(&pod);
  // It may be the peer that such a pod lacked.
  std::erase_if(hopeless_, [](const Shape* shape) { return shape->is_volatile; });
  return true;
}

bool Plan::make_room(Pod& pod) {
  const bool may_take = may_evict && (pod.may_preempt || victims_.rights().outwait);
  if (!may_take || tools_.placer.miss().kind == Miss::Hopeless) return false;
  const Domain* domain = tools_.placer.domain();
  if (domain != nullptr && domain->nodes.empty()) return false;
  if (domain != nullptr ? domain->nodes != searched_ : !searched_.empty()) {
    forget_searches();
    searched_ = domain != nullptr ? domain->nodes : std::vector<NodeIndex>();
  }
  if (std::ranges::count(hopeless_, pod.shape->signature, &Shape::signature) > 0) return false;
  if (search_.place(pod)) return true;
  hopeless_.push_back(pod.shape.get());
  return false;
}

void Plan::forget_searches() {
  hopeless_.clear();
  search_.forget_nodes();
}

/// Nobody reads why a plan failed: the job keeps the reason why it found no free room.
SharedWait Plan::account_for_miss(Pod& /*pod*/) {
  static const SharedWait unread = make_wait(WaitKind::Nodes, "");
  return unread;
}

void Plan::undo_to(Transaction::Mark mark) {
  if (mark == transaction_.mark()) return;
  victims_.undo_to(victims_.mark_at(mark));
  while (!claimants_.empty() && claimants_.back()->state() == PodState::Pending) claimants_.pop_back();
  forget_searches();
}

bool Plan::finish() {
  spare_victims();
  exceeded_share_ = !within_share();
  return !exceeded_share_;
}

/// Victims were taken pod by pod and limit by limit, so later ones may have made earlier ones needless.
void Plan::spare_victims() {
  std::vector<VictimSet::Unit*> units;
  for (VictimSet::Unit& unit : victims_.units()) units.push_back(&unit);
  if (units.size() == 1 && claimants_.size() == 1) return;  // The pod did not fit without it.
  // A gang's surplus pods can stay only if the rest of it does, so whole gangs are tried first among equals.
  std::ranges::stable_sort(units, std::greater(), &VictimSet::Unit::cost);

  std::unordered_set<const Job*> broken;
  for (VictimSet::Unit* unit : units) {
    if (broken.contains(unit->job)) continue;
    const std::vector<Pod*> affected = claimants_affected_by(*unit);
    const Transaction::Mark start = transaction_.mark();
    for (Transaction::Mark entry = unit->first; entry < unit->last; ++entry) transaction_.put_back(entry);
    unit->spared = place_again(affected);
    if (unit->spared) continue;
    transaction_.undo_to(start);
    if (unit->cost.breaks_gang) broken.insert(unit->job);
  }
}

/// Those on the unit's nodes, and one of each charge, for the limits. All, if a rule looks beyond one node.
std::vector<Pod*> Plan::claimants_affected_by(const VictimSet::Unit& unit) const {
  std::unordered_set<const Node*> nodes;
  for (Transaction::Mark entry = unit.first; entry < unit.last; ++entry)
    nodes.insert(transaction_.log()[entry].before.node);
  std::vector<Pod*> affected;
  std::vector<const Resources*> charges;
  for (Pod* pod : claimants_) {
    const Resources& charge = pod->holding.charge;
    const bool new_charge =
        std::ranges::none_of(charges, [&](const Resources* seen) { return *seen == charge; });
    if (new_charge) charges.push_back(&charge);
    if (new_charge || pod->shape->is_volatile || nodes.contains(pod->holding.node)) affected.push_back(pod);
  }
  return affected;
}

bool Plan::place_again(std::span<Pod* const> pods) {
  const Transaction::Mark start = transaction_.mark();
  for (Pod* pod : pods) transaction_.unplace(*pod);
  for (size_t i = 0; i < pods.size(); ++i) {
    const Holding planned = transaction_.log()[start + i].before;
    if (!tools_.placer.place_on(*pods[i], *planned.node, transaction_, &planned)) return false;
  }
  return true;
}

/// The right to reclaim was judged on estimates. Now the charges are known.
bool Plan::within_share() {
  const bool reclaims = std::ranges::any_of(victims_.units(), [this](const VictimSet::Unit& unit) {
    return !unit.spared && unit.job->queue != job_.queue;
  });
  if (!reclaims || victims_.rights().outwait) return true;
  const Transaction::Mark start = transaction_.mark();
  Resources claim;
  for (Pod* pod : claimants_) {
    claim.add(pod->holding.charge);
    transaction_.unplace(*pod);
  }
  const bool within = !tools_.context.hooks.shares->claim(job_, claim).objects();
  transaction_.undo_to(start);
  return within;
}

void Plan::commit(Decision& decision) {
  Context& context = tools_.context;
  const bool evicts = !victims_.rights().outwait;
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
  for (Pod* pod : claimants_) transaction_.set_state(*pod, PodState::Held);
  tools_.committer.commit(transaction_, decision,
                          [this](const Pod& victim) { return eviction_reason(victim); });
  if (!evicts) return;

  for (const Pod* victim : evicted) last_leaves = std::max(last_leaves, victim->leaves_by);
  const Millis until =
      context.wake_all_at((Quantity(last_leaves) + Quantity(context.settings.hold_timeout)).units());
  for (Pod* pod : claimants_) {
    pod->nominated = true;
    pod->held_until = until;
    context.report(*pod);
    context.set_wait(*pod,
                     make_wait(WaitKind::Eviction, concat("room is held on node ", pod->holding.node->name,
                                                          " until the pods in its way have gone")));
  }
  context.signals.room_freed = true;  // It may need no victim to leave at all.
}

std::string Plan::eviction_reason(const Pod& victim) const {
  const std::string claimant =
      job_.group ? concat("PodGroup ", job_.full_name()) : concat("pod ", claimants_.front()->full_name());
  const Job& job = *victim.job;
  if (job.queue == job_.queue) {
    return concat("preempted by ", claimant, ": priority ", job_.priority, " is above ", job.priority,
                  " in queue ", job.queue->name);
  }
  return concat("reclaimed by ", claimant, ": queue ", job_.queue->name, " is within its share, and queue ",
                job.queue->name, job.queue->missing() ? " has none" : " was above its own");
}

std::string_view Plan::remark() const {
  if (search_.out_of_budget()) return "the search for victims ran out of budget";
  return search_.saw_candidates() ? "no permitted eviction would make room" : "";
}

}  // namespace scoria::host

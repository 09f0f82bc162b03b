#include "core/engine/preemption/victims.hpp"

namespace scoria::host {
namespace {

QueueRank rank_of(const Queue& queue, const Job& preemptor) {
  if (&queue == preemptor.queue) return {.own = true};
  QueueRank rank{.priority = queue.object.priority};
  for (const Queue* above = preemptor.queue; above != nullptr && !queue.within(*above);
       above = above->parent) {
    ++rank.distance;
  }
  return rank;
}

bool lends_itself_to_reclaim(const Queue& queue) {
  return queue.in_tree && queue.object.reclaimable && borrows(queue);
}

/// A missing queue has no share, and a parent's share is its children's before it is its own pods'.
bool has_no_share_against(const Queue& queue, const Job& preemptor) {
  return queue.missing() || (!queue.children.empty() && preemptor.queue->within(queue));
}

bool yields_to(const Queue& queue, const Job& preemptor) {
  return lends_itself_to_reclaim(queue) ||
         (queue.object.reclaimable && has_no_share_against(queue, preemptor));
}

Cost floor_of(const QueueRank& queue, const Job& job) {
  const VictimRank& rank = *job.victim_rank;
  return {queue, rank.priority, rank.whole_size > 0, std::max(rank.whole_size, 1), rank.youth};
}

/// Whether the right to preempt or reclaim reaches this job.
bool reaches(const EvictionScope& scope, const Job& job) {
  const Job& preemptor = *scope.preemptor;
  if (job.queue == preemptor.queue) return scope.preempt && job.priority < preemptor.priority;
  return scope.reclaim && yields_to(*job.queue, preemptor);
}

}  // namespace

bool borrows(const Queue& queue) {
  return queue.share.empty() || std::any_of(queue.share.begin(), queue.share.end(), [&queue](Amount share) {
           return queue.allocated[share.resource] > share.quantity;
         });
}

void Cost::add(const Cost& other) {
  if (pods == 0 || std::tie(other.queue, other.priority) > std::tie(queue, priority)) {
    queue = other.queue;
    priority = other.priority;
  }
  breaks_gang |= other.breaks_gang;
  pods += other.pods;
  age = std::max(age, other.age);
}

Candidates::Candidates(const EngineContext& context, const EvictionScope& scope) : scope_(scope) {
  const Job& preemptor = *scope.preemptor;
  if (scope.preempt || scope.reserve_only)
    offer({{.own = true}, preemptor.queue, preemptor.queue->victims.begin()});
  if (!scope.reclaim && !scope.reserve_only) return;
  // No two jobs rank alike, so the order of the queues does not reach the heap's.
  for (const auto& [name, queue] : context.cluster.queues.all()) {
    if (&queue == preemptor.queue || queue.victims.empty()) continue;
    if (scope.reserve_only || yields_to(queue, preemptor))
      offer({rank_of(queue, preemptor), &queue, queue.victims.begin()});
  }
}

bool Candidates::comes_later(const Source& a, const Source& b) {
  return std::tie(a.rank, (*a.job)->victim_rank) > std::tie(b.rank, (*b.job)->victim_rank);
}

void Candidates::offer(const Source& source) {
  if (source.job == source.queue->victims.end()) return;
  if (source.rank.own && !scope_.reserve_only && (*source.job)->priority >= scope_.preemptor->priority)
    return;
  heap_.push_back(source);
  std::ranges::push_heap(heap_, comes_later);
}

Pod* Candidates::next() {
  if (job_ == nullptr || pod_ == job_->bound.end()) {
    if (heap_.empty()) return nullptr;
    std::ranges::pop_heap(heap_, comes_later);
    Source source = heap_.back();
    heap_.pop_back();
    job_ = *source.job++;
    pod_ = job_->bound.begin();
    offer(source);
    floor_ = floor_of(source.rank, *job_);
  }
  return *pod_++;
}

LocalCandidates::LocalCandidates(const EngineContext& context, const EvictionScope& scope,
                                 const Domain& domain) {
  for (const NodeIndex node : domain.nodes) {
    for (Pod* pod : context.cluster.nodes.at(node)->pods) {
      if (pod->state() != PodState::Bound || pod->job == nullptr || !reaches(scope, *pod->job)) continue;
      ranked_.emplace_back(floor_of(rank_of(*pod->job->queue, *scope.preemptor), *pod->job), pod);
    }
  }
  std::ranges::sort(ranked_, [](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    if (a.second->job != b.second->job) return CheapestVictimFirst()(a.second->job, b.second->job);
    return EvictedFirst()(a.second, b.second);
  });
}

bool VictimSet::covers(const Pod& pod) const {
  const Job* job = pod.job;
  const bool placed = scope_.idle_nodes ? takes_room(pod.state()) : pod.state() == PodState::Bound;
  if (!placed || job == nullptr || job == scope_.preemptor) return false;
  if (scope_.reserve_only) return true;
  if (!pod.object.preemptable || (job->group && !job->group->preemptable)) return false;
  return (job->queue == scope_.preemptor->queue || pod.safe_until <= context_.now()) && reaches(scope_, *job);
}

bool VictimSet::is_surplus(const Pod& pod) const {
  if (scope_.reserve_only) return true;
  // Pods that are not bound yet may never be, so they cannot make another one surplus.
  const Job& job = *pod.job;
  const int32_t unbound = job.count(PodState::Held) + job.count(PodState::Binding);
  if (unbound > 0 && job.view.started - unbound <= job.min_member) return false;
  // Deleting a pod deletes the pods that it owns.
  return !context_.cluster.pods_owned.contains(pod.object.meta.uid) &&
         context_.gangs.need(pod) == Need::Surplus;
}

Cost VictimSet::cost_of(const Pod& pod) const {
  if (scope_.reserve_only) return {.pods = 1};
  const Job& job = *pod.job;
  const bool whole = !is_surplus(pod);
  return {rank_of(*job.queue, *scope_.preemptor), job.priority, whole, whole ? job.count(PodState::Bound) : 1,
          -pod.object.meta.created};
}

bool VictimSet::take(Pod& pod) {
  if (!covers(pod)) return false;
  const Job& job = *pod.job;
  Cost cost = cost_of(pod);
  std::vector<Pod*> pods = {&pod};
  if (cost.breaks_gang) {
    if (job.placed() != job.count(PodState::Bound)) return false;
    for (Pod* member : job.bound) {
      if (member == &pod || member->state() != PodState::Bound) continue;
      if (!covers(*member)) return false;
      pods.push_back(member);
      cost.age = std::max(cost.age, -member->object.meta.created);
    }
  }
  if (!scope_.reserve_only && !permitted(job, pods, cost.breaks_gang)) return false;
  const Transaction::Mark first = transaction_.mark();
  for (Pod* member : pods) transaction_.remove_tentatively(*member);
  units_.push_back({&job, first, transaction_.mark(), cost});
  return true;
}

bool VictimSet::permitted(const Job& job, std::span<Pod* const> pods, bool whole) const {
  const Job& preemptor = *scope_.preemptor;
  if (job.queue != preemptor.queue && !has_no_share_against(*job.queue, preemptor)) {
    Resources charges;
    for (const Pod* pod : pods) charges.add(pod->allocation.charge);
    if (!context_.hooks.shares->gives_back(job, charges, preemptor)) return false;
  }
  return std::ranges::none_of(context_.hooks.victims,
                              [&](const auto& guard) { return !guard->permit(preemptor, pods, whole).ok(); });
}

void VictimSet::undo_to(Mark mark) {
  transaction_.undo_to(mark.transaction);
  units_.resize(mark.units);
}

VictimSet::Mark VictimSet::mark_at(Transaction::Mark point) const {
  return {point,
          static_cast<size_t>(std::ranges::lower_bound(units_, point, {}, &Unit::first) - units_.begin())};
}

Cost VictimSet::cost_since(Mark mark) const {
  Cost cost;
  for (size_t i = mark.units; i < units_.size(); ++i) cost.add(units_[i].cost);
  return cost;
}

}  // namespace scoria::host

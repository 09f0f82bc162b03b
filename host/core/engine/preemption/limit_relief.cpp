#include "core/engine/preemption/limit_relief.hpp"

namespace scoria::host {

bool relieves(const Pod& pod, const QuotaStatus& objection, const Job& claimant) {
  if (pod.job == nullptr || !pod.allocation.charge[objection.short_of].positive()) return false;
  return objection.full_queue != nullptr ? pod.job->queue->within(*objection.full_queue)
                                         : pod.job->namespace_name == claimant.namespace_name;
}

bool goes_by_queue_sums(const QuotaStatus& objection) {
  return objection.full_queue != nullptr && objection.full_queue->demand[objection.short_of].positive();
}

LimitRelief::LimitRelief(const EngineContext& context, const VictimSet& victims, QuotaStatus objection)
    : victims_(victims),
      objection_(std::move(objection)),
      short_of_(context.cluster.resources.mask_of(objection_.short_of)) {
  const auto consider = [&](const Queue& queue) {
    if (queue.victims.empty() || (objection_.full_queue != nullptr && !queue.within(*objection_.full_queue)))
      return;
    for (const auto& policy : victims.rights().policies) {
      if (const std::optional<VictimClass> least = policy->least_class_in(victims.claimant(), queue))
        return offer({*least, &queue, queue.victims.begin()});
    }
  };
  const Queue* full = objection_.full_queue;
  if (full != nullptr && full->parent != nullptr && full->children.empty()) {
    consider(*full);
    return;
  }
  // No two jobs rank alike, so the order of the queues does not reach the heap's.
  for (const auto& [name, queue] : context.cluster.queues.all()) consider(queue);
}

bool LimitRelief::comes_later(const Source& a, const Source& b) {
  return std::tuple(a.least, (*a.job)->victim_rank->order()) >
         std::tuple(b.least, (*b.job)->victim_rank->order());
}

void LimitRelief::offer(const Source& source) {
  if (source.job == source.queue->victims.end()) return;
  if (source.least.tier == VictimClass::OwnQueue && (*source.job)->priority >= victims_.claimant().priority)
    return;
  heap_.push_back(source);
  std::ranges::push_heap(heap_, comes_later);
}

bool LimitRelief::open_next_job() {
  if (heap_.empty()) return false;
  std::ranges::pop_heap(heap_, comes_later);
  Source source = heap_.back();
  heap_.pop_back();
  job_ = *source.job++;
  pod_ = job_->bound.begin();
  offer(source);
  const VictimRank& rank = *job_->victim_rank;
  floor_ = {.highest = {source.least.tier, source.least.queue_priority, rank.priority, rank.priority},
            .accelerators = rank.accelerators,
            .gone_in = rank.grace_period,
            .pods = rank.pods};
  return true;
}

std::optional<VictimUnit> LimitRelief::next(SearchBudget& budget) {
  while (true) {
    const bool more = (job_ != nullptr && pod_ != job_->bound.end()) || open_next_job();
    const bool was_deferred = !deferred_.empty() && (!more || deferred_.begin()->first <= floor_);
    if ((!more && !was_deferred) || !budget.spend(1)) return std::nullopt;
    const Harm expected = was_deferred ? deferred_.begin()->first : floor_;
    Pod* pod = was_deferred ? deferred_.extract(deferred_.begin()).mapped() : *pod_++;
    if (!relieves(*pod, objection_, victims_.claimant())) continue;
    const std::optional<VictimUnit> unit = victims_.units().smallest_with(*pod, short_of_);
    if (!unit) continue;
    if (!was_deferred && unit->extent == VictimUnit::WholeGang && job_->view.started <= job_->min_member)
      pod_ = job_->bound.end();
    if (!victims_.rights().evicts() || unit->harm.without_tie_breaks() <= expected) return unit;
    deferred_.emplace(unit->harm.without_tie_breaks(), pod);
  }
}

}  // namespace scoria::host

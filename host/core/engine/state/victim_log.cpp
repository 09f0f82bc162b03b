#include "core/engine/state/victim_log.hpp"

#include <numeric>

namespace scoria::host {
namespace {

int32_t surplus_of(const Job& job) {
  if (job.group && job.group->evicted_whole) return 0;
  return std::clamp(job.view.started - job.min_member, 0, GangSummary::ample_surplus);
}

}  // namespace

void VictimLog::job_redefined(const Job& job) {
  counts_changed(job);
  note_nodes_of(job);
}

void VictimLog::job_dropped(const Job& job) {
  summaries_.erase(&job);
  whole_summaries_.erase(&job);
  changed_jobs_.erase(&job);
}

const GangSummary& VictimLog::summary_of(const Job& job) {
  const auto [entry, added] = summaries_.try_emplace(&job);
  if (!added && changed_jobs_.erase(&job) == 0 && !settings_.slow) return entry->second;
  whole_summaries_.erase(&job);
  const bool ample = surplus_of(job) == GangSummary::ample_surplus;
  const GangSummary summary = ample ? GangSummary{.surplus = GangSummary::ample_surplus} : summarize(job);
  if (std::exchange(entry->second, summary) != summary && !added) note_nodes_of(job);
  return entry->second;
}

const GangSummary& VictimLog::whole_summary_of(const Job& job) {
  const GangSummary& summary = summary_of(job);
  if (summary.surplus < GangSummary::ample_surplus) return summary;
  const auto [entry, added] = whole_summaries_.try_emplace(&job);
  if (added) entry->second = summarize(job);
  return entry->second;
}

GangSummary VictimLog::summarize(const Job& job) const {
  GangSummary summary{.surplus = surplus_of(job)};
  for (const Pod* pod : job.pods) {
    if (!is_really_placed(*pod)) continue;
    summary.whole.add(Harm::of(*pod, cluster_.resources));
    summary.top_priority = std::max(summary.top_priority, pod->priority);
    summary.pinned |= !pod->object.preemptable;
  }
  return summary;
}

void VictimLog::note_nodes_of(const Job& job) {
  for (const Pod* pod : job.pods) {
    if (takes_room(pod->state())) log_.note(pod->allocation.node->index);
  }
}

void VictimLog::catch_up() {
  while (!changed_jobs_.empty()) summary_of(**changed_jobs_.begin());
  for (const Queue* queue : lending_.take_new_standings()) {
    for (const Job* job : queue->victims) note_nodes_of(*job);
  }
}

const std::vector<NodeIndex>& VictimLog::read(Position& position) {
  catch_up();
  const bool nodes_remembered = cluster_.nodes.log().read(position.nodes, changed_);
  if (!log_.read(position.victims, more_) || !nodes_remembered) {
    changed_.resize(cluster_.nodes.slots());
    std::iota(changed_.begin(), changed_.end(), 0);
  } else if (!more_.empty()) {
    changed_.insert(changed_.end(), more_.begin(), more_.end());
    std::ranges::sort(changed_);
    changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  }
  return changed_;
}

}  // namespace scoria::host

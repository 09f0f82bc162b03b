#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

EngineContext::EngineContext(Cluster& records, Hooks& plugin_hooks, const Settings& configured)
    : cluster(records),
      hooks(plugin_hooks),
      settings(configured),
      ledger(records, [&plugin_hooks](const Pod& pod, Sign sign, bool trial) {
        const PlacementEvent event = sign == Sign::Plus ? PlacementEvent::Placed : PlacementEvent::Unplaced;
        for (const auto& observer : plugin_hooks.placements) observer->observe(event, pod, trial);
      }) {
  for (size_t i = 0; i < rule_names.size(); ++i) {
    implemented.add(static_cast<Rule>(i), std::ranges::count(hooks.implements, rule_names[i]) > 0);
  }
}

Millis EngineContext::wake_after(Millis delay, const Job& job) {
  deadlines.insert({now() + delay, Deadline::OneJob, job.key});
  return now() + delay;
}

Millis EngineContext::wake_all_at(Millis time, std::string plugin) {
  // Whole seconds, so that a burst of deadlines wakes everything once.
  constexpr Millis second = 1000;
  time = (Quantity(time) + Quantity(second - 1)).units() / second * second;
  const Deadline::Subject subject = plugin.empty() ? Deadline::Everything : Deadline::OnePlugin;
  if (time > now()) deadlines.insert({time, subject, std::move(plugin)});
  return time;
}

void EngineContext::set_pending_reason(Pod& pod, SharedPendingReason pending_reason) {
  if (pod.pending_reason == pending_reason) return;
  if (pending_reason && !(pod.pending_reason && *pod.pending_reason == *pending_reason)) report(pod);
  pod.pending_reason = std::move(pending_reason);
}

void EngineContext::report(Pod& pod) {
  if (!std::exchange(pod.status_changes, true)) status_changes_.pods.push_back(pod.object.meta.uid);
}

void EngineContext::report(Job& job) {
  status_changes_.queues = true;
  if (job.group && !std::exchange(job.status_changes, true)) status_changes_.jobs.push_back(job.key);
}

void EngineContext::warn(std::string api_version, std::string kind, const Meta& meta, std::string reason,
                         std::string message) {
  status_changes_.warnings.push_back(
      {std::move(api_version), std::move(kind), name_of(meta), std::move(reason), std::move(message)});
}

StatusChanges EngineContext::take_status_changes() {
  for (const std::string& uid : status_changes_.pods) {
    if (Pod* pod = find_in(cluster.pods, uid)) pod->status_changes = false;
  }
  for (const std::string& key : status_changes_.jobs) {
    if (Job* job = find_in(cluster.jobs, key)) job->status_changes = false;
  }
  return std::exchange(status_changes_, {});
}

void EngineContext::track(Pod& pod) {
  if (pod.state() == PodState::Terminating) {
    terminating.insert(&pod);
  } else {
    terminating.erase(&pod);
  }
  if (pod.state() != PodState::Held && std::exchange(pod.nominated, false)) report(pod);
  if (pod.job == nullptr) return;
  Job& job = *pod.job;
  if (!job.held.empty()) {
    holders.insert(&job);
  } else if (holders.erase(&job) > 0) {
    job.progress.held_whole = false;
    if (job.queue->set_aside_for == &job) job.queue->set_aside_for = nullptr;
  }
}

void EngineContext::recompute(Job& job) {
  signals.room_freed |= ledger.recompute(job);
  signals.demand_changed |= job.group != nullptr;
  const auto file = [&job](std::set<Job*, ByArrival>& jobs, bool belongs) {
    if (belongs) {
      jobs.insert(&job);
    } else {
      jobs.erase(&job);
    }
  };
  // What the job no longer needs, it must ask for again.
  for (const auto [resource, approved] : Resources(job.approved))
    job.approved.add(resource, approved.beyond(job.unmet[resource] + job.allocated[resource]) * -1);
  if (job.reserved == job.unmet) job.denied.clear();
  file(reservers, !job.reserved.empty());
  file(unapproved, job.admitted && job.reserved != job.unmet && job.denied != job.unmet);
}

SharedPendingReason EngineContext::unimplemented(RuleSet rules, std::string_view subject) const {
  const std::string_view rule = rules.first_beyond(implemented);
  if (rule.empty()) return nullptr;
  return make_pending_reason(PendingCause::Refused, concat(subject, " needs the rule \"", rule,
                                                           "\", which no loaded plugin implements"));
}

bool EngineContext::gangs_agree(const Job& job) const {
  return std::ranges::all_of(hooks.gangs, [&job](const auto& gang) { return gang->whole(job); });
}

Status EngineContext::viability(const Job& job) const {
  for (const auto& gang : hooks.gangs) {
    if (Status answer = gang->viable(job); !answer.ok()) return answer;
  }
  return {};
}

bool EngineContext::may_run(std::span<Pod* const> pods) const {
  const Job& job = *pods.front()->job;
  return whole(job) &&
         std::ranges::all_of(pods, [&](const Pod* pod) { return job.lack_of(pod->subgroup) == 0; });
}

std::vector<NodeIndex> EngineContext::nodes_of(const Domain* domain) const {
  if (domain != nullptr) return domain->nodes;
  std::vector<NodeIndex> present;
  for (NodeIndex node = 0; node < cluster.nodes.slots(); ++node) {
    if (cluster.nodes.at(node) != nullptr) present.push_back(node);
  }
  return present;
}

Need EngineContext::need(const Pod& pod) const {
  const bool started = pod.state() != PodState::Pending;
  Need most = pod.job->view.started == 0 ? Need::ForJob : Need::Surplus;
  for (const auto& gang : hooks.gangs) most = std::max(most, gang->need(pod, started));
  return most;
}

}  // namespace scoria::host

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

EngineContext::EngineContext(Cluster& records, Hooks& plugin_hooks, const Settings& configured)
    : cluster(records),
      hooks(plugin_hooks),
      settings(configured),
      ledger(records, [this](const Pod& pod, Sign sign, bool tentative) {
        if (pod.job != nullptr) victim_log.counts_changed(*pod.job);
        const PlacementEvent event = sign == Sign::Plus ? PlacementEvent::Placed : PlacementEvent::Unplaced;
        for (const auto& observer : hooks.placements) observer->observe(event, pod, tentative);
      }) {
  for (size_t i = 0; i < rule_names.size(); ++i) {
    implemented.add(static_cast<Rule>(i), std::ranges::count(hooks.implements, rule_names[i]) > 0);
  }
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
  status_changes_.ended_jobs = accounting.take_ended_jobs();
  return std::exchange(status_changes_, {});
}

void EngineContext::track(Pod& pod) {
  if (pod.state() == PodState::Terminating) {
    terminating.insert(&pod);
  } else {
    terminating.erase(&pod);
  }
  if (pod.state() != PodState::Held && std::exchange(pod.nominated, false)) report(pod);
  if (pod.job != nullptr) holds.pod_changed(pod);
  timetable.pod_changed(pod, pod.allocation.node);
  movable.track(pod);
  accounting.track(pod);
}

void EngineContext::evict(Pod& pod, Transaction& transaction) {
  Allocation allocation = pod.allocation;
  allocation.state = PodState::Terminating;
  allocation.leaves_soon = true;
  transaction.set(pod, std::move(allocation));
}

void EngineContext::watch_departure(Pod& pod) {
  const Millis change = pod.allocation.leaves_soon
                            ? (Quantity(pod.leaves_by) + Quantity(settings.hold_timeout)).units()
                            : pod.leaves_by - settings.longest_grace_wait;
  if (change > now()) wakeups.wake_at(change, pod);
}

SchedulingStatus EngineContext::check_implemented(RuleSet rules, std::string_view subject) const {
  const std::string_view rule = rules.first_beyond(implemented);
  if (rule.empty()) return {};
  return must_wait(PendingCause::Refused,
                   concat(subject, " needs the rule \"", rule, "\", which no loaded plugin implements"));
}

std::vector<NodeIndex> EngineContext::nodes_of(const Domain* domain) const {
  if (domain != nullptr) return domain->nodes;
  std::vector<NodeIndex> present;
  for (NodeIndex node = 0; node < cluster.nodes.slots(); ++node) {
    if (cluster.nodes.at(node) != nullptr) present.push_back(node);
  }
  return present;
}

}  // namespace scoria::host

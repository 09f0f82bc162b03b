#include "core/engine/time/maintenance.hpp"

#include "base/json/writer.hpp"
#include "core/engine/preemption/eviction_check.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view maintenance_key = "scoria/maintenance";
/// A pod that a guard protects is tried again after this time.
constexpr Millis drain_retry = 60'000;
/// Pods are looked at from this long before a window, so longer grace periods reach into it.
constexpr Millis drain_lead = 3'600'000;

}  // namespace

bool ends_before_maintenance(const Settings& settings, const Pod& pod, const Node& node, Millis start) {
  if (!node.maintenance || pod.object.owner_is_daemon_set) return true;
  const std::optional<MaintenanceWindow> window = node.maintenance->from(start);
  if (!window || pod.gone_by(start) <= window->start) return true;
  // A pod that outruns its estimate is evicted.
  const bool can_be_drained = settings.actions.evicts() && is_preemptable(pod);
  if (can_be_drained && pod.run_time.expected_end(start) <= window->start) return true;
  if (pod.run_time.is_limited() || start + pod.run_time.estimate > window->start) return false;
  return start + (window->daily && can_be_drained ? 0 : settings.maintenance_lead) < window->start;
}

std::optional<MaintenanceWindow> Maintenance::next_window(const Node& node) {
  std::vector<MaintenanceWindow> windows;
  const Value annotation = Value(node.view.annotations)[maintenance_key];
  if (auto own = parse_maintenance_windows(annotation.text())) windows = std::move(*own);
  if (!windows.empty() || annotation.text().empty()) {
    unreadable_.erase(node.name);
  } else if (std::exchange(unreadable_[node.name], annotation.text()) != annotation.text()) {
    context_.warn("v1", "Node", node.object.meta, "UnreadableMaintenance",
                  concat(maintenance_key, ": ", json_string(annotation.text()), not_a_window));
  }
  for (const auto& [label, theirs] : context_.settings.maintenance) {
    const Value value = Value(node.view.labels)[label.first];
    if (value && value.text() == label.second) windows.insert(windows.end(), theirs.begin(), theirs.end());
  }
  std::optional<MaintenanceWindow> first;
  for (const MaintenanceWindow& window : windows) {
    const std::optional<MaintenanceWindow> next = window.from(context_.now());
    if (next && (!first || next->start < first->start)) first = next;
  }
  return first;
}

void Maintenance::update(const std::string& node_name, bool is_due) {
  Node* node = context_.cluster.nodes.find(node_name);
  if (node == nullptr || !node->present) unreadable_.erase(node_name);
  const std::optional<MaintenanceWindow> window =
      node != nullptr && node->present && node->in_pool ? next_window(*node) : std::nullopt;
  if (window) {
    context_.timetable.maintained_nodes.insert(node_name);
  } else {
    context_.timetable.maintained_nodes.erase(node_name);
  }
  if (node == nullptr) return;
  const bool is_on = window && window->start <= context_.now();
  const bool changed = node->maintenance != window || node->under_maintenance != is_on;
  if (window && (changed || is_due)) due_.insert(node_name);
  if (!changed) return;
  node->maintenance = window;
  node->under_maintenance = is_on;
  if (window) context_.wakeups.wake_at(is_on ? window->end : window->start, *node);
  context_.cluster.nodes.log().note(node->index);
  context_.ledger.recompute(*node);
  context_.accounting.node_changed(*node);
  context_.timetable.mark_all_stale();
  context_.wakeups.node_changed();
}

void Maintenance::drain(Decision& decision) {
  for (const std::string& name : std::exchange(due_, {})) {
    const Node* node = context_.cluster.nodes.find(name);
    if (node == nullptr || !node->maintenance || !context_.settings.actions.evicts()) continue;
    const Millis first_look = node->maintenance->start - drain_lead;
    const Millis next = first_look > context_.now() ? first_look : drain(*node, decision);
    if (next < node->maintenance->end) context_.wakeups.wake_at(next, *node);
  }
}

/// Returns when to look at the node again.
Millis Maintenance::drain(const Node& node, Decision& decision) {
  const Millis start = node.maintenance->start;
  const Millis now = context_.now();
  // Pods may still come until the window opens.
  Millis next = now + drain_retry < start ? start - drain_retry : unknown_end;
  std::vector pods = node.pods;
  std::ranges::sort(pods, ByArrival());
  for (Pod* pod : pods) {
    if (!is_really_placed(*pod) || !is_preemptable(*pod) || pod->object.owner_is_daemon_set) continue;
    const bool ends_in_time = now < start && pod->gone_by(pod->start_time()) <= start;
    const Millis time =
        ends_in_time ? start : start - context_.settings.grace_for_victim(pod->object.grace_period);
    if (time > now) {
      next = std::min(next, time);
      continue;
    }
    const bool is_bound = pod->job->count(PodState::Binding) == 0;
    const std::vector<Pod*> unit = is_bound ? with_its_gang(context_, *pod) : std::vector<Pod*>();
    if (is_bound && may_evict(context_, *pod->job, unit, EvictionKind::Maintenance) == Permission::Yes) {
      evict_pods(framework_, unit, EvictionKind::Maintenance,
                 concat("node ", node.name, " has maintenance from ", format_time(start)), decision);
    } else {
      next = std::min(next, now + drain_retry);
    }
  }
  return next;
}

}  // namespace scoria::host

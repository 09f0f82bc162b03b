#include "tools/simulate/pod_history.hpp"

#include "base/text.hpp"

namespace scoria::host {
namespace {

std::string key_of(std::string_view namespace_name, std::string_view name) {
  return concat(namespace_name, "/", name);
}

}  // namespace

PodHistory::Entry* PodHistory::find(std::string_view namespace_name, std::string_view name) const {
  Entry* const* found = find_in(by_name_, key_of(namespace_name, name));
  return found != nullptr ? *found : nullptr;
}

std::optional<std::string> PodHistory::note(const PodObject& pod) {
  Entry*& entry = by_name_[key_of(pod.meta.namespace_name, pod.meta.name)];
  std::optional<std::string> replaced;
  if (entry == nullptr) {
    entry = &entries_.emplace_back();
  } else if (entry->gone || entry->meta.uid != pod.meta.uid) {
    if (!entry->gone) replaced = entry->meta.uid;
    *entry = {};
  }
  const bool ours = std::ranges::find(settings_.names, pod.scheduler_name) != settings_.names.end();
  entry->meta = pod.meta;
  entry->foreign_scheduler = ours || !pod.node_name.empty() ? "" : pod.scheduler_name;
  entry->denial.clear();
  entry->finished = pod.phase == PodPhase::Succeeded || pod.phase == PodPhase::Failed;
  return replaced;
}

void PodHistory::note_denial(const PodObject& pod, std::string_view reason) {
  note(pod);
  Entry& entry = *find(pod.meta.namespace_name, pod.meta.name);
  entry.denial = concat("the webhook denies it: ", reason);
  entry.foreign_scheduler = {};
}

void PodHistory::note(const Decision& decision) {
  for (const Bind& bind : decision.binds) {
    Entry& entry = *find(bind.pod.namespace_name, bind.pod.name);
    entry.placed_here = true;
    entry.placed_at = cluster_.now();
    entry.annotations = find_in(cluster_.pods, bind.pod.uid)->device_record;
  }
  for (const Eviction& eviction : decision.evictions) note_end(eviction.pod, Fate::Evicted, eviction.reason);
}

void PodHistory::note_end(const ObjectName& pod, Fate fate, std::string reason) {
  Entry& entry = *find(pod.namespace_name, pod.name);
  entry.end = std::make_unique<PodOutcome>(outcome_of(entry, find_in(cluster_.pods, pod.uid)));
  entry.end->fate = fate;
  entry.end->reason = std::move(reason);
}

void PodHistory::note_removal(std::string_view namespace_name, std::string_view name) {
  if (Entry* entry = find(namespace_name, name)) entry->gone = true;
}

std::string_view PodHistory::uid_of(std::string_view namespace_name, std::string_view name) const {
  const Entry* entry = find(namespace_name, name);
  return entry != nullptr && !entry->gone ? std::string_view(entry->meta.uid) : "";
}

PodOutcome PodHistory::outcome_of(const Entry& entry, const Pod* pod) const {
  PodOutcome outcome{.namespace_name = std::string(entry.meta.namespace_name),
                     .name = std::string(entry.meta.name),
                     .reason = entry.denial};
  if (!entry.foreign_scheduler.empty()) {
    outcome.reason = concat("its schedulerName is ", entry.foreign_scheduler,
                            ", and this scheduler takes only ", listed(settings_.names));
    return outcome;
  }
  if (pod == nullptr) return outcome;
  if (pod->job != nullptr && pod->job->queue != nullptr) outcome.queue = pod->job->queue->name;
  if (!takes_room(pod->state()) || pod->state() == PodState::Held) {
    outcome.reason = why_it_waits(*pod);
    return outcome;
  }
  outcome.fate = entry.placed_here ? Fate::Bound : Fate::Running;
  outcome.node = pod->allocation.node->name;
  outcome.devices = devices_of(*pod, cluster_);
  outcome.annotations = entry.annotations;
  if (tells_times_ && entry.placed_here) outcome.bound_at = entry.placed_at;
  return outcome;
}

std::vector<PodOutcome> PodHistory::outcomes() const {
  std::vector<PodOutcome> outcomes;
  outcomes.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    if (entry.end) {
      outcomes.push_back(*entry.end);
    } else if (!entry.gone && !entry.finished) {
      const Pod* pod = find_in(cluster_.pods, entry.meta.uid);
      if (pod != nullptr || !entry.foreign_scheduler.empty() || !entry.denial.empty())
        outcomes.push_back(outcome_of(entry, pod));
    }
  }
  return outcomes;
}

}  // namespace scoria::host

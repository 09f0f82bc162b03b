#include "core/loader/containment/quarantine.hpp"

#include <algorithm>
#include <limits>

namespace scoria::host {
namespace {

// A plugin is taken out when the penalties of one hook reach the limit with no answer between them. A hang
// counts for more, since all scheduling waits for it.
constexpr int crash_penalty = 1;
constexpr int hang_penalty = 3;
constexpr int penalty_limit = 8;
// A plugin that fails at random keeps answering, so it is also taken out after a burst of incidents.
constexpr int burst_limit = 32;
constexpr Millis burst_gap = 60'000;

constexpr Millis first_pause = 60'000;
constexpr Millis longest_absence = 3'600'000;

constexpr size_t failures_per_job = 2;
constexpr size_t failures_per_shape = 2;
constexpr size_t failures_per_node = 3;
constexpr size_t remembered_objects = 16'384;

constexpr std::string_view predicate_sign = "predicate.sign";

/// These hooks say what nodes have and what running pods hold. They are worth another restart, so only a
/// failure in the same hook keeps a subject from them.
bool keeps_accounts(std::string_view hook) {
  constexpr auto hooks = std::to_array<std::string_view>(
      {"device.discover", "device.decode", "device.handover", "supply.provide", "supply.consume",
       "observe.placement", "observe.departure"});
  return std::ranges::find(hooks, hook) != hooks.end();
}

bool only_frees(std::string_view hook) {
  return hook == "destroy" || hook == static_destructors || hook.ends_with(".release") ||
         hook == "device.release_detail";
}

/// The plugin schedules as well without these. A stored state that makes it crash would otherwise keep it out
/// for ever.
bool is_dispensable(std::string_view hook) {
  return hook == "upkeep.report" || hook == "upkeep.save" || hook == "upkeep.restore";
}

PluginUse use_after(std::string_view hook) {
  if (hook == static_initialisers || hook == entry_symbol) return PluginUse::NotOpened;
  return hook == "create" || hook == "extension" ? PluginUse::NotCreated : PluginUse::TakenOut;
}

ObjectName object_name_of(const scoria_pod& pod) {
  return {concat(pod.namespace_name), concat(pod.name), concat(pod.uid)};
}

std::string uid_in(Value object) {
  return std::string(object["metadata"]["uid"].text());
}

/// Returns the pod that gets the event. A job's first pod stands for it.
std::optional<ObjectName> pod_to_warn(SubjectKind kind, const Subject& subject) {
  const scoria_job* job = subject.job;
  const bool is_outsider = subject.pod == nullptr || subject.pod->job != job;
  if (kind == SubjectKind::Job && job != nullptr && is_outsider)
    return job->pod_count > 0 ? std::optional(object_name_of(*job->pods[0])) : std::nullopt;
  if (subject.pod != nullptr) return object_name_of(*subject.pod);
  return subject.shape != nullptr ? std::optional(subject.shape->pod) : std::nullopt;
}

std::string words_for(SubjectKind kind, const Subject& subject) {
  switch (kind) {
    case SubjectKind::Shape:
      return "pods like this one";
    case SubjectKind::ShapeOnNode:
      return concat("pods like ", subject.shape->pod.namespace_name, "/", subject.shape->pod.name,
                    " on node ", subject.node->name);
    case SubjectKind::Node:
      return concat("node ", subject.node->name);
    default:
      return concat("this ", subject_kind_names[static_cast<size_t>(kind)]);
  }
}

}  // namespace

Quarantine::Quarantine(std::string plugin, Versions versions, std::span<const Incident> history,
                       std::optional<Millis> now)
    : plugin_(std::move(plugin)), versions_(std::move(versions)), pauses_end_(now.has_value()) {
  for (const Incident& incident : history) {
    if (incident.version == versions_.of_file || incident.version == versions_.of_instance) learn(incident);
  }
  if (now && pause_has_ended(*now)) put_back();
}

void Quarantine::learn(const Incident& incident) {
  if (incident.what.empty()) {
    penalties_.erase(incident.hook);
    return;
  }
  ++incidents_;
  if (pause_has_ended(incident.time)) put_back();
  if (only_frees(incident.hook) || is_dispensable(incident.hook)) {
    skipped_.insert(incident.hook);
    return;
  }
  if (incident.keys.several_nodes && !std::exchange(splits_batches_, true)) return;

  burst_ = incident.time - std::exchange(last_incident_, incident.time) < burst_gap ? burst_ + 1 : 1;
  int& penalty = penalties_[incident.hook];
  penalty += incident.what == call_hung ? hang_penalty : crash_penalty;
  // If nothing new can be quarantined, the same call would fail again after every restart.
  if (!blame(incident) || penalty >= penalty_limit || burst_ >= burst_limit) take_out(incident);
}

/// Returns whether anything is newly quarantined.
bool Quarantine::blame(const Incident& incident) {
  const SubjectKeys& keys = incident.keys;
  if (keys.several_nodes) return false;
  if (keys.own == 0 && keys.shape == 0) return add(keys.node, SubjectKind::Node, incident);
  if (keys.own == 0) return blame_shape(incident);
  if (failures_within(keys.node, keys.own) >= failures_per_node) blame_node_for_pods(incident);

  const bool is_new = add(keys.own, keys.own_kind, incident);
  const SubjectKind whole = keys.own_kind == SubjectKind::Object ? SubjectKind::Object : SubjectKind::Job;
  for (const uint64_t group : {keys.job, keys.owner}) {
    if (failures_within(group, keys.own) >= failures_per_job) add(group, whole, incident);
  }
  return is_new;
}

/// If pods fail on a second node too, they are the cause. A tenant's bad pods so cost one node at most.
void Quarantine::blame_node_for_pods(const Incident& incident) {
  const uint64_t node = incident.keys.node;
  if (!node_blamed_for_pods_) {
    if (add(node, SubjectKind::Node, incident)) node_blamed_for_pods_ = node;
  } else if (*node_blamed_for_pods_ != node) {
    std::erase_if(entries_, [&](const auto& entry) {
      return entry.first == *node_blamed_for_pods_ && entry.second.hook == incident.hook;
    });
  }
}

bool Quarantine::blame_shape(const Incident& incident) {
  const SubjectKeys& keys = incident.keys;
  if (keys.node == 0) return add(keys.shape, SubjectKind::Shape, incident);
  if (keys.passed_elsewhere) {
    add(keys.node, SubjectKind::Node, incident);
    return true;
  }
  ++unclear_failures_;
  if (failures_within(keys.shape, keys.node) >= failures_per_shape) {
    // The shape explains these failures. If they counted, a tenant's three bad pods would cost two nodes.
    for (const uint64_t node : failed_members_[keys.shape]) failed_members_[node].erase(keys.shape);
    return add(keys.shape, SubjectKind::Shape, incident);
  }
  if (failures_within(keys.node, keys.shape) >= failures_per_node)
    add(keys.node, SubjectKind::Node, incident);
  return add(keys.shape_on_node(), SubjectKind::ShapeOnNode, incident);
}

bool Quarantine::add(uint64_t key, SubjectKind kind, const Incident& incident) {
  const auto [first, last] = entries_.equal_range(key);
  if (key == 0 ||
      std::any_of(first, last, [&](const auto& known) { return known.second.hook == incident.hook; }))
    return false;
  entries_.emplace(key, Entry{kind, incident.hook, failure_in(incident)});
  splits_batches_ |= kind == SubjectKind::Node || kind == SubjectKind::ShapeOnNode;
  return true;
}

/// Adds the member, and returns how many different ones have failed.
size_t Quarantine::failures_within(uint64_t group, uint64_t member) {
  if (group == 0) return 0;
  std::set<uint64_t>& members = failed_members_[group];
  members.insert(member);
  return members.size();
}

void Quarantine::take_out(const Incident& incident) {
  if (!taken_out()) {
    signs_ = true;
    pause_ = std::clamp(2 * pause_, first_pause, longest_absence);
    pause_ends_ = pauses_end_ ? incident.time + pause_ : std::numeric_limits<Millis>::max();
  }
  use_ = std::max(use_, use_after(incident.hook));
  signs_ &= incident.hook != predicate_sign;
  absence_ = concat("plugin ", plugin_, " is taken out, since it ", incident.what, " in ", incident.hook);
  penalties_.clear();
  burst_ = 0;
}

std::string Quarantine::failure_in(const Incident& incident) const {
  return concat("plugin ", plugin_, " ", incident.what, " in ", incident.hook);
}

size_t Quarantine::count(SubjectKind kind) const {
  std::set<uint64_t> keys;
  for (const auto& [key, entry] : entries_) {
    if (entry.kind == kind) keys.insert(key);
  }
  return keys.size();
}

const Quarantine::Entry* Quarantine::find(std::string_view hook, std::initializer_list<uint64_t> keys) const {
  for (const uint64_t key : keys) {
    for (auto [entry, last] = entries_.equal_range(key); entry != last; ++entry) {
      if (entry->second.hook == hook || !keeps_accounts(hook)) return &entry->second;
    }
  }
  return nullptr;
}

std::optional<Status> Quarantine::check(std::string_view hook, const Subject& subject) {
  if (skipped_.contains(hook))
    return Status{Status::Fault, concat("plugin ", plugin_, " has crashed or hung in ", hook)};
  const SubjectKeys keys = keys_of(subject);
  if (const Entry* entry =
          find(hook, {keys.own, keys.job, keys.owner, keys.shape, keys.node, keys.shape_on_node()}))
    return Status{Status::Fault, announce(*entry, subject)};
  if (!taken_out()) return std::nullopt;
  if (hook != predicate_sign) return absence();
  return signs_ ? std::nullopt : std::optional(Status{Status::Skip});
}

std::optional<std::string> Quarantine::check_node(std::string_view hook, const Subject& subject) {
  const SubjectKeys keys = keys_of(subject);
  const Entry* entry = find(hook, {keys.node, keys.shape_on_node()});
  if (entry == nullptr) return std::nullopt;
  announce(*entry, subject);
  return concat("on which ", entry->failure);
}

bool Quarantine::skips(std::string_view hook) const {
  return only_frees(hook) ? skipped_.contains(hook) : taken_out();
}

void Quarantine::note_answer(std::string_view hook) {
  const auto penalty = penalties_.find(hook);
  if (penalty == penalties_.end()) return;
  penalties_.erase(penalty);
  record_recovery(versions_.of_instance, hook);
}

/// Returns the reason, and warns the objects that it concerns.
std::string Quarantine::announce(const Entry& entry, const Subject& subject) {
  const SubjectKind kind = entry.kind;
  std::string message = concat("quarantined, since ", entry.failure, " for ", words_for(kind, subject));
  if (kind == SubjectKind::Node || kind == SubjectKind::ShapeOnNode)
    warn("v1", "Node", {"", concat(subject.node->name), uid_in(subject.node->object)}, message);
  if (kind == SubjectKind::Queue) {
    warn("scheduling.volcano.sh/v1beta1", "Queue",
         {"", concat(subject.queue->name), uid_in(subject.queue->object)}, message);
  }
  if (kind == SubjectKind::Object && subject.object_kind != nullptr) {
    const scoria_object_args& object = *subject.object;
    warn(subject.object_kind->api_version, subject.object_kind->kind,
         {concat(object.namespace_name), concat(object.name), uid_in(object.object)}, message);
  }
  if (std::optional<ObjectName> pod = pod_to_warn(kind, subject); pod && kind != SubjectKind::Node)
    warn("v1", "Pod", std::move(*pod), message);
  return message;
}

void Quarantine::warn(std::string api_version, std::string kind, ObjectName object,
                      const std::string& message) {
  // Only a leader takes the warnings.
  if (object.name.empty() || warnings_.size() >= remembered_objects) return;
  if (warned_.size() >= remembered_objects) warned_.clear();
  if (!warned_.insert(KeyHash(kind).add(object.name).add(object.uid).key()).second) return;
  warnings_.push_back({std::move(api_version), std::move(kind), std::move(object), "Quarantined", message});
}

}  // namespace scoria::host

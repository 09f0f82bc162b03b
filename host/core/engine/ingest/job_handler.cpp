#include "core/engine/ingest/job_handler.hpp"

#include "core/engine/ingest/workload_group.hpp"
#include "core/engine/placement/probe_pod.hpp"
#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

/// Whether two versions of an object differ in status and bookkeeping only.
bool same_intent(const Meta& a, const Meta& b) {
  const Value x = a.document.root();
  const Value y = b.document.root();
  return x && a.uid == b.uid && same_value(x["spec"], y["spec"]) &&
         same_value(x["metadata"]["annotations"], y["metadata"]["annotations"]) &&
         same_value(x["metadata"]["labels"], y["metadata"]["labels"]);
}

constexpr std::string_view namespace_queue_key = "scheduling.volcano.sh/queue-name";

std::string_view declared_queue(const Job& job) {
  const GroupObject* group = job.group.get();
  const bool group_names_queue =
      group != nullptr && (group_kind(group->api).names_queue || !group->queue_name.empty());
  return group_names_queue ? group->queue_name : job.implicit_spec.queue_name;
}

/// Volcano's webhook gives a new PodGroup its namespace's queue in place of "default". Pods are placed before
/// the controller has made their group, so the same goes for every job that has no such group of its
/// author's.
bool takes_namespace_queue(const Job& job) {
  const bool authored = job.group && group_kind(job.group->api).names_queue && !job.implicit_spec.implicit;
  return !authored && (declared_queue(job).empty() || declared_queue(job) == "default");
}

void set_role_minimums(Job& job) {
  for (scoria_role& role : job.roles) role.minimum = 0;
  job.drop_unused_roles();
  if (!job.group) return;
  for (const auto& [role, minimum] : job.group->role_minimums)
    job.roles[job.role_index(role)].minimum = minimum;
}

/// An observer may count a pod under its queue, so to it, a pod whose job moves has changed.
void announce_placements(const Hooks& hooks, const Job& job, PlacementEvent event) {
  for (const Pod* pod : job.pods) {
    if (!takes_room(pod->state())) continue;
    for (const auto& observer : hooks.placements) observer->observe(event, *pod, false);
  }
}

}  // namespace

Job& JobHandler::find_or_add(GroupApi api, std::string_view namespace_name, std::string_view name) {
  const std::string key = Job::key_of(api, namespace_name, name);
  const auto [entry, added] = context_.cluster.jobs.try_emplace(key, key, job_arrivals_ + 1);
  Job& job = entry->second;
  if (added) {
    ++job_arrivals_;
    job.namespace_name = namespace_name;
    job.name = name;
    job.space = &context_.cluster.namespaces[job.namespace_name];
    ++job.space->job_count;
    context_.lifecycle.created(job);
  }
  return job;
}

/// The queue that the job would be in if it had no pods on nodes.
std::string_view JobHandler::named_queue(const Job& job) const {
  const std::string* inherited =
      takes_namespace_queue(job) ? find_in(namespace_queues_, job.namespace_name) : nullptr;
  const std::string_view name =
      inherited != nullptr && !inherited->empty() ? *inherited : declared_queue(job);
  return name.empty() ? context_.settings.default_queue : name;
}

void JobHandler::set_priority_and_size(Job& job) const {
  const GroupObject* group = job.group.get();
  job.priority = job.implicit_spec.priority;
  if (group != nullptr && group_kind(group->api).has_priority_class) {
    const PriorityClassObject* named = priority_class(group->priority_class);
    if (!group->priority_class.empty() || job.pods.empty())
      job.priority = named != nullptr ? named->value : 0;
    job.may_preempt = named == nullptr || !named->never_preempts;
  }
  const OwnerSize* owner =
      job.implicit_spec.owner_uid.empty() ? nullptr : find_in(owner_sizes_, job.implicit_spec.owner_uid);
  job.min_member = group != nullptr ? group->min_member : owner != nullptr ? owner->min_member : 1;
  // Volcano's controller gives every owner's group a minimum of one.
  job.declares_minimum =
      job.min_member > 1 || (job.min_member == 1 && ((owner != nullptr && owner->declared) ||
                                                     (group != nullptr && !job.implicit_spec.implicit)));
  job.created = group != nullptr ? group->meta.created : job.implicit_spec.created;
}

void JobHandler::define(Job& job, Queue* charged) {
  scheduling_queue_.wake(job);
  if (charged == nullptr && job.tie != QueueTie::None) charged = job.queue;
  Queue& queue = charged != nullptr ? *charged : context_.cluster.queues.find_or_add(named_queue(job));
  Queue* const old_queue = job.queue;
  if (old_queue != &queue) context_.timetable.release(job);
  context_.timetable.mark_stale(job);
  if (old_queue != &queue) announce_placements(context_.hooks, job, PlacementEvent::Unplaced);
  if (old_queue != nullptr) context_.ledger.post(job, Sign::Minus);
  if (old_queue != &queue) JobLifecycle::queue_changed(job);
  job.barred = queue.refusing(job.namespace_name) != nullptr;
  job.queueing.tried_on_idle_nodes = false;
  job.rejoins_line_at = 0;

  job.queue = &queue;
  set_priority_and_size(job);
  set_role_minimums(job);
  job.publish();
  // The others in its queue may gain the right to preempt.
  const auto& others = queue.jobs_by_priority;
  if (queue.in_tree && !others.empty() && job.priority < others.begin()->first)
    context_.wakeups.rights_gained(queue);
  context_.ledger.post(job, Sign::Plus);
  if (old_queue != &queue) announce_placements(context_.hooks, job, PlacementEvent::Placed);
  context_.lifecycle.recompute(job);

  // Plugins may sign what they see of a pod's job.
  for (Pod* pod : job.pods) {
    pod->shape.reset();
    classify(*pod);
    if (old_queue != &queue) context_.accounting.track(*pod);
  }
  if (old_queue == nullptr) return;
  context_.victim_log.job_redefined(job);
  context_.holds.mark_due(job);
  if (job.reservation) context_.wakeups.room_freed();  // It may have a lower priority now.
  if (!job.allocated.sums().empty() || !job.reserved.empty()) context_.wakeups.room_freed();
  context_.wakeups.demand_changed();
  if (old_queue != &queue) context_.cluster.queues.drop_if_unused(*old_queue);
}

bool JobHandler::review_queue(Job& job) {
  const bool on_nodes =
      job.count(PodState::Binding) + job.count(PodState::Bound) + job.count(PodState::Terminating) > 0;
  const bool barred = job.queue->refusing(job.namespace_name) != nullptr;
  if (!on_nodes && std::exchange(job.tie, QueueTie::None) != QueueTie::None &&
      job.queue->name != named_queue(job)) {
    define(job);
    return true;
  }
  const bool knows_queue = job.tie != QueueTie::None || job.group || job.implicit_spec.implicit;
  if (on_nodes && job.tie != QueueTie::Charged && knows_queue) {
    job.tie = job.queue->in_tree && !barred ? QueueTie::Charged : QueueTie::Recorded;
    // A record that names no usable queue must not free its pods from the one that their objects name.
    Queue* named = job.tie == QueueTie::Recorded ? context_.cluster.queues.find(named_queue(job)) : nullptr;
    if (named != nullptr && named->in_tree && named->refusing(job.namespace_name) == nullptr) {
      define(job, named);
      return true;
    }
    if (barred) {
      // No queue can have such a name, so the job gets no share and uses up nobody's.
      define(job, &context_.cluster.queues.find_or_add(concat(job.queue->name, " (not allowed)")));
      return true;
    }
  }
  if (barred == job.barred) return false;
  define(job);
  return true;
}

SchedulingStatus JobHandler::check_namespace(const Job& job) const {
  const Queue* queue = job.queue->missing() ? context_.cluster.queues.find(named_queue(job)) : job.queue;
  const Queue* refusing = queue != nullptr ? queue->refusing(job.namespace_name) : nullptr;
  if (refusing == nullptr) return {};
  return must_wait(PendingCause::Queue,
                   concat("queue ", queue->name, " takes no jobs of namespace ", job.namespace_name,
                          ", which is not in the scoria/namespaces of ",
                          refusing == queue ? "the queue" : "queue " + refusing->name));
}

void JobHandler::classify_again() {
  for (auto& [uid, pod] : context_.cluster.pods) {
    if (!pod.grouping_fault) continue;
    scheduling_queue_.wake(*pod.job);
    classify(pod);
  }
}

void JobHandler::classify(Pod& pod) const {
  terms_.update(pod);
  const Hooks& hooks = context_.hooks;
  std::optional<SubgroupSpec> subgroup;
  const Status grouped = hooks.subgroups ? hooks.subgroups->subgroup(pod, subgroup) : Status{Status::Skip};
  Ledger::regroup(pod, subgroup);
  const Status confines = hooks.domains ? hooks.domains->confines(pod) : Status{Status::Skip};
  pod.job->set_confines(pod, confines.kind != Status::Skip);
  const Status& worst = !grouped.ok() ? grouped : confines;
  pod.grouping_fault = !worst.ok() ? make_pending_reason(PendingCause::Refused, worst.message) : nullptr;
}

void JobHandler::join(Pod& pod, std::string_view charged_queue) {
  PodObject& object = pod.object;
  Job& job = find_or_add(object.group_api, object.meta.namespace_name, object.group_name);
  if (!charged_queue.empty() && job.tie != QueueTie::None && job.queue->name != charged_queue) {
    // A job has one queue, so a pod that was charged to another runs on alone. No PodGroup can have this
    // name.
    object.group_name = concat(object.group_name, " in ", charged_queue);
    object.group_is_implicit = true;
    return join(pod, charged_queue);
  }
  if (object.group_api == GroupApi::Workload && !object.group_is_implicit &&
      workload_jobs_.try_emplace(job.key, object.meta.created).second) {
    if (auto group = workload_group(context_.cluster, job, object.meta.created)) apply(std::move(*group));
  }
  const bool is_first_pod = job.pods.empty();
  job.add(pod);
  job.queueing.tried_on_idle_nodes = false;
  job.rejoins_line_at = 0;
  pod.publish();

  bool changed = job.queue == nullptr;
  if (is_first_pod) {
    ImplicitGroupSpec implicit_spec{
        .implicit = object.group_is_implicit,
        .queue_name = std::string(object.queue_name),
        .priority = pod.priority,
        .created = object.meta.created,
        .owner_uid = std::string(object.owner_sizes_gang ? object.owner_uid : "")};
    // Only a PodGroup's status records whether a gang that is found running was ever whole.
    const bool has_record = !object.group_is_implicit && group_kind(object.group_api).has_status;
    if (!has_record && job.queue == nullptr && !object.node_name.empty()) JobLifecycle::found_running(job);
    changed |= implicit_spec != job.implicit_spec;
    // A group with no class has no priority of its own to go back to.
    changed |= job.group && job.group->priority_class.empty() && job.priority != pod.priority;
    job.implicit_spec = std::move(implicit_spec);
  } else if (pod.priority > job.implicit_spec.priority) {
    job.implicit_spec.priority = pod.priority;
    changed = true;
  }
  if (!charged_queue.empty() && job.tie == QueueTie::None) {
    job.tie = QueueTie::Recorded;
    return define(job, &context_.cluster.queues.find_or_add(charged_queue));
  }
  if (changed) return define(job);
  scheduling_queue_.wake(job);
  classify(pod);
}

void JobHandler::leave(Pod& pod) {
  Job& job = *pod.job;
  scheduling_queue_.wake(job);
  job.queueing.tried_on_idle_nodes = false;
  job.remove(pod);
}

void JobHandler::drop(Job& job) {
  scheduling_queue_.forget(job);
  context_.timetable.release(job);
  workload_jobs_.erase(job.key);
  context_.lifecycle.dropped(job);
  context_.victim_log.job_dropped(job);
  context_.ledger.post(job, Sign::Minus);
  context_.cluster.queues.drop_if_unused(*job.queue);
  if (--job.space->job_count == 0) context_.cluster.namespaces.erase(job.namespace_name);
  erase_from(context_.cluster.jobs, job.key);
}

void JobHandler::apply(GroupObject group) {
  Job& job = find_or_add(group.api, group.meta.namespace_name, group.meta.name);
  const bool same = job.group && same_intent(job.group->meta, group.meta) &&
                    job.group->min_resources == group.min_resources;
  if (!job.group || job.group->meta.uid != group.meta.uid) JobLifecycle::group_first_seen(job, group.phase);
  const bool requeued = job.group ? job.group->queue_name != group.queue_name : !job.pods.empty();
  if ((!job.group || job.group->preemptable) && !group.preemptable && !job.bound.empty()) {
    const QuotaStatus status = context_.lending.check_pinning(job, job.allocated.sums(), true);
    group.preemptable = !status.ok();
    if (group.preemptable && !same)
      context_.warn(std::string(group_kind(group.api).api_version), "PodGroup", group.meta,
                    "StaysPreemptable", status.message);
  }
  const bool pins_otherwise = (!job.group || job.group->preemptable) != group.preemptable;
  job.group = std::make_unique<GroupObject>(std::move(group));
  if (pins_otherwise) pin_again(job);
  if (requeued && job.tie != QueueTie::None && job.queue->name != named_queue(job)) {
    context_.warn(std::string(group_kind(job.group->api).api_version), "PodGroup", job.group->meta,
                  "QueueKept", concat("it stays in queue ", job.queue->name, " while it has pods on nodes"));
  }
  if (same && !pins_otherwise) {
    job.publish();
  } else {
    size_cards(*job.group);
    define(job);
  }
}

void JobHandler::apply_workload(std::string_view namespace_name, std::string_view name) {
  const std::string prefix = Job::key_of(GroupApi::Workload, namespace_name, concat(name, "/"));
  for (auto each = workload_jobs_.lower_bound(prefix);
       each != workload_jobs_.end() && each->first.starts_with(prefix); ++each) {
    const Job& job = context_.cluster.jobs.at(each->first);
    if (auto group = workload_group(context_.cluster, job, each->second)) {
      apply(std::move(*group));
    } else {
      apply(GroupGone{GroupApi::Workload, job.namespace_name, job.name});
    }
  }
}

void JobHandler::pin_again(Job& job) {
  for (Pod* pod : job.pods) {
    if (!takes_room(pod->state())) continue;
    Allocation allocation = context_.ledger.withdraw(*pod);
    allocation.pinned = is_pinned(*pod);
    context_.ledger.enter(*pod, std::move(allocation));
  }
}

void JobHandler::pin_core(const Job& job) {
  for (Pod* pod : unpinned_core(job)) {
    Allocation allocation = context_.ledger.withdraw(*pod);
    allocation.pinned = true;
    context_.ledger.enter(*pod, std::move(allocation));
  }
}

/// A group is admitted before it has pods, so only the backend can say whether its count means whole cards.
void JobHandler::size_cards(const GroupObject& group) {
  Cluster& cluster = context_.cluster;
  for (const Amount minimum : group.min_resources) {
    if (cluster.resources.role(minimum.resource) != ResourceRole::CardCount) continue;
    const ChipIndex chip = *cluster.resources.chip(minimum.resource);
    std::optional<bool>& whole = cluster.chips[chip].whole_by_default;
    if (!whole) whole = whole_by_default(context_, chip);
  }
}

void JobHandler::apply(const GroupGone& gone) {
  Job* job = find_in(context_.cluster.jobs, Job::key_of(gone.api, gone.namespace_name, gone.name));
  if (job == nullptr || !job->group) return;
  const bool pinned = !job->group->preemptable;
  job->group.reset();
  if (pinned) pin_again(*job);
  define(*job);
}

void JobHandler::apply(QueueObject queue) {
  QueueTree& queues = context_.cluster.queues;
  Queue* known = queues.find(queue.meta.name);
  if (known != nullptr && same_intent(known->object.meta, queue.meta) && known->object.open == queue.open) {
    known->object = std::move(queue);
    known->publish();
    return;
  }
  warn_of_unused_fields(queue);
  queues.set_object(std::move(queue));
}

void JobHandler::apply(const QueueGone& gone) {
  context_.cluster.queues.clear_object(gone.name);
}

void JobHandler::warn_of_unused_fields(const QueueObject& queue) {
  const std::array<std::pair<std::string_view, bool>, 5> fields = {{
      {SCORIA_QUEUE_WEIGHT, queue.weight != 1},
      {SCORIA_QUEUE_PRIORITY, queue.priority != 0},
      {SCORIA_QUEUE_CAPABILITY, !queue.capability.empty()},
      {SCORIA_QUEUE_DESERVED, !queue.deserved.empty()},
      {SCORIA_QUEUE_GUARANTEE, !queue.guarantee.empty()},
  }};
  for (const auto& [field, set] : fields) {
    if (!set || std::ranges::count(context_.hooks.implements, field) > 0) continue;
    context_.warn("scheduling.volcano.sh/v1beta1", "Queue", queue.meta, "UnusedField",
                  concat(field, " is set, but no loaded plugin uses it"));
  }
}

void JobHandler::apply(const OwnerObject& owner) {
  terms_.apply(owner);
  const OwnerSize size{owner.min_member, owner.declares_minimum};
  const auto [entry, added] = owner_sizes_.try_emplace(owner.uid, size);
  if (!added && std::exchange(entry->second, size) == size) return;
  const std::string key =
      Job::key_of(GroupApi::Volcano, owner.namespace_name, implicit_group_name(owner.uid));
  if (Job* job = find_in(context_.cluster.jobs, key)) define(*job);
}

void JobHandler::apply(const OwnerGone& gone) {
  erase_from(owner_sizes_, gone.uid);
  terms_.apply(gone);
}

bool JobHandler::awaits_owner(const Job& job) const {
  return !job.group && !job.implicit_spec.owner_uid.empty() &&
         !owner_sizes_.contains(job.implicit_spec.owner_uid);
}

void JobHandler::apply_namespace(const std::string& name, Value object) {
  const std::string_view queue = object["metadata"]["annotations"][namespace_queue_key].text();
  const bool changed = std::exchange(namespace_queues_[name], queue) != queue;
  if (!object) namespace_queues_.erase(name);
  Namespace* space = find_in(context_.cluster.namespaces, name);
  if (space == nullptr || (!std::exchange(space->awaited, false) && !changed)) return;
  for (auto& [key, job] : context_.cluster.jobs) {
    if (job.space == space && takes_namespace_queue(job)) define(job);
  }
}

/// Every cluster has namespaces, so with none at all, the role does not let them be listed.
bool JobHandler::awaits_namespace(const Job& job) const {
  return !namespace_queues_.empty() && !namespace_queues_.contains(job.namespace_name) &&
         takes_namespace_queue(job);
}

void JobHandler::apply(const PriorityClassObject& priority_class) {
  priority_classes_.insert_or_assign(priority_class.name, priority_class);
  redefine_groups();
}

void JobHandler::apply(const PriorityClassGone& gone) {
  priority_classes_.erase(gone.name);
  redefine_groups();
}

// Pods keep their priority, as they do on the API server.
void JobHandler::redefine_groups() {
  for (auto& [key, job] : context_.cluster.jobs) {
    if (job.group) define(job);
  }
}

const PriorityClassObject* JobHandler::priority_class(std::string_view name) const {
  if (const PriorityClassObject* named = find_in(priority_classes_, name)) return named;
  const PriorityClassObject* fallback = nullptr;
  for (const auto& [other_name, other] : priority_classes_) {
    // Of several defaults, Kubernetes takes the lowest.
    if (other.global_default && (fallback == nullptr || other.value < fallback->value)) fallback = &other;
  }
  return fallback;
}

}  // namespace scoria::host

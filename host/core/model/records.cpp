// The small operations of Pod, Node, Job and Queue, and the views that plugins have of them.
#include "core/model/node.hpp"
#include "core/model/queue.hpp"

namespace scoria::host {
namespace {

/// Removes in constant time by moving the last pod into the gap.
void remove_from(std::vector<Pod*>& pods, uint32_t Pod::*slot, const Pod& pod) {
  Pod* last = pods.back();
  last->*slot = pod.*slot;
  pods[pod.*slot] = last;
  pods.pop_back();
}

}  // namespace

void Pod::publish() {
  const Value root = object.meta.document.root();
  const Value metadata = root["metadata"];
  view = {.struct_size = SCORIA_SIZE_THROUGH(scoria_pod, expected_run_time),
          .priority = priority,
          .namespace_name = to_abi(object.meta.namespace_name),
          .name = to_abi(object.meta.name),
          .uid = to_abi(object.meta.uid),
          .object = root.raw(),
          .labels = metadata["labels"].raw(),
          .annotations = metadata["annotations"].raw(),
          .spec = root["spec"].raw(),
          .job = job != nullptr ? &job->view : nullptr,
          .role = role,
          .terminating = state() == PodState::Terminating ? 1U : 0U,
          .request = request().raw(),
          .charge = allocation.charge.raw(),
          .scheduled = object.scheduled.value_or(std::max(view.scheduled, object.meta.created)),
          .node = takes_room(state()) ? &allocation.node->view : nullptr,
          .subgroup = subgroup,
          .deletion = object.deletion_time.value_or(0),
          .time_limit = view.time_limit,
          .expected_run_time = run_time.estimate};
}

void Node::add(Pod& pod) {
  pod.node_slot = static_cast<uint32_t>(pods.size());
  pods.push_back(&pod);
  pod_views.push_back(&pod.view);
  view.pods = pod_views.data();
  ++view.pod_count;
}

void Node::remove(Pod& pod) {
  pod_views[pod.node_slot] = pod_views.back();
  pod_views.pop_back();
  remove_from(pods, &Pod::node_slot, pod);
  --view.pod_count;
}

void Node::publish() {
  const Value root = object.meta.document.root();
  const Value metadata = root["metadata"];
  inventory_views.clear();
  for (const auto& inventory : inventories) inventory_views.push_back(&inventory->view());
  view = {.struct_size = SCORIA_SIZE_THROUGH(scoria_node, inventory_count),
          .index = index,
          .name = to_abi(name),
          .object = root.raw(),
          .labels = metadata["labels"].raw(),
          .annotations = metadata["annotations"].raw(),
          .spec = root["spec"].raw(),
          .pods = pod_views.data(),
          .pod_count = static_cast<uint32_t>(pod_views.size()),
          .ready = object.ready && in_pool ? 1U : 0U,
          .revision = view.revision,
          .inventories = inventory_views.data(),
          .inventory_count = inventory_views.size()};
}

std::string Job::display_name() const {
  if (group || pods.empty()) return concat("PodGroup ", full_name());
  return concat("pod ", (*std::ranges::min_element(pods, {}, &Pod::arrival))->full_name());
}

uint32_t Job::role_index(std::string_view role) {
  if (const uint32_t* known = find_in(role_indexes, role)) return *known;
  roles.push_back({.name = to_abi(role_indexes.emplace(role, roles.size()).first->first)});
  view.roles = roles.data();
  return view.role_count++;
}

void Job::drop_unused_roles() {
  constexpr size_t spare = 16;
  if (roles.size() <= 2 * (pods.size() + (group ? group->role_minimums.size() : 0)) + spare) return;
  const auto old_names = std::exchange(role_indexes, {});
  const std::vector<scoria_role> old_roles = std::exchange(roles, {});
  view.roles = nullptr;
  view.role_count = 0;
  const auto keep = [this](scoria_role role) {
    const uint32_t index = role_index(text(role.name));
    role.name = roles[index].name;
    roles[index] = role;
    return index;
  };
  for (const scoria_role& role : old_roles) {
    if (role.minimum > 0) keep(role);
  }
  for (Pod* pod : pods) pod->view.role = pod->role = keep(old_roles[pod->role]);
}

void Job::add(Pod& pod) {
  drop_unused_roles();
  pod.job = this;
  unevictable_pods += pod.object.preemptable ? 0 : 1;
  pod.job_slot = static_cast<uint32_t>(pods.size());
  pod.role = role_index(pod.object.role);
  pods.push_back(&pod);
  pod_views.push_back(&pod.view);
  view.pods = pod_views.data();
  ++view.pod_count;
}

void Job::remove(Pod& pod) {
  set_subgroup(pod, std::nullopt);
  set_confines(pod, false);
  unevictable_pods -= pod.object.preemptable ? 0 : 1;
  pod_views[pod.job_slot] = pod_views.back();
  pod_views.pop_back();
  --view.pod_count;
  remove_from(pods, &Pod::job_slot, pod);
  pod.job = nullptr;
}

void Job::set_subgroup(Pod& pod, const std::optional<SubgroupSpec>& spec) {
  if (pod.subgroup != no_subgroup) --subgroup_slots[pod.subgroup].members;
  pod.view.subgroup = pod.subgroup = no_subgroup;
  if (!spec) return;

  const auto same = [&](const scoria_subgroup& each) {
    return each.policy == spec->policy && text(each.name) == spec->name;
  };
  auto index = static_cast<size_t>(std::ranges::find_if(subgroups, same) - subgroups.begin());
  if (index == subgroups.size()) {
    index = static_cast<size_t>(std::ranges::find(subgroup_slots, 0, &SubgroupSlot::members) -
                                subgroup_slots.begin());
    subgroups.resize(std::max(subgroups.size(), index + 1));
    subgroup_slots.resize(subgroups.size());
    subgroup_slots[index].name = std::make_unique<std::string>(spec->name);
    subgroups[index] = {.name = to_abi(*subgroup_slots[index].name), .policy = spec->policy};
    view.subgroups = subgroups.data();
    view.subgroup_count = static_cast<uint32_t>(subgroups.size());
  }
  subgroups[index].minimum = spec->minimum;
  ++subgroup_slots[index].members;
  pod.view.subgroup = pod.subgroup = static_cast<uint32_t>(index);
}

void Job::set_confines(Pod& pod, bool confines) {
  confining_pods += (confines ? 1 : 0) - (pod.confines ? 1 : 0);
  pod.confines = confines;
}

void Job::publish() {
  view = {.struct_size = SCORIA_SIZE_THROUGH(scoria_job, subgroups),
          .priority = priority,
          .id = id,
          .namespace_name = to_abi(namespace_name),
          .name = to_abi(name),
          .object = group ? group->meta.document.root().raw() : nullptr,
          .queue = &queue->view,
          .created = created,
          .min_member = min_member,
          .started = view.started,
          .waiting = view.waiting,
          .role_count = static_cast<uint32_t>(roles.size()),
          .roles = roles.data(),
          .allocated = allocated.sums().raw(),
          .namespace_reserved = space->reserved.sums().raw(),
          .pods = pod_views.data(),
          .pod_count = static_cast<uint32_t>(pod_views.size()),
          .subgroup_count = static_cast<uint32_t>(subgroups.size()),
          .subgroups = subgroups.data()};
}

void Queue::publish() {
  child_views.clear();
  for (const Queue* child : children) child_views.push_back(&child->view);
  view = {.struct_size = SCORIA_SIZE_THROUGH(scoria_queue, demand),
          .index = view.index,
          .name = to_abi(name),
          .object = object.meta.document.root().raw(),
          .parent = parent != nullptr ? &parent->view : nullptr,
          .children = child_views.data(),
          .child_count = static_cast<uint32_t>(child_views.size()),
          .weight = object.weight,
          .priority = object.priority,
          .capability = object.capability.raw(),
          .deserved = object.deserved.raw(),
          .guarantee = object.guarantee.raw(),
          .share = share.raw(),
          .allocated = allocated.sums().raw(),
          .reserved = reserved.sums().raw(),
          .demand = demand.sums().raw()};
}

}  // namespace scoria::host

#include "k8s/objects/read_kinds.hpp"

#include "base/json/fields.hpp"
#include "core/model/stated_run_time.hpp"
#include "k8s/objects/metadata.hpp"
#include "k8s/objects/resource_lists.hpp"
#include "scoria/duration.hpp"

namespace scoria::host {
namespace {

GroupPhase read_group_phase(Value field) {
  const std::string_view word = as_string(field);
  if (word.empty()) return GroupPhase::Pending;
  const auto* const found = std::ranges::find(group_phase_names, word);
  if (found == group_phase_names.end()) refuse(field, "a phase of a PodGroup");
  return static_cast<GroupPhase>(found - group_phase_names.begin());
}

bool is_hard_topology(Value topology) {
  const bool has_tier =
      as_count(topology["highestTierAllowed"]) || !as_string(topology["highestTierName"]).empty();
  return as_one_of(topology["mode"], {"hard", "soft"}) != "soft" && has_tier;
}

/// Reads what the kinds of PodGroup have in common.
GroupObject read_group(Meta meta, GroupApi api, ResourceTable& table) {
  const Value root = meta.document.root();
  const Value spec = as_object(root["spec"]);
  GroupObject group{.meta = std::move(meta),
                    .api = api,
                    .min_member = as_count(spec["minMember"]).value_or(0),
                    .preemptable = is_preemptable(root["metadata"])};
  for (const UnnumberedAmount amount : read_needed_amounts(spec["minResources"]))
    table.add_from_tenant(amount, group.min_resources, group.unnumbered);
  return group;
}

Value unknown_member(Value object, std::initializer_list<std::string_view> known) {
  for (const Value member : object.is_object() ? object : Value()) {
    const bool says_nothing = !member || (member.is_array() && member.empty());
    if (!says_nothing && std::ranges::count(known, member.key()) == 0) return member;
  }
  return {};
}

std::optional<Millis> read_run_time(Value annotation) {
  if (!annotation) return std::nullopt;
  const std::optional<Millis> time = parse_duration(trim(annotation.text()));
  if (!time) refuse(annotation, "a duration of up to a year, such as 90m or 48h");
  return time;
}

/// A Job's limit counts from its own start, so it is a fixed time for all its pods once that is known.
RunTime read_owners_run_time(Value job) {
  const Millis limit = read_seconds(job["spec"]["activeDeadlineSeconds"]).value_or(0);
  RunTime run_time{.estimate = stated_estimate(job).time};
  if (limit == 0 || job["spec"]["suspend"].boolean().value_or(false)) return run_time;
  if (const std::optional<Millis> start = as_time(job["status"]["startTime"])) {
    run_time.deadline = *start + limit;
  } else {
    run_time.limit = limit;
  }
  return run_time;
}

bool requires_node_groups(Value affinity) {
  bool required = false;
  for (const std::string_view side : {"nodeGroupAffinity", "nodeGroupAntiAffinity"}) {
    required |= !as_list(as_object(affinity[side])["requiredDuringSchedulingIgnoredDuringExecution"]).empty();
  }
  return required;
}

}  // namespace

NodeObject read_node(Meta meta, ResourceTable& table) {
  const Value spec = as_object(meta.document.root()["spec"]);
  const Value status = as_object(meta.document.root()["status"]);
  const Value allocatable = status["allocatable"];
  NodeObject node{.meta = std::move(meta),
                  .allocatable = read_resource_list(allocatable ? allocatable : status["capacity"], table),
                  .cordoned = as_boolean(spec["unschedulable"])};
  for (const Value condition : as_object_list(status["conditions"])) {
    if (as_string(condition["type"]) == "Ready") node.ready = as_string(condition["status"]) == "True";
  }
  node.rules.add(Rule::Cordon, node.cordoned);
  for (const Value taint : as_object_list(spec["taints"])) {
    const std::string_view effect =
        as_one_of(taint["effect"], {"NoSchedule", "PreferNoSchedule", "NoExecute"});
    node.rules.add(Rule::Taints, effect == "NoSchedule" || effect == "NoExecute");
  }
  return node;
}

GroupObject read_volcano_group(Meta meta, ResourceTable& table) {
  GroupObject group = read_group(std::move(meta), GroupApi::Volcano, table);
  const Value root = group.meta.document.root();
  const Value spec = root["spec"];
  group.queue_name = as_string(spec["queue"]);
  group.priority_class = as_string(spec["priorityClassName"]);
  for (const Value role : as_object(spec["minTaskMember"])) {
    if (const int32_t minimum = as_count(role).value_or(0); minimum > 0)
      group.role_minimums.emplace_back(role.key(), minimum);
  }
  group.phase = read_group_phase(as_object(root["status"])["phase"]);
  group.rules.add(Rule::NetworkTopology, is_hard_topology(as_object(spec["networkTopology"])));
  for (const Value policy : as_object_list(spec["subGroupPolicy"])) {
    group.rules.add(Rule::Subgroups);
    group.rules.add(Rule::NetworkTopology, is_hard_topology(as_object(policy["networkTopology"])));
  }
  return group;
}

GroupObject read_coscheduling_group(Meta meta, ResourceTable& table) {
  GroupObject group = read_group(std::move(meta), GroupApi::Coscheduling, table);
  group.queue_name = group.meta.document.root()["metadata"]["annotations"][keys::queue_name].text();
  return group;
}

GroupObject read_kubernetes_group(Meta meta) {
  const Value root = meta.document.root();
  const Value spec = as_object(root["spec"]);
  const Value policy = as_object(spec["schedulingPolicy"]);
  const Value constraints = as_object(spec["schedulingConstraints"]);
  const Value topology = as_object_list(constraints["topology"]);
  const Value disruption = spec["disruptionMode"];
  GroupObject group{.meta = std::move(meta),
                    .api = GroupApi::Kubernetes,
                    .queue_name = root["metadata"]["annotations"][keys::queue_name].text(),
                    .min_member = as_count(as_object(policy["gang"])["minCount"]).value_or(0),
                    .preemptable = is_preemptable(root["metadata"]),
                    // Kubernetes 1.36 has a word where later releases have an object.
                    .evicted_whole = disruption["all"] || disruption.text() == "PodGroup"};
  if (policy["gang"] && group.min_member < 1) throw FieldError(policy["gang"], "minCount must be at least 1");
  if (topology.size() > 1) throw FieldError(topology, "it may have only one key");
  for (const Value constraint : topology) {
    required_string(constraint, "key");
    group.rules.add(Rule::NetworkTopology);
  }
  // Pods carry the group's priority and preemption policy themselves.
  for (const Value unknown :
       {unknown_member(spec, {"schedulingPolicy", "schedulingConstraints", "disruptionMode", "workloadRef",
                              "podGroupTemplateRef", "priority", "priorityClassName", "preemptionPolicy"}),
        unknown_member(policy, {"basic", "gang"}), unknown_member(policy["gang"], {"minCount"}),
        unknown_member(constraints, {"topology"}), unknown_member(topology.at(0), {"key"}),
        unknown_member(disruption, {"single", "all"})}) {
    if (unknown) group.problem = describe(FieldError(unknown, "Scoria does not support this field"), root);
  }
  return group;
}

QueueObject read_queue(Meta meta, ResourceTable& table) {
  const Value root = meta.document.root();
  const Value spec = as_object(root["spec"]);
  const std::string_view state = as_string(as_object(root["status"])["state"]);
  QueueObject queue{.meta = std::move(meta),
                    .parent = as_string(spec["parent"]),
                    .weight = std::max(as_count(spec["weight"]).value_or(1), 1),
                    .priority = as_int32(spec["priority"]).value_or(0),
                    .reclaimable = as_boolean(spec["reclaimable"], true),
                    .open = state.empty() || state == "Open",
                    .fifo = as_one_of(spec["dequeueStrategy"], {"fifo", "traverse"}) == "fifo",
                    .capability = read_resource_list(spec["capability"], table),
                    .deserved = read_resource_list(spec["deserved"], table),
                    .guarantee = read_needed_resources(as_object(spec["guarantee"])["resource"], table)};
  for (const Resource resource : {SCORIA_CPU, SCORIA_MEMORY}) {
    if (!queue.capability[resource].positive()) queue.capability.erase(resource);
  }
  if (const Value names = root["metadata"]["annotations"][keys::queue_namespaces]) {
    queue.namespaces = split(names.text(), ',');
    for (std::string_view& name : *queue.namespaces) name = trim(name);
    std::ranges::sort(*queue.namespaces);
  }
  queue.min_run_time = read_run_time(root["metadata"]["annotations"][keys::min_run_time]);
  queue.max_run_time = read_run_time(root["metadata"]["annotations"][keys::max_run_time]);
  queue.rules.add(Rule::NodeGroups, requires_node_groups(as_object(spec["affinity"])) ||
                                        root["metadata"]["annotations"][keys::node_group_limits]);
  return queue;
}

PriorityClassObject read_priority_class(const Meta& meta) {
  const Value root = meta.document.root();
  return {
      .name = std::string(meta.name),
      .value = as_int32(root["value"]).value_or(0),
      .global_default = as_boolean(root["globalDefault"]),
      .never_preempts = as_one_of(root["preemptionPolicy"], {"PreemptLowerPriority", "Never"}) == "Never"};
}

OwnerObject read_owner(const Meta& meta) {
  const Value annotation = meta.document.root()["metadata"]["annotations"][keys::group_min_member];
  const int32_t min_member = parse_integer<int32_t>(annotation.text()).value_or(1);
  return {.namespace_name = std::string(meta.namespace_name),
          .uid = meta.uid,
          .min_member = min_member < 0 ? 1 : min_member,
          .declares_minimum = static_cast<bool>(annotation),
          .run_time = read_owners_run_time(meta.document.root())};
}

}  // namespace scoria::host

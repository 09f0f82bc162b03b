#include "tools/simulate/operators.hpp"

#include <openssl/sha.h>
#include <spdlog/spdlog.h>

#include <set>

#include "base/json/reader.hpp"
#include "base/text.hpp"
#include "k8s/objects/resource_lists.hpp"
#include "tools/simulate/controllers.hpp"

namespace scoria::host {
namespace {

std::map<std::string_view, Quantity> amounts_of_container(Value resources, PodSum sum) {
  const Value requests = resources["requests"];
  std::map<std::string_view, Quantity> amounts;
  if (sum == PodSum::RequestsAndLimits || !requests) {
    for (const auto& [name, quantity] : read_needed_amounts(resources["limits"])) {
      if (!requests[name]) amounts[name] = quantity;
    }
  }
  for (const auto& [name, quantity] : read_needed_amounts(requests)) amounts[name] = quantity;
  return amounts;
}

/// The indexes that an indexed Job gives to no new pod.
std::set<int64_t> indexes_in_use(std::span<const Value> pods) {
  std::set<int64_t> indexes;
  for (const Value pod : pods) {
    const auto index =
        annotation_or_label(pod["metadata"], "batch.kubernetes.io/job-completion-index").integer();
    if (index && (is_active_pod(pod) || pod["status"]["phase"].text() == "Succeeded")) indexes.insert(*index);
  }
  return indexes;
}

}  // namespace

ReplicaPods& ReplicaPods::patch(std::initializer_list<std::string_view> names) {
  std::ranges::transform(names, std::back_inserter(patches), pod_patch);
  return *this;
}

void GangPlan::add_resources(Value pod_template, int64_t pods, PodSum sum) {
  if (pods <= 0) return;
  if (sum == PodSum::WholePod) {
    for (const auto& [resource, quantity] : read_pod_request(pod_template)) {
      if (resource != "pods") min_resources[resource] += quantity * pods;
    }
    return;
  }
  for (const Value container : as_object_list(pod_template["spec"]["containers"])) {
    for (const auto& [resource, quantity] : amounts_of_container(as_object(container["resources"]), sum))
      min_resources[resource] += quantity * pods;
  }
}

Operator::Operator(const InputObject& object, OwnerIndex& index, ObjectMaker& maker)
    : workload(object),
      owners(index),
      spec(as_object(object.root()["spec"])),
      words{{"name", std::string(object.name())}, {"namespace", std::string(object.namespace_name())}},
      maker_(maker) {
  if (!spec) throw FieldError(workload.root(), "spec is missing");
}

OwnerName Operator::owner() const {
  const Manifest& source = *workload.source;
  return {source.api_version, source.kind, workload.name(), workload.uid_as(source.kind)};
}

OwnerName Operator::owner(std::string_view api_version, std::string_view kind, std::string_view name) const {
  OwnerName named{api_version, kind, name, made_up_uid(kind, workload.namespace_name(), name)};
  if (const InputObject* object = owners.find(api_version, kind, workload.namespace_name(), name)) {
    named.uid = object->uid_as(kind);
  } else if (const std::vector<Value> pods = pods_of(named); !pods.empty()) {
    if (const Value uid = controller_of(pods.back()["metadata"])["uid"]) named.uid = uid.text();
  }
  return named;
}

std::vector<Value> Operator::pods_of(const OwnerName& controller) const {
  return owners.children(controller.api_version, controller.kind, workload.namespace_name(), controller.name,
                         BuiltIn::Pod);
}

bool Operator::rests(Value suspend) const {
  if (has_ended(workload.root())) return true;
  if (!as_boolean(suspend)) return false;
  spdlog::info("{} is suspended, so it makes no pods",
               object_title(workload.source->kind, workload.root(), Scope::Namespace));
  return true;
}

void Operator::warn(Value field, std::string_view message) const {
  spdlog::warn("{}", workload.source->message_for(FieldError(field, std::string(message)), Scope::Namespace));
}

ReplicaPods Operator::pod_set(std::string_view role, Value holder, int64_t count, Value count_field,
                              std::string_view key) {
  const Value pod_template = maker_.allow_pods(as_object(holder), count, count_field, key);
  // A patch may add a container, which must not hide that the template has none.
  if (count > 0 && as_object_list(pod_template["spec"]["containers"]).empty())
    throw FieldError(pod_template["spec"], "a pod needs at least one entry in containers");
  as_string_map(pod_template["metadata"]["annotations"]);
  as_object_list(pod_template["spec"]["volumes"]);
  return {.role = std::string(role), .pod_template = pod_template, .count = count};
}

bool Operator::add_pod(const ReplicaPods& set, const std::string& name, const OwnerName& controller) {
  if (!owners.claim_pod_name(workload.namespace_name(), name)) return false;
  words["pod"] = name;
  words["role"] = set.role;
  const Document pod_template = patched(set.pod_template, set.patches, words);
  maker_.add_pod(workload, pod_template.root(), name, controller, set.extras, set.pod_template);
  return true;
}

void Operator::add_job(const std::string& name, ReplicaPods set, Value job_template, bool indexed) {
  const InputObject* known = owners.find("batch/v1", "Job", workload.namespace_name(), name);
  if (known != nullptr && known->workload == Workload::Job && known->root()["spec"]) return;
  const OwnerName job = owner("batch/v1", "Job", name);
  if (known == nullptr) maker_.add_owner(workload, job, job_template);

  const std::vector<Value> pods = pods_of(job);
  const std::set<int64_t> in_use = indexes_in_use(pods);
  words["job"] = name;
  set.patch({"job"});
  if (indexed) set.patch({"indexed-job"});
  int64_t missing = pods_of_job(job_template["spec"], 0, pods) - std::ranges::count_if(pods, is_active_pod);
  for (int64_t i = 0; missing > 0; ++i) {
    words["index"] = concat(i);
    if (!in_use.contains(i) && add_pod(set, concat(name, "-", i), job)) --missing;
  }
}

void Operator::add_group(const GangPlan& gang, const OwnerName& controller) {
  if (owners.has_group(workload.namespace_name(), gang.name)) return;
  JsonObject annotations;
  for (const Value annotation : workload.root()["metadata"]["annotations"]) {
    if (gang.annotation_prefix && annotation.key().starts_with(*gang.annotation_prefix))
      annotations.text(annotation.key(), annotation.text());
  }
  JsonObject resources;
  for (const auto& [name, quantity] : gang.min_resources)
    resources.text(name, format_quantity(unit_of(name), quantity));
  JsonObject roles;
  for (const auto& [role, minimum] : gang.role_minimums) roles.number(role, minimum);

  JsonObject group;
  group.number("minMember", gang.min_member).object("minResources", resources).object("minTaskMember", roles);
  group.text("queue", gang.queue.empty() ? "default" : gang.queue);
  group.text("priorityClassName", gang.priority_class);
  if (!gang.network_topology.empty()) group.raw("networkTopology", gang.network_topology);
  JsonObject whole;
  whole.object("metadata", JsonObject().object("annotations", annotations)).object("spec", group);
  const Document document = parse_json(whole.json()).value_or(Document());
  maker_.add_group(workload, gang.name, controller, document.root()["spec"], document.root());
}

std::string label_hash(std::string_view scope, std::string_view name) {
  const std::string text = concat(scope, "/", name);
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(bytes.data(), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace scoria::host

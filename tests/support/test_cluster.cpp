#include "support/test_cluster.hpp"

namespace scoria::host {
namespace {

Config configured(std::string_view toml, TestCluster::Mode mode) {
  Config config = parse_config(toml, "test.toml");
  config.settings.slow = mode == TestCluster::Mode::Slow;
  return config;
}

std::vector<Manifest> manifests_of(std::string yaml) {
  std::vector<Manifest> manifests;
  parse_manifests("test.yaml", std::move(yaml), manifests);
  return manifests;
}

std::pair<std::string_view, std::string_view> split_name(std::string_view name) {
  const size_t slash = name.find('/');
  if (slash == std::string_view::npos) return {"default", name};
  return {name.substr(0, slash), name.substr(slash + 1)};
}

template <typename T>
const T& found(const T* object, std::string_view kind, std::string_view name) {
  if (object == nullptr) throw std::out_of_range(concat("there is no ", kind, " ", name));
  return *object;
}

std::string namespaced(std::string_view full_name) {
  const auto [namespace_name, name] = split_name(full_name);
  return concat("namespace: \"", namespace_name, "\", name: \"", name, "\"");
}

}  // namespace

TestCluster::TestCluster(std::string_view toml, Mode mode) : simulation_(configured(toml, mode)) {}

void TestCluster::apply(std::string yaml) {
  simulation_.load(manifests_of(std::move(yaml)));
}

void TestCluster::remove(std::string yaml) {
  simulation_.remove(manifests_of(std::move(yaml)));
}

void TestCluster::remove_pod(std::string_view name) {
  remove(pod_yaml(pod(name).full_name(), ""));
}

void TestCluster::advance(Millis duration) {
  simulation_.apply(Clock{simulation_.cluster().now() + duration});
}

std::vector<Decision> TestCluster::settle() {
  std::vector<Decision> decisions;
  while (std::optional<Decision> decision = simulation_.step()) {
    if (decision->empty()) continue;
    decisions.push_back(*decision);
    if (!answers_binds) decision->binds.clear();
    if (!answers_evictions) decision->evictions.clear();
    simulation_.answer(*decision);
  }
  const StatusChanges status_changes = simulation_.engine().take_status_changes();
  warnings.insert(warnings.end(), status_changes.warnings.begin(), status_changes.warnings.end());
  return decisions;
}

bool TestCluster::has_pod(std::string_view name) const {
  const auto [namespace_name, own_name] = split_name(name);
  return simulation_.find_pod(namespace_name, own_name) != nullptr;
}

const Pod& TestCluster::pod(std::string_view name) const {
  const auto [namespace_name, own_name] = split_name(name);
  return found(simulation_.find_pod(namespace_name, own_name), "pod", name);
}

const Job& TestCluster::job(std::string_view name, GroupApi api) const {
  const auto [namespace_name, own_name] = split_name(name);
  return found(find_in(simulation_.cluster().jobs, Job::key_of(api, namespace_name, own_name)), "job", name);
}

const Queue& TestCluster::queue(std::string_view name) const {
  return found(simulation_.cluster().queues.find(name), "queue", name);
}

const Node& TestCluster::node(std::string_view name) const {
  return found(simulation_.cluster().nodes.find(name), "node", name);
}

PodOutcome TestCluster::result(std::string_view name) const {
  const auto [namespace_name, own_name] = split_name(name);
  for (PodOutcome& outcome : simulation_.outcome().pods) {
    if (outcome.namespace_name == namespace_name && outcome.name == own_name) return std::move(outcome);
  }
  throw std::out_of_range(concat("the report has no pod ", name));
}

std::string TestCluster::amount(Amounts amounts, std::string_view resource) const {
  const ResourceTable& table = simulation_.cluster().resources;
  for (const auto [listed, quantity] : amounts) {
    if (table.name(listed) == resource) return table.format(listed, quantity);
  }
  return "0";
}

std::string node_yaml(std::string_view name, std::string_view allocatable, std::string_view metadata,
                      std::string_view spec) {
  return concat("---\n{apiVersion: v1, kind: Node, metadata: {name: \"", name, "\", ", metadata, "}, spec: {",
                spec, "}, status: {allocatable: {<<: {pods: 110}, ", allocatable, "}}}\n");
}

std::string pod_yaml(std::string_view name, std::string_view limits, std::string_view metadata,
                     std::string_view spec) {
  return concat("---\n{apiVersion: v1, kind: Pod, metadata: {", namespaced(name), ", ", metadata,
                "}, spec: {<<: {schedulerName: scoria, containers: [{name: main, resources: {limits: {",
                limits, "}}}]}, ", spec, "}}\n");
}

std::string group_yaml(std::string_view name, std::string_view spec) {
  return concat("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {",
                namespaced(name), "}, spec: {", spec, "}}\n");
}

std::string queue_yaml(std::string_view name, std::string_view spec) {
  return concat("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: \"", name,
                "\"}, spec: {", spec, "}}\n");
}

std::string in_group(std::string_view name) {
  return concat("annotations: {", keys::group_name, ": \"", name, "\"}");
}

std::string in_queue(std::string_view name) {
  return concat("annotations: {", keys::queue_name, ": \"", name, "\"}");
}

}  // namespace scoria::host

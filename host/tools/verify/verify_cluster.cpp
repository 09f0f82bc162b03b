#include "tools/verify/verify_cluster.hpp"

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/documents.hpp"

namespace scoria::host::verify {
namespace {

std::unique_ptr<Simulation> start(Config config) {
  try {
    auto simulation = std::make_unique<Simulation>(std::move(config));
    simulation->use_webhook();
    return simulation;
  } catch (const InputError& error) {
    throw Unloadable(error.what());
  }
}

bool is_node(const Manifest& manifest) {
  return manifest.api_version == "v1" && manifest.kind == "Node";
}

}  // namespace

VerifyCluster::VerifyCluster(const PluginUnderTest& tested, const Document& arguments, uint64_t variant)
    : tested_(tested),
      simulation_(start(tested.config(arguments))),
      generator_(cluster(), tested.keys(), tested.inputs().seed + variant) {
  if (!tests_chips()) return;
  std::ranges::copy_if(tested.inputs().samples, std::back_inserter(observed_),
                       [this](const Manifest& sample) {
                         const ReadKind* kind = simulation_->reader().find(sample.api_version, sample.kind);
                         return kind != nullptr && kind->built_in == BuiltIn::None;
                       });
}

void VerifyCluster::add_nodes(size_t count) {
  std::vector<Manifest> samples;
  std::ranges::copy_if(tested_.inputs().samples, std::back_inserter(samples), is_node);
  // Half are made, and samples beyond the other half count extra unless the cluster is to be tiny.
  const size_t from_samples = samples.empty() ? 0 : (count + 1) / 2;
  const size_t originals = count > 1 ? samples.size() : from_samples;
  simulation_->load(std::span(samples).first(originals));
  for (size_t i = originals; i < from_samples; ++i)
    add_copy(samples[i % samples.size()].root(), new_name("copy"));
  for (size_t i = 0; i < count - from_samples; ++i) add_node(generator_.node(new_name("node"), i));
}

void VerifyCluster::add_work(size_t pod_count) {
  std::vector<Manifest> samples;
  std::ranges::remove_copy_if(tested_.inputs().samples, std::back_inserter(samples), is_node);
  simulation_->load(samples);
  for (const Pod* pod : pods(PodState::Pending)) sample_pods_.push_back(pod->object.meta.document);

  for (const Document& object : generator_.cluster_objects())
    load(object, object.root()["apiVersion"].text(), object.root()["kind"].text());
  std::vector<std::vector<Limits>> requests;
  requests.reserve(cluster().chips.size());
  for (ChipIndex chip = 0; chip < cluster().chips.size(); ++chip)
    requests.push_back(generator_.requests(chip));
  const std::vector<const Node*> hosts = nodes();
  for (size_t i = 0; i < pod_count; ++i) {
    const std::string name = new_name("pod");
    const bool runs = i % 4 == 0 && !hosts.empty();
    const bool wants_cards = !requests.empty() && i % 4 != 0 && (tests_chips() || i % 2 == 1);
    const Document pod = generator_.with_random_traits(
        wants_cards ? generator_.pod_asking(name, generator_.one_of(requests))
                    : ObjectGenerator::plain_pod(name, generator_.cpu_and_memory()));
    add_pod(pod.root(), runs ? generator_.one_of(hosts)->name : "");
  }
  simulation_->engine().settle();
}

void VerifyCluster::populate(size_t node_count, size_t pod_count) {
  add_nodes(node_count);
  add_work(pod_count);
}

/// Without a file, an object that cannot be read is skipped as a live cluster's is.
void VerifyCluster::load(const Document& object, std::string_view api_version, std::string_view kind) {
  const Manifest manifest{.document = object, .api_version = api_version, .kind = kind};
  simulation_->load({&manifest, 1});
}

const Node* VerifyCluster::add_node(const Document& node) {
  load(node, "v1", "Node");
  const Node* added = cluster().nodes.find(node.root()["metadata"]["name"].text());
  return added != nullptr && added->present ? added : nullptr;
}

const Node* VerifyCluster::add_copy(Value node, std::string_view name) {
  const std::vector<Manifest> objects = copy_objects_of(node["metadata"]["name"].text(), name);
  simulation_->load(objects);
  copied_.insert_or_assign(std::string(name), objects);
  return add_node(renamed(node, name));
}

std::vector<Manifest> VerifyCluster::copy_objects_of(std::string_view node, std::string_view copy) const {
  const std::vector<Manifest>* copied = find_in(copied_, node);
  std::vector<Manifest> objects;
  for (const Manifest& object : copied != nullptr ? *copied : observed_) {
    if (std::optional<Manifest> own = copy_for_node(object, node, copy)) objects.push_back(std::move(*own));
  }
  return objects;
}

const Pod* VerifyCluster::add_pod(const Document& pod) {
  load(pod, "v1", "Pod");
  return simulation_->find_pod(namespace_of(pod.root(), Scope::Namespace),
                               pod.root()["metadata"]["name"].text());
}

const Pod* VerifyCluster::add_pod(Value pod, std::string_view node) {
  return add_pod(node.empty() ? Document::copy_of(pod) : with_text(pod, {"spec", "nodeName"}, node));
}

void VerifyCluster::remove(const Pod& pod) {
  simulation_->apply(PodGone{pod.object.meta.uid});
}

void VerifyCluster::remove(const Node& node) {
  simulation_->apply(NodeGone{node.name});
}

std::vector<const Node*> VerifyCluster::nodes() const {
  std::vector<const Node*> present;
  for (NodeIndex index = 0; index < cluster().nodes.slots(); ++index) {
    if (const Node* node = cluster().nodes.at(index)) present.push_back(node);
  }
  return present;
}

std::vector<Pod*> VerifyCluster::pods(PodState state) const {
  std::vector<Pod*> found;
  for (const Job* job : jobs()) {
    std::ranges::copy_if(job->pods, std::back_inserter(found),
                         [=](const Pod* pod) { return pod->state() == state; });
  }
  std::ranges::sort(found, {}, &Pod::arrival);
  return found;
}

std::vector<const Job*> VerifyCluster::jobs() const {
  std::vector<const Job*> all;
  for (const auto& [key, job] : cluster().jobs) all.push_back(&job);
  std::ranges::sort(all, {}, &Job::id);
  return all;
}

std::vector<Document> VerifyCluster::sample_pods(ChipIndex chip) const {
  std::vector<Document> asking;
  for (const Document& sample : sample_pods_) {
    const Pod* pod = simulation_->find_pod(namespace_of(sample.root(), Scope::Namespace),
                                           sample.root()["metadata"]["name"].text());
    const auto is_of_chip = [&](Amount amount) { return cluster().resources.chip(amount.resource) == chip; };
    if (pod != nullptr && std::any_of(pod->object.request.begin(), pod->object.request.end(), is_of_chip))
      asking.push_back(sample);
  }
  return asking;
}

bool has_cards(const Cluster& cluster, const Node& node, ChipIndex chip) {
  const Inventory* inventory = node.inventory(chip);
  return inventory != nullptr && !inventory->specs().empty() &&
         node.object.allocatable[cluster.chips[chip].count].positive();
}

bool is_queued(const Job& job) {
  return job.queue != nullptr && job.queue->in_tree && job.queue->problem.empty();
}

std::string describe(const Pod& pod) {
  std::vector<std::string> limits;
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : Value(pod.view.spec)[list]) {
      const Value own = container["resources"]["limits"];
      limits.push_back(own ? to_json(own) : "{}");
    }
  }
  return concat("pod ", pod.full_name(), " (limits ", abridged(listed(limits, " ")), ")");
}

}  // namespace scoria::host::verify

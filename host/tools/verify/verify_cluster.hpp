// Runs the real loader and engine around one instance of the plugin. Equal calls give equal clusters.
#pragma once

#include "tools/simulate/simulation.hpp"
#include "tools/verify/object_generator.hpp"
#include "tools/verify/plugin_under_test.hpp"

namespace scoria::host::verify {

/// The plugin will not start with these arguments.
class Unloadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class VerifyCluster {
 public:
  static constexpr size_t usual_nodes = 10;
  static constexpr size_t usual_pods = 24;

  explicit VerifyCluster(const PluginUnderTest& tested)
      : VerifyCluster(tested, tested.inputs().entry.arguments) {}
  /// Another `variant` gives another cluster. Throws Unloadable.
  VerifyCluster(const PluginUnderTest& tested, const Document& arguments, uint64_t variant = 0);

  /// Adds the samples' nodes, copies of them, and made nodes.
  void add_nodes(size_t count);
  /// Adds the samples that are not nodes, and queues, groups and made pods, some of which run already.
  void add_work(size_t pod_count);
  void populate(size_t node_count = usual_nodes, size_t pod_count = usual_pods);

  /// Each adds an object, or replaces the one of that name. Null if it is unreadable, or denied admission.
  const Node* add_node(const Document& node);
  const Pod* add_pod(const Document& pod);
  /// Adds a node under another name, with copies of the objects that report its cards.
  const Node* add_copy(Value node, std::string_view name);
  /// Copies the objects that report a node's cards for another node, without adding them.
  std::vector<Manifest> copy_objects_of(std::string_view node, std::string_view copy) const;
  /// Makes a pod run on a node.
  const Pod* add_pod(Value pod, std::string_view node);
  void remove(const Pod& pod);
  void remove(const Node& node);

  /// Returns a name that no object has.
  std::string new_name(std::string_view stem) { return concat("verify-", stem, "-", names_++); }

  /// Nodes, pods and jobs are each listed in a fixed order.
  std::vector<const Node*> nodes() const;
  std::vector<Pod*> pods(PodState state) const;
  std::vector<const Job*> jobs() const;

  /// The waiting pods of the samples, as they were given or as their workloads made them.
  const std::vector<Document>& sample_pods() const { return sample_pods_; }
  /// Returns the waiting pods of the samples that ask for this chip.
  std::vector<Document> sample_pods(ChipIndex chip) const;

  /// Tells whether the hooks of chips are the plugin's own.
  bool tests_chips() const { return tested_.offers(SCORIA_DEVICE); }

  const Cluster& cluster() const { return simulation_->cluster(); }
  Hooks& hooks() { return simulation_->hooks(); }
  Simulation& simulation() { return *simulation_; }
  ObjectGenerator& generator() { return generator_; }

 private:
  void load(const Document& object, std::string_view api_version, std::string_view kind);

  const PluginUnderTest& tested_;
  std::unique_ptr<Simulation> simulation_;
  ObjectGenerator generator_;
  std::vector<Document> sample_pods_;
  std::vector<Manifest> observed_;         ///< The samples of the kinds that a backend asks for.
  NameMap<std::vector<Manifest>> copied_;  ///< Their copies, by the name of a copied node.
  size_t names_ = 0;
};

/// Tells whether the node has cards of the chip, and lists them as allocatable.
bool has_cards(const Cluster& cluster, const Node& node, ChipIndex chip);

/// Tells whether the job is in the tree of queues, so that the host would ask about its quota and order.
bool is_queued(const Job& job);

/// Returns the pod's name and what its containers ask for.
std::string describe(const Pod& pod);

}  // namespace scoria::host::verify

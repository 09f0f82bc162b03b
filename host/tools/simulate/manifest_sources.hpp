// Reads a simulation's objects from files or from a live cluster.
#pragma once

#include <filesystem>

#include "k8s/objects/manifests.hpp"
#include "k8s/objects/object_reader.hpp"
#include "tools/simulate/stored_objects.hpp"

namespace scoria::kube {
class Client;
}

namespace scoria::host {

struct ManifestSources {
  bool names_cluster() const { return kubeconfig || !context.empty(); }

  std::optional<std::filesystem::path> kubeconfig;
  std::string context;
  std::vector<std::string> files;  ///< Files, folders or `-`.
  std::string lease;               ///< See StoredQuery.
};

/// The live cluster's objects of these kinds, then those of the files. With neither, the built-in example.
/// Throws InputError or kube::ConfigError, or std::runtime_error if the cluster cannot be listed.
std::vector<Manifest> read_sources(const ManifestSources& sources, std::span<const ReadKind> kinds);

/// The objects of these kinds, and what a scheduler has stored. Without a kubeconfig, the environment names
/// the cluster: as for kubectl if a context is given, and otherwise as for `run`.
std::vector<Manifest> list_cluster(const ManifestSources& sources, std::span<const ReadKind> kinds,
                                   bool with_months = false);

struct ListedObjects {
  struct Refusal {
    const ReadKind* kind;
    std::string complaint;
  };

  std::vector<Manifest> manifests;
  std::vector<Refusal> refusals;  ///< The caller may not list these kinds.
};

/// With a namespace, it lists only the pods, groups and owners there. Throws std::runtime_error if a list
/// fails for any cause but the caller's rights.
ListedObjects list_objects(kube::Client& client, std::span<const ReadKind> kinds,
                           const std::string& namespace_name = "");

/// The built-in copy of conf/examples/demo.yaml.
std::string_view example_text();

}  // namespace scoria::host

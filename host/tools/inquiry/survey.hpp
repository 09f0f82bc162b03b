// Loads the cluster that a question is about into a simulation, as far as the caller's rights allow.
#pragma once

#include "tools/inquiry/basis.hpp"
#include "tools/inquiry/target.hpp"
#include "tools/simulate/manifest_sources.hpp"
#include "tools/simulate/simulation.hpp"

namespace scoria::host {

struct SurveyOptions {
  std::optional<std::filesystem::path> config;
  std::vector<std::string> plugin_dirs;
  ManifestSources sources;
  bool demo = false;
  bool webhook = false;
};

/// A loaded simulation that has decided nothing yet.
struct Scene {
  Simulation& simulation;
  std::span<const Manifest> manifests;  ///< They include the pods that workloads have made.
  Basis basis;
};

class Survey {
 public:
  /// Connects, unless the options name only files or the demo. Throws InputError, kube::ConfigError or
  /// std::runtime_error, as load() does.
  explicit Survey(SurveyOptions options);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;
  ~Survey();

  /// The namespace of the kubeconfig's context, or `default`.
  std::string usual_namespace() const;

  /// Call it once. A caller who may not list the whole cluster gets these namespaces, and no prediction. The
  /// scene lasts as long as the survey.
  Scene load(const std::vector<std::string>& namespaces);
  /// Like load(), for an answer that needs the whole cluster and its scheduler's plugins.
  Scene load_whole();

  /// Why the scene lacks the pods of one of those namespaces. It is empty if it has them.
  std::string pods_refusal(std::string_view namespace_name) const;

  /// Asks a live cluster for one object. It is empty if there is none, or the caller may not get it.
  Document fetch(const Target& target);

 private:
  Value read_stored_state();
  void configure(Value stored);
  void list(const std::vector<std::string>& namespaces);
  void list_namespace(const std::string& name);

  SurveyOptions options_;
  Basis basis_;
  std::unique_ptr<kube::Client> client_;
  std::unique_ptr<Simulation> simulation_;
  std::vector<Manifest> manifests_;
  NameMap<std::string> pods_refusals_;
};

}  // namespace scoria::host

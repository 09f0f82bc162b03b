// Runs the engine and its plugins on a trace's nodes and pods, made into Kubernetes objects.
#pragma once

#include "core/engine/engine.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "k8s/objects/object_reader.hpp"
#include "tools/replay/trace.hpp"

namespace scoria::host {

/// Every GPU is a shared card of the nvidia backend with 1,000 MiB, so a thousandth is exactly one MiB.
class ReplayCluster {
 public:
  /// The caller's own number for a pod.
  using PodId = size_t;

  /// Of equally good nodes, the first gets the pod. Throws InputError.
  ReplayCluster(const Config& config, std::span<const TraceNode> nodes);

  /// Refuses a configuration that cannot play traces. Throws InputError if its plugins do not load.
  static Status check_config(const Config& config);

  void submit(PodId id, const TracePod& pod);
  void remove(PodId id);
  /// Sets the clock, which counts from the start of the trace.
  void set_time(Millis time);

  /// Schedules until the engine rests, and returns the pods that it has bound.
  std::vector<PodId> settle();

 private:
  void add_node(size_t index, const TraceNode& node);
  std::string card_list(size_t index, const TraceNode& node);
  std::string model_token(const std::string& model);
  void add_amounts(int64_t cpu_milli, int64_t memory_mib);
  void apply(std::string_view kind);

  Settings settings_;
  Cluster cluster_{settings_};
  LoadedPlugins plugins_;
  Engine engine_{cluster_, plugins_.hooks(), settings_};
  ObjectReader reader_{cluster_.resources, plugins_.hooks().kinds};

  std::string count_resource_ = "nvidia.com/gpu";
  std::string memory_resource_ = "nvidia.com/gpumem";
  std::map<std::string, size_t> models_;
  DocumentBuilder builder_;
  std::vector<Change> changes_;
};

}  // namespace scoria::host

// Runs the engine and its plugins on a trace's nodes and pods, made into Kubernetes objects.
#pragma once

#include "core/engine/engine.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "k8s/objects/object_reader.hpp"
#include "tools/replay/idle_time.hpp"
#include "tools/replay/trace.hpp"

namespace scoria::host {

/// Every GPU is a shared card of the nvidia backend with 1,000 MiB, so a thousandth is exactly one MiB.
class ReplayCluster {
 public:
  /// The caller's own number for a pod.
  using PodId = size_t;

  /// A trace of pods shares cards, and one of jobs takes them whole.
  enum class Cards : uint8_t { Shared, Whole };

  struct Request {
    int64_t cpu_milli = 0;
    int64_t memory_mib = 0;
    int64_t gpus = 0;
    std::optional<int64_t> gpu_milli;  ///< Without it, the pod asks for whole cards by their count alone.
  };

  /// Of equally good nodes, the first gets the pod. Throws InputError.
  ReplayCluster(const Config& config, std::span<const TraceNode> nodes, Cards cards = Cards::Shared);

  /// These refuse a configuration that cannot play a trace of pods, or one of jobs. They throw InputError if
  /// its plugins do not load.
  static Status check_config(const Config& config);
  static Status check_config_for_jobs(const Config& config);

  /// A pod's UID is its id.
  static PodId id_of(const ObjectName& pod) { return parse_integer<PodId>(pod.uid).value_or(0); }

  void submit(PodId id, const TracePod& pod);
  void remove(PodId id);
  /// Sets the clock, which counts from the start of the trace.
  void set_time(Millis time);

  /// Schedules until the engine rests, and returns the pods that it has bound.
  std::vector<PodId> settle();
  /// Every bind succeeds. Victims stay until the caller removes them.
  void settle(const std::function<void(const Decision&)>& listener);
  /// Returns the time, on the trace's clock, at which the engine wants to settle again.
  std::optional<Millis> next_deadline() const;

  /// Returns the sums from the cluster's creation up to its present time.
  IdleTime idle_time_by_cause();

  /// Call this only when the play is over, since what the engine then decides is dropped.
  void refresh_pending_reasons();
  std::string why_it_waits(PodId id) const;

  // The functions below are for callers that write their own objects.
  void create(std::string_view api_version, std::string_view kind, const Document& object);
  void erase(std::string_view api_version, std::string_view kind, const ObjectName& object);
  /// Adds to a pod's annotations the one that keeps it on these models, if there are any.
  void write_models(DocumentBuilder& builder, std::span<const std::string> models);
  /// Adds the scheduler's name and a container to a pod's spec.
  void write_spec(DocumentBuilder& builder, const Request& request) const;
  const std::string& count_resource() const { return count_resource_; }
  const Cluster& records() const { return cluster_; }

 private:
  void add_node(size_t index, const TraceNode& node);
  std::string card_list(size_t index, const TraceNode& node);
  std::string model_token(const std::string& model);
  void apply_changes();

  Cards cards_;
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

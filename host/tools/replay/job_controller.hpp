// Makes and deletes the Kubernetes objects of a trace's jobs, as their users and controllers would.
#pragma once

#include "tools/replay/job_trace.hpp"
#include "tools/replay/replay_cluster.hpp"

namespace scoria::host {

/// A job is known by its place in the trace. It has a batch Job that owns its pods, and a PodGroup.
/// Both outlast its pods.
class JobController {
 public:
  using PodId = ReplayCluster::PodId;

  static constexpr int64_t grace_seconds = 30;

  /// Creates the queues. The arguments must outlive the controller.
  JobController(ReplayCluster& cluster, const JobTrace& trace);

  void submit(size_t job);
  /// Shows the pod on its node and running, as the API server and the kubelet would.
  void start_pod(const Bind& bind);
  /// Deletes all pods of the job, and creates others with new UIDs.
  void replace_pods(size_t job);
  void remove(size_t job);

  size_t job_of(PodId pod) const { return pods_[pod].job; }
  /// The job's present pods have this id and those that follow it.
  PodId first_pod(size_t job) const { return first_pods_[job]; }

 private:
  struct MadePod {
    size_t job;
    Millis created;
  };

  void add_queue(const TraceQueue& queue);
  void add_pods(size_t job);
  /// A pod that has no Binding waits.
  void write_pod(size_t job, PodId pod, const Bind* bind);
  void write_running_status();
  void remove_pods(size_t job);
  /// Leaves the metadata open.
  DocumentBuilder& begin_object(size_t job, std::string_view name, std::string_view uid, Millis created);
  void write_owner(size_t job);

  ReplayCluster& cluster_;
  const JobTrace& trace_;
  std::vector<MadePod> pods_;  ///< A pod has its id as its index.
  std::vector<PodId> first_pods_;
  DocumentBuilder builder_;
};

}  // namespace scoria::host

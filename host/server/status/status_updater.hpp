// Tells the status writers what to look at: the engine's status changes, and objects that changed on the
// server.
#pragma once

#include "server/informers.hpp"
#include "server/status/group_writer.hpp"
#include "server/status/kubernetes_group_writer.hpp"
#include "server/status/pod_writer.hpp"
#include "server/status/queue_mender.hpp"
#include "server/status/queue_writer.hpp"
#include "server/status/time_limit_writer.hpp"

namespace scoria::host {

class StatusUpdater {
 public:
  StatusUpdater(const WriteContext& context, EventWriter& events) : context_(context), events_(events) {}

  void pass_on(StatusChanges changes);
  void object_changed(const Informers::ObjectRef& object);
  void watch_changed(BuiltIn kind, kube::WatchState state);
  void take_over(const StatusUpdater& old) { queue_mender_.take_over(old.queue_mender_); }

 private:
  const WriteContext& context_;
  EventWriter& events_;
  PodWriter pods_{context_, events_};
  GroupWriter groups_{context_, events_};
  KubernetesGroupWriter kubernetes_groups_{context_};
  QueueWriter queues_{context_};
  QueueMender queue_mender_{context_};
  TimeLimitWriter time_limits_{context_};
};

}  // namespace scoria::host

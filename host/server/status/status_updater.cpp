#include "server/status/status_updater.hpp"

namespace scoria::host {

StatusUpdater::StatusUpdater(const WriteContext& context, EventWriter& events)
    : events_(events),
      pods_(context, events),
      groups_(context, events),
      queues_(context),
      queue_mender_(context) {}

void StatusUpdater::pass_on(StatusChanges status_changes) {
  for (const std::string& uid : status_changes.pods) pods_.pod_changed(uid);
  for (const std::string& key : status_changes.jobs) groups_.job_changed(key);
  if (status_changes.queues) queues_.queues_changed();
  for (WarningEvent& warning : status_changes.warnings) events_.warn(std::move(warning));
}

void StatusUpdater::object_changed(const Informers::ObjectRef& object) {
  if (object.kind == BuiltIn::Pod) pods_.pod_changed(object.uid);
  if (object.kind == BuiltIn::Queue) queues_.review(object.name);
  if (object.kind == BuiltIn::VolcanoGroup) {
    groups_.job_changed(Job::key_of(GroupApi::Volcano, object.namespace_name, object.name));
  }
}

void StatusUpdater::watch_changed(BuiltIn kind, kube::WatchState state) {
  if (kind != BuiltIn::Queue) return;
  queues_.set_listed(state == kube::WatchState::Synced);
  if (state == kube::WatchState::Synced) queue_mender_.start();
}

}  // namespace scoria::host

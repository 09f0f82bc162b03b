#include "server/status/status_updater.hpp"

namespace scoria::host {

void StatusUpdater::pass_on(StatusChanges changes) {
  for (const std::string& uid : changes.pods) pods_.pod_changed(uid);
  for (const std::string& key : changes.jobs) {
    groups_.job_changed(key);
    kubernetes_groups_.job_changed(key);
  }
  if (changes.queues) queues_.queues_changed();
  for (WarningEvent& warning : changes.warnings) events_.warn(std::move(warning));
}

void StatusUpdater::object_changed(const Informers::ObjectRef& object) {
  if (object.kind == BuiltIn::Pod) pods_.pod_changed(object.uid);
  if (object.kind == BuiltIn::Pod) time_limits_.pod_changed(object.uid);
  if (object.kind == BuiltIn::Queue) queues_.review(object.name);
  if (!object.group_api) return;
  const std::string key = Job::key_of(*object.group_api, object.namespace_name, object.name);
  groups_.job_changed(key);
  kubernetes_groups_.job_changed(key);
}

void StatusUpdater::watch_changed(BuiltIn kind, kube::WatchState state) {
  if (kind != BuiltIn::Queue) return;
  queues_.set_listed(state == kube::WatchState::Synced);
  if (state == kube::WatchState::Synced) queue_mender_.start();
}

}  // namespace scoria::host

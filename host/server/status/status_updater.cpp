#include "server/status/status_updater.hpp"

namespace scoria::host {

Reporter::Reporter(const Services& services, EventWriter& events)
    : events_(events),
      pods_(services, events),
      groups_(services, events),
      queues_(services),
      queue_mender_(services) {}

void Reporter::pass_on(News news) {
  for (const std::string& uid : news.pods) pods_.pod_changed(uid);
  for (const std::string& key : news.jobs) groups_.job_changed(key);
  if (news.queues) queues_.queues_changed();
  for (Notice& notice : news.notices) events_.warn(std::move(notice));
}

void Reporter::object_changed(const Watches::Subject& subject) {
  if (subject.kind == BuiltIn::Pod) pods_.pod_changed(subject.uid);
  if (subject.kind == BuiltIn::Queue) queues_.review(subject.name);
  if (subject.kind == BuiltIn::VolcanoGroup) {
    groups_.job_changed(Job::key_of(GroupApi::Volcano, subject.namespace_name, subject.name));
  }
}

void Reporter::watch_changed(BuiltIn kind, kube::WatchState state) {
  if (kind != BuiltIn::Queue) return;
  queues_.set_listed(state == kube::WatchState::Synced);
  if (state == kube::WatchState::Synced) queue_mender_.start();
}

}  // namespace scoria::host

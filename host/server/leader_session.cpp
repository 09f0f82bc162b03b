#include "server/leader_session.hpp"

namespace scoria::host {
namespace {

constexpr Duration time_slice(2);
// Deciding further ahead than this gains nothing, and an urgent pod that came later would wait behind it all.
constexpr size_t max_backlog = 128;
// Status is written when the engine is at rest, or has been busy for this long.
constexpr std::chrono::seconds longest_silence(1);

constexpr const char* reloading = "the scheduler is reloading its configuration";

}  // namespace

LeaderSession::LeaderSession(kube::Client& client, Metrics& metrics, EngineInstance& core,
                             RequestQueue::TimeLeft time_left)
    : core_(core),
      dispatcher_(client, metrics, std::move(time_left)),
      services_{client, dispatcher_, core.feed, core.cluster, core.config.settings, metrics} {
  // The last leader may have left locks and nominations.
  const Cluster& cluster = core.cluster;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    if (const Node* node = cluster.nodes.at(index)) handover_.node_changed(node->name);
  }
  for (const auto& [uid, pod] : cluster.pods) reporter_.object_changed({.kind = BuiltIn::Pod, .uid = uid});
}

void LeaderSession::object_changing(const Informers::Subject& subject) {
  if (subject.kind == BuiltIn::Pod) handover_.pod_changing(subject.namespace_name, subject.name, subject.uid);
}

void LeaderSession::object_changed(const Informers::Subject& subject) {
  if (subject.kind == BuiltIn::Node) handover_.node_changed(subject.name);
  handover_.prebinder().object_changed();
  if (const Bind* bind = find_in(binds_, subject.uid); bind != nullptr && !binder_.wanted(*bind)) {
    erase_from(binds_, subject.uid);
  }
  if (const Pod* pod = services_.find_pod(subject.uid); pod != nullptr && pod->object.queue_gated)
    gates_.review(subject.uid);
  reporter_.object_changed(subject);
}

Duration LeaderSession::work(bool may_decide) {
  if (may_decide) decide();
  carry_out();
  if (may_decide) report();
  return may_decide && has_capacity() ? core_.feed.time_to_work() : Duration::max();
}

bool LeaderSession::has_capacity() const {
  return dispatcher_.backlog() < max_backlog;
}

void LeaderSession::decide() {
  const Moment end = Steady::now() + time_slice;
  while (has_capacity() && core_.feed.time_to_work() == Duration::zero() && Steady::now() < end) {
    const Moment began = Steady::now();
    std::optional<Decision> decision = core_.feed.step();
    if (!decision) {
      last_rest_ = Steady::now();
      return;
    }
    services_.metrics.count_step(Steady::now() - began);
    for (Eviction& eviction : decision->evictions) evictions_.evict(std::move(eviction));
    for (const ObjectName& pod : decision->ungated) gates_.review(pod.uid);
    start(std::move(decision->binds));
  }
}

void LeaderSession::start(std::vector<Bind> binds) {
  for (const Bind& bind : binds) binds_.insert_or_assign(bind.pod.uid, bind);
  handover_.start(std::move(binds));
}

void LeaderSession::carry_out() {
  // A bind that is dropped when its turn comes wakes its lane again.
  do {
    handover_.advance();
    dispatcher_.run_tasks();
  } while (handover_.has_work());
}

// Between rests a reason may be missing for a moment, and before the first, all are.
void LeaderSession::report() {
  if (!last_rest_) return;
  if (!core_.feed.at_rest() && Steady::now() < *last_rest_ + longest_silence) return;
  reporter_.pass_on(core_.engine.take_status_changes());
  dispatcher_.run_writers();
}

void LeaderSession::pause() {
  handover_.prebinder().abandon(reloading);
}

bool LeaderSession::settle() {
  dispatcher_.run_tasks();
  return dispatcher_.idle() && !binder_.busy() && !handover_.prebinder().busy();
}

void LeaderSession::take_over(LeaderSession& old) {
  reporter_.take_over(old.reporter_);
  events_.take_over(old.events_);
  labels_.take_over(old.labels_);
  evictions_.take_over(old.evictions_);

  std::vector<const Bind*> binds;
  for (const auto& [uid, bind] : old.binds_) {
    if (binder_.wanted(bind)) binds.push_back(&bind);
  }
  // One that has been sent keeps its turn on the node.
  std::ranges::sort(binds, {}, [&](const Bind* bind) {
    return std::pair(!old.binder_.is_sending(bind->pod.uid), services_.find_pod(bind->pod.uid)->arrival);
  });
  for (const Bind* bind : binds) resume(*bind, old);
}

void LeaderSession::resume(Bind bind, LeaderSession& old) {
  bind.preparers.clear();
  if (old.handover_.prebinder().holds(bind.pod)) return binder_.give_up(bind, reloading);
  for (ChipIndex& chip : bind.chips) {
    const std::optional<ChipIndex> same = same_chip(old.core_.cluster, chip, core_.cluster);
    if (!same) return binder_.give_up(bind, "the backend of its cards is no longer loaded");
    chip = *same;
  }
  if (old.binder_.is_sending(bind.pod.uid)) binder_.presume_sent(bind.pod.uid);
  start({std::move(bind)});
}

bool LeaderSession::finish() {
  carry_out();
  dispatcher_.run_writers();
  return !binder_.busy() && !handover_.busy() && !evictions_.busy() && !labels_.busy();
}

}  // namespace scoria::host

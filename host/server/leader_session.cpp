#include "server/leader_session.hpp"

#include <spdlog/spdlog.h>

#include "server/report/job_log.hpp"

namespace scoria::host {
namespace {

constexpr Duration time_slice(2);
// Deciding further ahead than this gains nothing, and an urgent pod that came later would wait behind it all.
constexpr size_t max_backlog = 128;
// Status is written when the engine is at rest, or has been busy for this long.
constexpr std::chrono::seconds longest_silence(1);

constexpr const char* reloading = "the scheduler is reloading its configuration";

}  // namespace

LeaderSession::LeaderSession(Env& env, Metrics& metrics, EngineInstance& instance,
                             RequestQueue::TimeLeft time_left, StateStore* store)
    : instance_(instance),
      store_(store),
      requests_(env, metrics, time_left),
      context_{env, requests_, instance.driver, instance.cluster, instance.config.settings, metrics} {
  instance.driver.share_time(std::move(time_left));
  instance.engine.record_ended_jobs();
  // The last leader may have left locks and nominations.
  const Cluster& cluster = instance.cluster;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    if (const Node* node = cluster.nodes.at(index)) pipeline_.node_changed(node->name);
  }
  for (const auto& [uid, pod] : cluster.pods) status_.object_changed({.kind = BuiltIn::Pod, .uid = uid});
}

void LeaderSession::object_changing(const Informers::ObjectRef& object) {
  if (object.kind == BuiltIn::Pod) pipeline_.pod_changing(object.namespace_name, object.name, object.uid);
}

void LeaderSession::object_changed(const Informers::ObjectRef& object) {
  if (object.kind == BuiltIn::Node) pipeline_.node_changed(object.name);
  pipeline_.object_changed();
  if (const Bind* bind = find_in(binds_, object.uid); bind != nullptr && !context_.awaits(*bind)) {
    erase_from(binds_, object.uid);
  }
  if (const Pod* pod = context_.find_pod(object.uid); pod != nullptr && pod->object.queue_gated)
    gates_.review(object.uid);
  status_.object_changed(object);
}

Duration LeaderSession::work(bool may_decide) {
  if (may_decide) decide();
  carry_out();
  if (may_decide) report();
  return may_decide && has_capacity() ? context_.driver.time_to_work() : Duration::max();
}

bool LeaderSession::has_capacity() const {
  return requests_.backlog() < max_backlog;
}

void LeaderSession::decide() {
  const Moment end = context_.env.now() + time_slice;
  while (has_capacity() && context_.driver.time_to_work() == Duration::zero() && context_.env.now() < end) {
    const Moment began = context_.env.now();
    std::optional<Decision> decision = context_.driver.step();
    if (!decision) {
      last_rest_ = context_.env.now();
      return;
    }
    context_.metrics.count_step(context_.env.now() - began);
    if (decision->saves_state && store_ != nullptr) {
      after_save_.emplace_back(store_->save_at_once(), std::move(decision->evictions));
    } else {
      evictions_.evict(std::move(decision->evictions));
    }
    for (const ObjectName& pod : decision->ungated) gates_.review(pod.uid);
    start(std::move(decision->binds));
  }
}

void LeaderSession::start(std::vector<Bind> binds) {
  for (const Bind& bind : binds) binds_.insert_or_assign(bind.pod.uid, bind);
  pipeline_.start(std::move(binds));
}

void LeaderSession::carry_out() {
  for (; !after_save_.empty() && store_->is_over(after_save_.front().first); after_save_.pop_front())
    evictions_.evict(std::move(after_save_.front().second));
  // A bind that is dropped when its turn comes wakes its node queue again.
  do {
    pipeline_.advance();
    requests_.run_tasks();
  } while (pipeline_.has_work());
}

// Between rests a reason may be missing for a moment, and before the first, all are.
void LeaderSession::report() {
  if (!last_rest_) return;
  if (!context_.driver.at_rest() && context_.env.now() < *last_rest_ + longest_silence) return;
  StatusChanges changes = instance_.engine.take_status_changes();
  for (const EndedJob& job : changes.ended_jobs) spdlog::info("{}", job_log_message(job));
  status_.pass_on(std::move(changes));
  for (WarningEvent& warning : instance_.plugins.take_quarantine_warnings()) events_.warn(std::move(warning));
  requests_.run_writers();
}

void LeaderSession::pause() {
  pipeline_.abandon_prebinds(reloading);
}

bool LeaderSession::settle() {
  requests_.run_tasks();
  return requests_.idle() && !pipeline_.writing();
}

void LeaderSession::take_over(LeaderSession& old) {
  status_.take_over(old.status_);
  events_.take_over(old.events_);
  labels_.take_over(old.labels_);
  evictions_.take_over(old.evictions_);
  after_save_ = old.after_save_;

  std::vector<const Bind*> binds;
  for (const auto& [uid, bind] : old.binds_) {
    if (context_.awaits(bind)) binds.push_back(&bind);
  }
  // One that has been sent keeps its turn on the node.
  std::ranges::sort(binds, {}, [&](const Bind* bind) {
    return std::pair(!old.pipeline_.is_sending(bind->pod.uid), context_.find_pod(bind->pod.uid)->arrival);
  });
  for (const Bind* bind : binds) resume(*bind, old);
}

void LeaderSession::resume(Bind bind, LeaderSession& old) {
  bind.preparers.clear();
  if (old.pipeline_.is_prebinding(bind.pod)) return pipeline_.give_up(bind, reloading);
  for (ChipIndex& chip : bind.chips) {
    const std::optional<ChipIndex> same = same_chip(old.instance_.cluster, chip, instance_.cluster);
    if (!same) return pipeline_.give_up(bind, "the backend of its cards is no longer loaded");
    chip = *same;
  }
  if (old.pipeline_.is_sending(bind.pod.uid)) pipeline_.presume_sent(bind.pod.uid);
  start({std::move(bind)});
}

bool LeaderSession::finish() {
  carry_out();
  requests_.run_writers();
  return !pipeline_.busy() && !evictions_.busy() && !labels_.busy() && after_save_.empty();
}

}  // namespace scoria::host

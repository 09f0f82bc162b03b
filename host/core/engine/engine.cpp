#include "core/engine/engine.hpp"

#include "core/engine/explain.hpp"
#include "core/engine/ingest/job_reviewer.hpp"
#include "core/engine/ingest/node_handler.hpp"
#include "core/engine/job_attempt.hpp"
#include "core/engine/preemption/nominations.hpp"
#include "core/engine/preemption/proposed_evictions.hpp"
#include "core/engine/state_keeper.hpp"
#include "core/engine/state_transfer.hpp"
#include "core/engine/time/forecast.hpp"
#include "core/engine/time/maintenance.hpp"
#include "core/model/card_counts.hpp"

namespace scoria::host {
namespace {

template <typename Handler, typename Object>
concept Takes = requires(Handler& handler, Object object) { handler.apply(std::move(object)); };

Accounting::Promised promised_accelerators(const EngineContext& context) {
  const ResourceTable& resources = context.cluster.resources;
  Accounting::Promised promised;
  const auto add = [&promised](const Node* node, Amounts charge, Quantity listed) {
    if (node != nullptr) promised[node->index] += physical_amount(*node, charge, listed);
  };
  for (const Job* job : context.timetable.holders()) {
    for (const auto& [node, accelerators] : job->reservation->nodes)
      add(context.cluster.nodes.at(node), job->reservation->charge, accelerators);
  }
  for (const Job* job : context.holds.holders()) {
    for (const Pod* pod : job->held)
      add(pod->allocation.node, pod->allocation.charge, resources.accelerators_in(pod->allocation.charge));
  }
  for (const auto& [job_key, rooms] : context.timetable.kept()) {
    for (const KeptRoom& room : rooms)
      add(context.cluster.nodes.find(room.node), room.charge, resources.accelerators_in(room.charge));
  }
  return promised;
}

void watch_expiries(EngineContext& context) {
  for (Hooks::Retry& expiry : std::exchange(context.hooks.expiries, {}))
    context.wakeups.wake_all_at(expiry.time, std::move(expiry.plugin));
}

}  // namespace

struct Engine::Parts {
  Parts(Cluster& cluster, Hooks& hooks, const Settings& settings) : context(cluster, hooks, settings) {}

  EngineContext context;
  Shapes shapes{context};
  NodeEvaluator evaluator{context};
  NodeIndexes indexes{context, evaluator};
  SchedulingQueue scheduling_queue{context, [this](Job& job) { return room_need_of(framework, job); }};
  NodeSearch search{context, evaluator};
  Placer placer{context, shapes, evaluator, search};
  Committer committer{context, scheduling_queue};
  Framework framework{context, scheduling_queue, shapes, evaluator, placer, committer, indexes};
  Preemptor preemptor{framework};
  Nominations nominations{framework};
  Reserver reserver{framework, preemptor};
  PlacesInLine places{context};
  Maintenance maintenance{framework};
  ProposedEvictions proposals{framework};
  RunTerms terms{context, scheduling_queue};
  JobHandler jobs{context, scheduling_queue, terms};
  PodHandler pods{context, scheduling_queue, shapes, jobs};
  NodeHandler nodes{context, shapes, pods};
  Enqueuer enqueuer{framework, preemptor};
  QueueGate gate{framework, preemptor, pods};
  JobReviewer reviewer{context, scheduling_queue, jobs};
  StateKeeper keeper{context, [this](Pod& pod) { return pods.past_allocation(pod); }};
};

Engine::Engine(Cluster& cluster, Hooks& hooks, const Settings& settings)
    : parts_(std::make_unique<Parts>(cluster, hooks, settings)), context_(parts_->context) {}

Engine::~Engine() {
  context_.cluster.release_plugin_data();
}

void Engine::apply(Change change) {
  context_.cluster.nodes.cover_resources(context_.cluster.resources.size());
  if (auto* pod = std::get_if<PodObject>(&change))
    context_.cluster.resources.move_numbered(pod->unnumbered, pod->request);
  if (auto* group = std::get_if<GroupObject>(&change))
    context_.cluster.resources.move_numbered(group->unnumbered, group->min_resources);
  reference_must_retry_ = context_.settings.slow;
  std::visit(
      [this]<typename Object>(Object& object) {
        if constexpr (std::same_as<Object, PodObject>) parts_->nodes.foresee(object);
        if constexpr (Takes<PodHandler, Object>) {
          parts_->pods.apply(std::move(object));
        } else if constexpr (std::same_as<Object, NodeObject>) {
          const std::string name(object.meta.name);
          parts_->nodes.apply(std::move(object));
          parts_->maintenance.update(name, false);
        } else if constexpr (std::same_as<Object, NodeGone>) {
          parts_->nodes.apply(object);
          parts_->maintenance.update(object.name, false);
        } else if constexpr (Takes<JobHandler, Object>) {
          parts_->jobs.apply(std::move(object));
        } else {
          handle(std::as_const(object));
        }
      },
      change);
}

void Engine::handle(const ObservedObject& object) {
  std::string key =
      ObservedObject::key_of(object.api_version, object.kind, object.namespace_name, object.name);
  if (object.document.root()) {
    context_.cluster.observed.insert_or_assign(std::move(key), object.document);
  } else {
    context_.cluster.observed.erase(key);
  }
  if (object.kind == "Namespace" && object.api_version == "v1")
    parts_->jobs.apply_namespace(object.name, object.document.root());
  if (object.kind == "Workload" && object.api_version == group_kind(GroupApi::Workload).api_version)
    parts_->jobs.apply_workload(object.namespace_name, object.name);
  for (const auto& observer : context_.hooks.objects) {
    const Status status = observer->observe(object);
    // The first lists arrive in any order, which a backend need not know.
    if (!has_settled_ && status.kind != Status::Skip && context_.cluster.nodes.present_count() > 0)
      context_.hooks.invalidating_plugins.insert(observer->name());
    if (status.kind != Status::No) continue;
    const Meta meta{.namespace_name = object.namespace_name,
                    .name = object.name,
                    .uid = std::string(object.document.root()["metadata"]["uid"].text())};
    context_.warn(object.api_version, object.kind, meta, "Unreadable", status.message);
  }
  context_.wakeups.object_changed();
}

void Engine::handle(const KindAccess& access) {
  for (const auto& observer : context_.hooks.objects) observer->observe_access(access);
  context_.hooks.invalidate = true;
}

void Engine::handle(const Clock& clock) {
  Cluster& cluster = context_.cluster;
  if (clock.now > cluster.now()) context_.accounting.advance(clock.now, promised_accelerators(context_));
  watch_expiries(context_);  // A time that has passed could no longer become a deadline.
  cluster.view.now = std::max(cluster.now(), clock.now);
  while (const std::optional<Deadline> due = context_.wakeups.take_due()) {
    if (due->subject == Deadline::OnePlugin) ask_again(due->key);
    Job* job = due->subject == Deadline::OneJob ? find_in(cluster.jobs, due->key) : nullptr;
    Pod* pod = due->subject == Deadline::OnePod ? find_in(cluster.pods, due->key) : nullptr;
    if (due->subject == Deadline::OneNode) parts_->maintenance.update(due->key, true);
    if (job != nullptr) parts_->scheduling_queue.wake(*job);
    if (job != nullptr) context_.timetable.mark_stale(*job);
    if (pod != nullptr) handle_deadline(*pod);
  }
  parts_->scheduling_queue.release_throttled();
}

void Engine::fire_timers() {
  std::map<std::string, Millis>& timers = context_.hooks.timers;
  if (timers.empty()) return;
  for (const auto& plugin : context_.hooks.upkeeps) {
    const auto timer = timers.find(plugin->name());
    if (timer != timers.end() && timer->second <= context_.now())
      plugin->fire_timer(timers.extract(timer).mapped());
  }
  // A plugin without the hook may have set one too.
  std::erase_if(timers, [this](const auto& timer) { return timer.second <= context_.now(); });
}

void Engine::handle_deadline(Pod& pod) {
  if (pod.state() == PodState::Held && pod.nominated) context_.holds.mark_due(pod);
  const bool leaves_otherwise =
      pod.state() == PodState::Terminating && pod.allocation.leaves_soon != context_.leaves_soon(pod);
  if (pod.state() == PodState::Gated || pod.past_queue_gate || leaves_otherwise) parts_->pods.reenter(pod);
}

/// Refusals of pods and gangs are remembered, unlike those of quotas and guards, which freed room retries.
void Engine::ask_again(const std::string& plugin) {
  const Hooks& hooks = context_.hooks;
  const auto is_it = [&](const auto& hook) { return hook && hook->name() == plugin; };
  const bool shaped = std::ranges::any_of(hooks.predicates, is_it) || std::ranges::any_of(hooks.chips, is_it);
  const bool groups = is_it(hooks.subgroups) || is_it(hooks.domains);
  if (shaped) discard_shapes();
  if (!shaped && std::ranges::any_of(hooks.scores, is_it)) discard_shapes();
  if (std::ranges::any_of(hooks.orders, is_it)) context_.hooks.stale_orders.emplace();
  if (groups) parts_->jobs.classify_again();
  if (shaped || groups || std::ranges::any_of(hooks.gangs, is_it)) parts_->scheduling_queue.wake_all();
}

void Engine::discard_shapes() {
  parts_->shapes.discard_all();
  context_.timetable.mark_all_stale();
  parts_->indexes.clear();
}

std::optional<Decision> Engine::step() {
  context_.accounting.lead();
  Decision decision;
  wake_and_review(decision);
  if (!decision.empty()) return decision;
  if (!parts_->scheduling_queue.has_ready()) {
    parts_->places.update();
    return std::nullopt;
  }
  const uint64_t commits = parts_->committer.commits();
  Job& job = parts_->scheduling_queue.next();
  const auto began = stopwatch_ ? stopwatch_() : std::chrono::microseconds();
  decision =
      JobAttempt(parts_->framework, parts_->preemptor, parts_->enqueuer, parts_->gate, parts_->reserver, job)
          .run();
  const bool committed = parts_->committer.commits() != commits;
  const bool failed = !committed && job.queueing.spent;
  parts_->scheduling_queue.end_turn(job);
  if (failed && stopwatch_) parts_->scheduling_queue.throttle(job, stopwatch_() - began);
  reference_must_retry_ |= context_.settings.slow && committed;
  return decision;
}

void Engine::share_time(TimeShare share) {
  stopwatch_ = std::move(share.stopwatch);
  context_.must_yield = std::move(share.must_yield);
}

/// Freed room wakes jobs at once, so that it goes to the first in line. Lesser changes wake them only when
/// every other job has had its turn, so that a burst of placements costs one retry.
void Engine::wake_and_review(Decision& decision) {
  Wakeups& wakeups = context_.wakeups;
  while (true) {
    settle();
    if (parts_->enqueuer.review() || review_time(decision)) continue;
    const uint64_t commits = parts_->committer.commits();
    for (const Queue* queue : context_.lending.take_cut_queues())
      parts_->nominations.release_beyond_share(*queue);
    if (parts_->committer.commits() != commits) continue;
    const bool worth_a_retry = wakeups.has_lesser_change() || reference_must_retry_;
    const bool wakes = wakeups.may_have_room() || (worth_a_retry && !parts_->scheduling_queue.has_ready());
    if (!wakes && !context_.holds.any_due()) return;
    if (wakeups.cluster_changed()) {
      for (const Job* job : context_.holds.holders()) context_.holds.mark_due(*job);
    }
    if (wakes) {
      reference_must_retry_ = false;
      parts_->scheduling_queue.wake_parked();
    }
    parts_->nominations.review(decision);
  }
}

/// Returns whether it has changed anything that the engine must settle on.
bool Engine::review_time(Decision& decision) {
  const uint64_t commits = parts_->committer.commits();
  parts_->maintenance.drain(decision);
  if (!context_.hooks.proposed_evictions.empty()) parts_->proposals.review(decision);
  return parts_->committer.commits() != commits || parts_->reserver.review(decision);
}

/// Brings all that is derived up to date with the changes so far.
void Engine::settle() {
  take_up_new_resources();
  has_settled_ = true;
  parts_->nodes.charge_new_models();
  apply_plugin_requests();
  parts_->nodes.warn_of_new_problems();
  const bool new_tree = context_.cluster.queues.stale();
  const bool new_total = context_.cluster.total.sums() != divided_total_;
  if (new_tree) {
    parts_->scheduling_queue.wake_all();
    context_.wakeups.queues_changed();
    context_.ledger.rebuild_queues();
    context_.lending.forget_queues();
    parts_->indexes.clear();
    parts_->enqueuer.limits_changed();
    context_.timetable.mark_all_stale();
  } else if (new_total) {
    parts_->scheduling_queue.touch_ready();
  }
  if (new_tree || new_total) {
    for (Queue* queue : context_.cluster.queues.ordered()) queue->keys_stale = true;
    divided_total_ = context_.cluster.total.sums();
    parts_->nodes.warn_of_unknown_models();
  }
  parts_->terms.settle(new_tree);
  // A timer sees the queues linked, and what it asks for holds for the next decision.
  if (!context_.hooks.timers.empty()) {
    fire_timers();
    apply_plugin_requests();
  }
  if (!context_.hooks.stale_orders.empty()) sort_again();
  update_estimates();
  for (std::vector<Job*> jobs; !(jobs = parts_->scheduling_queue.take_for_review()).empty();) {
    for (Job* job : jobs) parts_->reviewer.review(*job);
  }
  context_.lending.settle(new_tree, new_total);
}

void Engine::take_over(const Engine& old, TransferScope scope, const std::function<void()>& apply_objects) {
  handle(Clock{old.context_.now()});
  parts_->jobs.inherit(old.parts_->jobs);
  parts_->pods.predecessor = &old.context_.cluster;
  apply_objects();
  parts_->pods.predecessor = nullptr;
  StateTransfer(parts_->framework, parts_->pods, old.context_).run(scope);
  SavedState state = old.parts_->keeper.save();
  if (scope == TransferScope::Facts) state.erase("holds");
  parts_->keeper.restore(state);
  context_.accounting.inherit(old.context_.accounting);
}

void Engine::sort_again() {
  for (const std::string& name : std::exchange(context_.hooks.stale_orders, {})) {
    if (Queue* queue = context_.cluster.queues.find(name)) parts_->scheduling_queue.sort_again(*queue);
    if (!name.empty()) continue;
    for (Queue* queue : context_.cluster.queues.ordered()) queue->keys_stale = true;
    // Another queue may now come before one that has a reservation.
    if (!context_.timetable.holders().empty()) context_.wakeups.room_freed();
  }
}

void Engine::apply_plugin_requests() {
  parts_->nodes.rediscover();
  if (!context_.hooks.pods_to_sign.empty()) sign_again();
  if (!context_.hooks.stale_supplies.empty()) parts_->nodes.resupply();
  if (std::exchange(context_.hooks.answers_changed, false)) context_.wakeups.object_changed();
  if (std::exchange(context_.hooks.scores_changed, false)) parts_->search.forget_scores();
  for (Hooks::Retry& retry : context_.hooks.retries)
    context_.wakeups.wake_all_at(retry.time, std::move(retry.plugin));
  context_.hooks.retries.clear();
  watch_expiries(context_);
  for (WarningEvent& event : context_.hooks.events) context_.report(std::move(event));
  context_.hooks.events.clear();
  plugin_state_changes_ += std::exchange(context_.hooks.state_changed, false) ? 1 : 0;
  if (!std::exchange(context_.hooks.invalidate, false)) return;
  discard_shapes();
  parts_->scheduling_queue.wake_all();
  context_.wakeups.retry_requested();
}

/// A node, a queue or a plugin may have named a resource that so far only tenants' objects did.
void Engine::take_up_new_resources() {
  const Cluster& cluster = context_.cluster;
  if (std::exchange(resources_taken_up_, cluster.resources.size()) == cluster.resources.size()) return;
  std::map<uint64_t, GroupObject> groups;
  for (const auto& [key, job] : cluster.jobs) {
    if (job.group && cluster.resources.numbers_any(job.group->unnumbered)) groups.emplace(job.id, *job.group);
  }
  std::map<uint64_t, PodObject> pods;
  for (const auto& [uid, pod] : cluster.pods) {
    if (cluster.resources.numbers_any(pod.object.unnumbered)) pods.emplace(pod.arrival, pod.object);
  }
  for (auto& [arrival, group] : groups) apply(Change(std::move(group)));
  for (auto& [arrival, pod] : pods) apply(Change(std::move(pod)));
}

void Engine::sign_again() {
  for (const std::string& uid : std::exchange(context_.hooks.pods_to_sign, {})) {
    Pod* pod = find_in(context_.cluster.pods, uid);
    if (pod == nullptr) continue;
    pod->shape.reset();
    if (pod->state() == PodState::Pending || parts_->pods.takes_otherwise(*pod)) parts_->pods.reenter(*pod);
  }
  context_.hooks.pods_to_sign.clear();  // Two pods could otherwise ask for each other for ever.
}

void Engine::update_estimates() {
  if (!parts_->shapes.take_new_estimates()) return;
  for (auto& [uid, pod] : context_.cluster.pods) {
    if (pod.state() == PodState::Pending && parts_->shapes.of(pod)->likely_charge != pod.allocation.charge)
      parts_->pods.reenter(pod);
  }
}

std::optional<Millis> Engine::next_deadline() const {
  Millis first = std::min(context_.wakeups.next_deadline().value_or(unknown_end),
                          parts_->scheduling_queue.next_release().value_or(unknown_end));
  for (const auto& [plugin, time] : context_.hooks.timers) first = std::min(first, time);
  for (const Hooks::Retry& expiry : context_.hooks.expiries)
    first = std::min(first, Wakeups::whole_second_from(expiry.time));
  return first < unknown_end ? std::optional(first) : std::nullopt;
}

void Engine::refresh_pending_reasons() {
  parts_->scheduling_queue.wake_waiting();
  context_.wakeups.retry_requested();
}

StatusChanges Engine::take_status_changes() {
  return context_.take_status_changes();
}

void Engine::record_ended_jobs() {
  context_.accounting.record_ended_jobs();
}

Usage Engine::usage() {
  return context_.accounting.usage();
}

SavedState Engine::save_state() {
  return parts_->keeper.save();
}

std::vector<std::string> Engine::restore_state(const SavedState& state) {
  settle();
  parts_->scheduling_queue.wake_all();
  return parts_->keeper.restore(state);
}

uint64_t Engine::state_revision() const {
  return context_.accounting.revision() + context_.timetable.revision + plugin_state_changes_ +
         (context_.hooks.state_changed ? 1 : 0);
}

bool Engine::accelerators_in_use() const {
  return context_.accounting.any_in_use();
}

std::optional<Diagnosis> Engine::explain(std::string_view uid) {
  Pod* pod = find_in(context_.cluster.pods, uid);
  if (pod == nullptr || pod->state() > PodState::Pending || !parts_->placer.check_placeable(*pod).ok())
    return std::nullopt;
  return host::explain(cluster(), parts_->evaluator, *pod->shape, parts_->placer.domain());
}

void Engine::on_choice(std::function<void(const Pod&)> listener) {
  parts_->placer.on_choice = std::move(listener);
}

const Cluster& Engine::cluster() const {
  return context_.cluster;
}

}  // namespace scoria::host

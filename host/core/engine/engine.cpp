#include "core/engine/engine.hpp"

#include "core/engine/explain.hpp"
#include "core/engine/ingest/job_reviewer.hpp"
#include "core/engine/ingest/node_handler.hpp"
#include "core/engine/job_attempt.hpp"
#include "core/engine/preemption/nominations.hpp"
#include "core/engine/state_transfer.hpp"

namespace scoria::host {
namespace {

template <typename Handler, typename Object>
concept Takes = requires(Handler& handler, Object object) { handler.apply(std::move(object)); };

}  // namespace

class Engine::Parts {
 public:
  Parts(Cluster& cluster, Hooks& hooks, const Settings& settings) : context(cluster, hooks, settings) {}

  void apply(Change change);
  std::optional<Decision> step();
  void settle();
  void take_over(const Parts& old, TransferScope scope, const std::function<void()>& apply_objects);

  EngineContext context;
  SchedulingQueue scheduling_queue{context};
  Shapes shapes{context};
  NodeEvaluator evaluator{context};
  NodeSearch search{context, evaluator};
  Placer placer{context, shapes, evaluator, search};

 private:
  void apply(const ObservedObject& object);
  void apply(const KindAccess& access);
  void apply(const Clock& clock);
  void ask_again(const std::string& plugin);
  void apply_plugin_requests();
  void sign_again();
  void take_up_new_resources();
  void update_estimates();
  void wake_and_review(Decision& decision);

  Committer committer_{context, scheduling_queue};
  Framework framework_{context, shapes, evaluator, placer, committer_};
  Preemptor preemptor_{framework_};
  Nominations nominations_{framework_};
  JobHandler jobs_{context, scheduling_queue};
  PodHandler pods_{context, scheduling_queue, shapes, jobs_};
  NodeHandler nodes_{context, shapes, pods_};
  Enqueuer enqueuer_{framework_, scheduling_queue, preemptor_};
  QueueGate gate_{framework_, scheduling_queue, preemptor_, pods_};
  JobReviewer reviewer_{context, scheduling_queue, jobs_};
  Resources divided_total_;
  size_t resources_taken_up_ = 0;
  bool has_settled_ = false;
  bool reference_must_retry_ =
      false;  ///< Something has happened since the reference engine last tried every job.
};

void Engine::Parts::apply(Change change) {
  context.cluster.nodes.cover_resources(context.cluster.resources.size());
  if (auto* pod = std::get_if<PodObject>(&change))
    context.cluster.resources.move_numbered(pod->unnumbered, pod->request);
  if (auto* group = std::get_if<GroupObject>(&change))
    context.cluster.resources.move_numbered(group->unnumbered, group->min_resources);
  preemptor_.forget_failures();
  reference_must_retry_ = context.settings.slow;
  std::visit(
      [this]<typename Object>(Object& object) {
        if constexpr (std::same_as<Object, PodObject>) nodes_.foresee(object);
        if constexpr (Takes<PodHandler, Object>) {
          pods_.apply(std::move(object));
        } else if constexpr (Takes<NodeHandler, Object>) {
          nodes_.apply(std::move(object));
        } else if constexpr (Takes<JobHandler, Object>) {
          jobs_.apply(std::move(object));
        } else {
          apply(std::as_const(object));
        }
      },
      change);
}

void Engine::Parts::apply(const ObservedObject& object) {
  std::string key =
      ObservedObject::key_of(object.api_version, object.kind, object.namespace_name, object.name);
  if (object.document.root()) {
    context.cluster.observed.insert_or_assign(std::move(key), object.document);
  } else {
    context.cluster.observed.erase(key);
  }
  if (object.kind == "Namespace" && object.api_version == "v1")
    jobs_.apply_namespace(object.name, object.document.root());
  for (const auto& observer : context.hooks.objects) {
    const Status status = observer->observe(object);
    // The first lists arrive in any order, which a backend need not know.
    if (!has_settled_ && status.kind != Status::Skip && context.cluster.nodes.present_count() > 0)
      context.hooks.invalidating_plugins.insert(observer->name());
    if (status.kind != Status::No) continue;
    const Meta meta{.namespace_name = object.namespace_name,
                    .name = object.name,
                    .uid = std::string(object.document.root()["metadata"]["uid"].text())};
    context.warn(object.api_version, object.kind, meta, "Unreadable", status.message);
  }
  context.wakeups.object_changed();
}

void Engine::Parts::apply(const KindAccess& access) {
  for (const auto& observer : context.hooks.objects) observer->observe_access(access);
  context.hooks.invalidate = true;
}

void Engine::Parts::apply(const Clock& clock) {
  Cluster& cluster = context.cluster;
  cluster.view.now = std::max(cluster.now(), clock.now);
  while (const std::optional<Deadline> due = context.wakeups.take_due()) {
    if (due->subject == Deadline::OnePlugin) ask_again(due->key);
    Job* job = due->subject == Deadline::OneJob ? find_in(cluster.jobs, due->key) : nullptr;
    Pod* pod = due->subject == Deadline::OnePod ? find_in(cluster.pods, due->key) : nullptr;
    if (job != nullptr) scheduling_queue.wake(*job);
    if (pod != nullptr && (pod->state() == PodState::Gated || pod->past_queue_gate)) pods_.reenter(*pod);
  }
}

/// Refusals of pods and gangs are remembered, unlike those of quotas and guards, which freed room retries.
void Engine::Parts::ask_again(const std::string& plugin) {
  const Hooks& hooks = context.hooks;
  const auto is_it = [&](const auto& hook) { return hook && hook->name() == plugin; };
  const bool shaped = std::ranges::any_of(hooks.predicates, is_it) || std::ranges::any_of(hooks.chips, is_it);
  const bool groups = is_it(hooks.subgroups) || is_it(hooks.domains);
  if (shaped) shapes.discard_all();
  if (groups) jobs_.classify_again();
  if (shaped || groups || std::ranges::any_of(hooks.gangs, is_it)) scheduling_queue.wake_all();
}

std::optional<Decision> Engine::Parts::step() {
  Decision decision;
  wake_and_review(decision);
  if (decision.empty()) {
    if (!scheduling_queue.has_ready()) return std::nullopt;
    const uint64_t commits = committer_.commits();
    decision =
        JobAttempt(framework_, scheduling_queue, preemptor_, enqueuer_, gate_, scheduling_queue.next()).run();
    reference_must_retry_ |= context.settings.slow && committer_.commits() != commits;
  }
  return decision;
}

/// Freed room wakes jobs at once, so that it goes to the first in line. Lesser changes wake them only when
/// every other job has had its turn, so that a burst of placements costs one retry.
void Engine::Parts::wake_and_review(Decision& decision) {
  while (true) {
    settle();
    if (enqueuer_.review()) continue;
    if (context.wakeups.may_have_room()) {
      scheduling_queue.wake_parked();
      nominations_.review(decision);
      continue;
    }
    const bool worth_a_retry = context.wakeups.has_lesser_change() || reference_must_retry_;
    if (scheduling_queue.has_ready() || !worth_a_retry) return;
    reference_must_retry_ = false;
    scheduling_queue.wake_parked();
  }
}

/// Brings all that is derived up to date with the changes so far.
void Engine::Parts::settle() {
  take_up_new_resources();
  has_settled_ = true;
  apply_plugin_requests();
  nodes_.warn_of_new_problems();
  const bool new_tree = context.cluster.queues.stale();
  const bool new_total = context.cluster.total.sums() != divided_total_;
  if (new_tree || new_total) {
    scheduling_queue.wake_all();  // Every sort key may depend on these.
    context.wakeups.limits_changed();
    if (new_tree) {
      context.ledger.rebuild_queues();
      enqueuer_.limits_changed();
    }
    for (Queue* queue : context.cluster.queues.ordered()) queue->keys_stale = true;
    divided_total_ = context.cluster.total.sums();
  }
  update_estimates();
  for (std::vector<Job*> jobs; !(jobs = scheduling_queue.take_for_review()).empty();) {
    for (Job* job : jobs) reviewer_.review(*job);
  }
  if (!context.wakeups.take_demand_change() && !new_tree && !new_total) return;
  if (!context.hooks.shares) return;
  for (Queue* queue : context.hooks.shares->divide(!new_tree && !new_total)) {
    queue->keys_stale = true;
    context.wakeups.rights_gained(*queue);
    preemptor_.forget_failures();
  }
}

void Engine::Parts::take_over(const Parts& old, TransferScope scope,
                              const std::function<void()>& apply_objects) {
  apply(Clock{old.context.now()});
  jobs_.inherit(old.jobs_);
  pods_.predecessor = &old.context.cluster;
  apply_objects();
  pods_.predecessor = nullptr;
  StateTransfer(framework_, scheduling_queue, pods_, old.context).run(scope);
}

void Engine::Parts::apply_plugin_requests() {
  if (nodes_.rediscover()) preemptor_.forget_failures();
  if (!context.hooks.pods_to_sign.empty()) sign_again();
  for (Hooks::Retry& retry : context.hooks.retries)
    context.wakeups.wake_all_at(retry.time, std::move(retry.plugin));
  context.hooks.retries.clear();
  if (!std::exchange(context.hooks.invalidate, false)) return;
  shapes.discard_all();
  scheduling_queue.wake_all();
  context.wakeups.retry_requested();
}

/// A node, a queue or a plugin may have named a resource that so far only tenants' objects did.
void Engine::Parts::take_up_new_resources() {
  const Cluster& cluster = context.cluster;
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

void Engine::Parts::sign_again() {
  for (const std::string& uid : std::exchange(context.hooks.pods_to_sign, {})) {
    Pod* pod = find_in(context.cluster.pods, uid);
    if (pod == nullptr) continue;
    pod->shape.reset();
    if (pod->state() == PodState::Pending) pods_.reenter(*pod);
  }
  context.hooks.pods_to_sign.clear();  // Two pods could otherwise ask for each other for ever.
}

void Engine::Parts::update_estimates() {
  if (!shapes.take_new_estimates()) return;
  for (auto& [uid, pod] : context.cluster.pods) {
    if (pod.state() == PodState::Pending && shapes.of(pod)->likely_charge != pod.allocation.charge)
      pods_.reenter(pod);
  }
}

Engine::Engine(Cluster& cluster, Hooks& hooks, const Settings& settings)
    : parts_(std::make_unique<Parts>(cluster, hooks, settings)) {}

Engine::~Engine() {
  parts_->context.cluster.release_plugin_data();
}

void Engine::apply(Change change) {
  parts_->apply(std::move(change));
}

std::optional<Decision> Engine::step() {
  return parts_->step();
}

void Engine::settle() {
  parts_->settle();
}

void Engine::take_over(const Engine& old, TransferScope scope, const std::function<void()>& apply_objects) {
  parts_->take_over(*old.parts_, scope, apply_objects);
}

std::optional<Millis> Engine::next_deadline() const {
  return parts_->context.wakeups.next_deadline();
}

void Engine::refresh_pending_reasons() {
  parts_->scheduling_queue.wake_waiting();
  parts_->context.wakeups.retry_requested();
}

StatusChanges Engine::take_status_changes() {
  return parts_->context.take_status_changes();
}

std::optional<Diagnosis> Engine::explain(std::string_view uid) {
  Pod* pod = find_in(parts_->context.cluster.pods, uid);
  if (pod == nullptr || pod->state() > PodState::Pending || parts_->placer.refusal_of(*pod))
    return std::nullopt;
  return host::explain(cluster(), parts_->evaluator, *pod->shape, parts_->placer.domain());
}

void Engine::on_choice(std::function<void(const Pod&)> listener) {
  parts_->placer.on_choice = std::move(listener);
}

const Cluster& Engine::cluster() const {
  return parts_->context.cluster;
}

}  // namespace scoria::host

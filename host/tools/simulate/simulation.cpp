#include "tools/simulate/simulation.hpp"

#include <spdlog/spdlog.h>

#include "base/json/writer.hpp"
#include "k8s/objects/reread.hpp"
#include "tools/simulate/controllers.hpp"
#include "tools/simulate/stored_objects.hpp"

namespace scoria::host {
namespace {

/// 2026-01-01T00:00:00Z, for input that has no timestamp.
constexpr Millis fixed_time = 1'767'225'600'000;

/// Every owner that will ever come is in the input.
Config without_owner_wait(Config config) {
  config.settings.owner_wait = 0;
  return config;
}

/// Returns the UID of the pod that the change concerns, or an empty string.
std::string pod_changed_by(const Change& change) {
  if (const auto* pod = std::get_if<PodObject>(&change)) return pod->meta.uid;
  if (const auto* gone = std::get_if<PodGone>(&change)) return gone->uid;
  const auto* failed = std::get_if<BindFailed>(&change);
  return failed != nullptr ? failed->uid : "";
}

/// To make such a claim again from its template would take its allocation away.
bool is_claim_made_before(const InputObject& object, const Cluster& cluster) {
  return object.source->kind == claim_template_kind &&
         cluster.observed.contains(ObservedObject::key_of(object.kind->api.api_version, object.kind->api.kind,
                                                          object.namespace_name(), object.name()));
}

void log_warning(const WarningEvent& warning) {
  const ObjectName& object = warning.object;
  spdlog::log(
      warning.is_normal ? spdlog::level::info : spdlog::level::warn, "{}",
      printable(concat(warning.kind, " ", object.namespace_name, object.namespace_name.empty() ? "" : "/",
                       object.name, ": ", warning.message)));
}

}  // namespace

Simulation::Simulation(Config config)
    : config_(without_owner_wait(std::move(config))),
      cluster_(config_.settings),
      plugins_(config_, cluster_),
      engine_(cluster_, plugins_.hooks(), config_.settings),
      reader_(cluster_.resources, plugins_.hooks().kinds),
      history_(cluster_, config_.settings) {
  // Every API server has these.
  apply(PriorityClassObject{.name = "system-cluster-critical", .value = 2'000'000'000});
  apply(PriorityClassObject{.name = "system-node-critical", .value = 2'000'001'000});
}

Simulation::Surroundings Simulation::stop() && {
  SavedState state = stored_ ? std::move(*stored_) : engine_.save_state();
  return {now_, last_creation_, history_.take_entries(), prebinds_.created(), std::move(state)};
}

void Simulation::resume(Surroundings surroundings) {
  apply(Clock{surroundings.now});
  last_creation_ = surroundings.last_creation;
  history_.inherit(std::move(surroundings.pods));
  prebinds_.inherit_objects(std::move(surroundings.created));
  stored_ = std::move(surroundings.state);
}

void Simulation::load(std::span<const Manifest> manifests) {
  std::vector<InputObject> objects = select_objects(manifests, reader_);
  const Value state = usable_state_in(manifests);
  if (state) stored_ = engine_sections_of(state);
  const std::optional<Millis> latest = std::max(latest_time(objects), time_of_save(state));
  apply(Clock{latest.value_or(now_ > 0 ? now_ : fixed_time)});
  objects = expand_workloads(std::move(objects), reader_);
  add_volume_claims(objects, reader_, cluster_);
  add_defaults(objects, manifests);
  add_template_claims(objects, manifests, reader_);

  // Objects go in kind by kind, so their made-up ages are what keeps the order of the input.
  const Millis first_creation = std::max(now_, last_creation_) + 1;
  last_creation_ = first_creation + std::ssize(objects);
  for (auto kind = uint8_t{0}; kind <= static_cast<uint8_t>(BuiltIn::Pod); ++kind) {
    if (BuiltIn{kind} == BuiltIn::Owner && cluster_.pods.empty() && cluster_.jobs.empty()) expect(objects);
    for (const InputObject& object : objects) {
      if (object.is(BuiltIn{kind})) load(object, first_creation + (&object - objects.data()));
    }
  }
}

/// This runs between the first nodes and the first jobs. It spares the tables their growth, and the engine a
/// second pass over all jobs for the new queues and total.
void Simulation::expect(std::span<const InputObject> objects) {
  engine_.settle();
  cluster_.pods.reserve(objects.size());
  cluster_.jobs.reserve(objects.size());
  history_.reserve(objects.size());
}

void Simulation::load(const InputObject& object, Millis default_creation) {
  const bool made_before = object.pattern && object.is(BuiltIn::Pod) &&
                           !history_.uid_of(object.namespace_name(), object.name()).empty();
  if (made_before || is_claim_made_before(object, cluster_)) return;

  if (!read(object, object.document)) return;
  if (admission_ && object.is(BuiltIn::Pod) && !admit(object)) return;
  if (on_load) default_creation = on_load(object, default_creation);
  for (Change& change : changes_) {
    if (Meta* meta = meta_of(change); meta != nullptr && !object.root()["metadata"]["creationTimestamp"]) {
      const Pod* known = object.is(BuiltIn::Pod) ? find_in(cluster_.pods, meta->uid) : nullptr;
      meta->created = known != nullptr ? known->object.meta.created : default_creation;
    }
    apply(std::move(change));
  }
}

void Simulation::update(const ReadKind& kind, const Document& document, Millis created) {
  changes_.clear();
  reader_.read_leniently(kind, document, changes_);  // Any error was reported when it was loaded.
  for (Change& change : changes_) {
    if (Meta* meta = meta_of(change)) meta->created = created;
    apply(std::move(change));
  }
}

/// Replaces changes_. False if the object is skipped.
bool Simulation::read(const InputObject& object, const Document& document) {
  changes_.clear();
  const std::optional<ObjectError> error = reader_.read_leniently(*object.kind, document, changes_);
  if (error && object.source->file != nullptr) object.fail(error->field_error());
  if (error) spdlog::warn("cannot read {}", error->what());
  return !changes_.empty();
}

/// Returns false if the webhook denies the pod. It was first read as written, so that errors name their line.
bool Simulation::admit(const InputObject& pod) {
  if (!pod.root()["spec"]["nodeName"].text().empty()) return true;
  const Admitted admitted = admission_->admit(pod.document);
  if (admitted.status.kind == Status::Fault) spdlog::warn("{}", printable(admitted.status.message));
  if (admitted.status.kind != Status::No) return admitted.patch.empty() || read(pod, admitted.pod);
  for (const Change& change : changes_) {
    const auto* denied = std::get_if<PodObject>(&change);
    if (denied == nullptr) continue;
    const std::string_view earlier = history_.uid_of(pod.namespace_name(), pod.name());
    if (!earlier.empty()) apply(PodGone{std::string(earlier)});
    history_.note_denial(*denied, admitted.status.message);
  }
  return false;
}

void Simulation::remove(std::span<const Manifest> manifests) {
  changes_.clear();
  for (const InputObject& object : select_objects(manifests, reader_)) {
    if (object.kind == nullptr) continue;
    std::string uid(object.root()["metadata"]["uid"].text());
    if (object.is(BuiltIn::Pod)) {
      uid = history_.uid_of(object.namespace_name(), object.name());
      history_.note_removal(object.namespace_name(), object.name());
    }
    ObjectReader::remove(*object.kind, object.namespace_name(), object.name(), uid, changes_);
  }
  for (Change& change : changes_) apply(std::move(change));
}

void Simulation::apply(Change change) {
  note_priority_class(change);
  if (const auto* clock = std::get_if<Clock>(&change)) now_ = std::max(now_, clock->now);
  if (const auto* pod = std::get_if<PodObject>(&change)) {
    if (auto replaced = history_.note(*pod)) apply(PodGone{std::move(*replaced)});
  }
  const std::string uid = pod_changed_by(change);
  const Pod* leaving = std::holds_alternative<PodGone>(change) ? find_in(cluster_.pods, uid) : nullptr;
  const Meta gone = leaving != nullptr ? leaving->object.meta : Meta();
  engine_.apply(std::move(change));
  prebinds_.review(uid);
  release_claims(engine_, gone);
  prebinds_.collect_garbage(gone.uid);
}

void Simulation::take_over(const Simulation& old) {
  now_ = old.now_;
  last_creation_ = old.last_creation_;
  priority_classes_ = old.priority_classes_;
  stored_ = old.stored_;
  prebinds_.inherit_objects(old.prebinds_.created());
  engine_.take_over(old.engine_, TransferScope::Decisions, [&] {
    reread(old.cluster_, reader_, [this](Change change) { apply(std::move(change)); });
  });
}

void Simulation::note_priority_class(const Change& change) {
  if (const auto* added = std::get_if<PriorityClassObject>(&change))
    priority_classes_.try_emplace(added->name);
  const auto* pod = std::get_if<PodObject>(&change);
  if (pod == nullptr || pod->priority || pod->priority_class.empty() ||
      priority_classes_.contains(pod->priority_class))
    return;
  priority_classes_.try_emplace(std::string(pod->priority_class));
  spdlog::warn("the input has no PriorityClass {}, so the pods that name it have the default priority",
               printable(pod->priority_class));
}

void Simulation::restore_state() {
  if (!stored_) return;
  for (const std::string& problem : engine_.restore_state(*stored_))
    spdlog::warn("the stored state: {}", problem);
  stored_.reset();
}

std::optional<Decision> Simulation::step() {
  restore_state();
  std::optional<Decision> decision = engine_.step();
  if (!decision) return decision;
  history_.note(*decision);
  prebinds_.note(*decision);
  if (on_decision) on_decision(*decision);
  return decision;
}

void Simulation::answer(const Decision& decision) {
  for (const Bind* bind : prebinds_.prepare(decision.binds)) engine_.apply(BindSucceeded{bind->pod.uid});
  for (const ObjectName& pod : decision.ungated) {
    PodObject object = cluster_.pods.at(pod.uid).object;
    object.gated = object.queue_gated = false;
    engine_.apply(std::move(object));
  }
  for (const Eviction& eviction : decision.evictions) {
    history_.note_removal(eviction.pod.namespace_name, eviction.pod.name);
    apply(PodGone{eviction.pod.uid});
  }
}

void Simulation::run() {
  while (const auto decision = step()) answer(*decision);
  engine_.refresh_pending_reasons();
  run_woken_jobs();
}

void Simulation::run_woken_jobs() {
  while (const auto decision = step()) answer(*decision);
  const StatusChanges status_changes = engine_.take_status_changes();
  std::ranges::for_each(status_changes.warnings, log_warning);
}

void Simulation::end(const ObjectName& pod, std::string reason) {
  history_.note_end(pod, Fate::Ended, std::move(reason));
  history_.note_removal(pod.namespace_name, pod.name);
  apply(PodGone{pod.uid});
}

Outcome Simulation::outcome() const {
  return {history_.outcomes(), groups_of(cluster_), queues_of(cluster_)};
}

const Pod* Simulation::find_pod(std::string_view namespace_name, std::string_view name) const {
  return find_in(cluster_.pods, history_.uid_of(namespace_name, name));
}

}  // namespace scoria::host

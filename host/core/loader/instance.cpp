#include "core/loader/instance.hpp"

#include "base/input_error.hpp"
#include "core/loader/arguments.hpp"

namespace scoria::host {
namespace {

std::string_view or_unexplained(std::string_view words) {
  return words.empty() ? "it gave no reason" : words;
}

}  // namespace

Instance::Instance(std::unique_ptr<Library> library, const PluginEntry& entry, Cluster& cluster, Hooks& hooks,
                   Quarantine* quarantine)
    : library_(std::move(library)),
      name_(entry.name),
      label_(lasting_name(concat(name_, " (", library_->file().string(), ")"))),
      own_subject_{quarantine != nullptr ? lasting_name(quarantine->versions().of_instance) : nullptr},
      quarantine_(quarantine != nullptr && !quarantine->empty() ? quarantine : nullptr),
      weight_(entry.weight),
      cluster_(cluster),
      arguments_(complete_arguments(entry, library_->description().arguments)),
      log_(name_, library_->file().string()),
      services_(cluster, hooks, log_) {
  create(entry);
}

Instance::~Instance() {
  tell("destroy", [this] { library_->plugin().destroy(self_); });
}

void Instance::create(const PluginEntry& entry) {
  scoria_create_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_create_args, bad_argument),
                          .host = &services_.table(),
                          .arguments = arguments_.root().raw()};
  scoria_status status = SCORIA_FAULT;
  enter("create", [&] { status = pass("create", args, library_->plugin().create); });
  self_ = args.self;
  if (!services_.call_status().ok()) {
    if (status == SCORIA_OK) tell("destroy", [this] { library_->plugin().destroy(self_); });
    throw LoadError(concat("it failed in create: ", services_.call_status().message));
  }
  if (status == SCORIA_OK) return;

  const std::string_view cause = or_unexplained(services_.explanation());
  if (status != SCORIA_REFUSE) throw LoadError(concat("it failed in create: ", cause));
  const std::string_view argument = text(args.bad_argument);
  if (argument.empty()) throw InputError(concat(entry.place, ": ", name_, " refuses its arguments: ", cause));
  throw InputError(concat(entry.place_of(argument), ": argument ", argument, " of ", name_, ": ", cause));
}

void Instance::start_clock() {
  call_start_ = std::chrono::steady_clock::now();
}

void Instance::stop_clock() {
  time_in_calls_ += std::chrono::steady_clock::now() - call_start_;
  ++timed_calls_;
}

const void* Instance::extension(std::string_view hook_id) {
  const void* theirs = nullptr;
  services_.begin_call();
  enter("extension", [&] { theirs = library_->plugin().extension(self_, to_abi(hook_id)); });
  if (!services_.call_status().ok())
    throw LoadError(concat("it failed in extension: ", services_.call_status().message));
  return theirs;
}

std::vector<std::string> Instance::offered_hooks() {
  std::vector<std::string> ids;
  for (const std::string_view id :
       {SCORIA_PREDICATE, SCORIA_SCORE, SCORIA_JOB_ORDER, SCORIA_DEVICE, SCORIA_QUOTA, SCORIA_GANG,
        SCORIA_VICTIM, SCORIA_OBSERVE, SCORIA_BIND, SCORIA_SUPPLY, SCORIA_UPKEEP}) {
    if (offers(id)) ids.emplace_back(id);
  }
  return ids;
}

Status Instance::interpret(const char* hook, scoria_status status, Refusal refusal) {
  if (!services_.call_status().ok()) return fault(hook, services_.call_status().message);
  if (status == SCORIA_SKIP) return {Status::Skip};
  if (status > SCORIA_FAULT) return fault(hook, concat("it returned the unknown status ", status));

  const std::string& words = services_.explanation();
  if (status == SCORIA_FAULT || refusal == Refusal::Fault) return fault(hook, or_unexplained(words));
  if (refusal == Refusal::Bare) return {Status::No};
  return {Status::No, words.empty() ? concat("refused by plugin ", name_) : words};
}

Status Instance::fault(const char* hook, std::string_view cause) {
  log_.fault(hook, cause);
  services_.withdraw_proposals();  // An eviction cannot be taken back.
  if (tap_ != nullptr) tap_->note_fault(hook, cause);
  return {Status::Fault, concat("plugin ", name_, " failed in ", hook, ": ", cause)};
}

PluginData Instance::own(const char* hook, void* data, void (*release)(void*, void*), void* target) {
  if (data == nullptr) return nullptr;
  return {data, [this, hook, release, target](void* owned) {
            if (release != nullptr) tell(hook, [&] { release(target, owned); });
          }};
}

}  // namespace scoria::host

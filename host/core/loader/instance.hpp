// Creates one configured plugin, and makes every call into it.
#pragma once

#include "core/config/config.hpp"
#include "core/loader/call_tap.hpp"
#include "core/loader/containment/quarantine.hpp"
#include "core/loader/crash_reporter.hpp"
#include "core/loader/host_services.hpp"
#include "core/loader/library.hpp"
#include "core/loader/tables.hpp"

namespace scoria::host {

/// Says what SCORIA_REFUSE means from a function.
enum class Refusal : uint8_t {
  Explained,  ///< The refusal always has a message.
  Bare,       ///< Nobody reads the message of the refusal.
  Fault,      ///< The function may not refuse.
};

class Instance {
 public:
  /// Throws InputError for a bad argument, and LoadError for anything else. Without a quarantine, which must
  /// outlive the instance, its crashes are not contained.
  Instance(std::unique_ptr<Library> library, const PluginEntry& entry, Cluster& cluster, Hooks& hooks,
           Quarantine* quarantine = nullptr);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  const std::string& name() const { return name_; }
  int64_t weight() const { return weight_; }
  const Library& library() const { return *library_; }
  Cluster& cluster() const { return cluster_; }
  HostServices& services() { return services_; }
  void* self() const { return self_; }
  uint64_t fault_count() const { return log_.fault_count(); }

  /// Returns null for a plugin that has had no incident.
  Quarantine* quarantine() const { return quarantine_; }
  /// Lets reports and events give the kind of an observed object.
  void name_kinds(std::vector<ApiKind> kinds) { kinds_ = std::move(kinds); }

  /// Starts to time calls. Reading the clock twice a call is nothing beside an API server, but would slow a
  /// simulation.
  void time_calls() { timed_ = true; }
  uint64_t timed_calls() const { return timed_calls_; }
  std::chrono::nanoseconds time_in_calls() const { return time_in_calls_; }

  bool offers(std::string_view hook_id) { return extension(hook_id) != nullptr; }
  /// Returns the ids of the hooks that the plugin offers and this host knows.
  std::vector<std::string> offered_hooks();

  /// Returns the host's copy of a hook's table, if the plugin offers it.
  template <typename Table>
  std::optional<Table> table(std::string_view hook_id) {
    const void* theirs = extension(hook_id);
    return theirs != nullptr ? std::optional(copy_table<Table>(theirs)) : std::nullopt;
  }

  /// `hook` names the function in the message of a fault.
  template <typename Args>
  Status call(const char* hook, scoria_status (*function)(void*, Args*), void* target,
              std::type_identity_t<Args>& args, Refusal refusal = Refusal::Explained) {
    return call_about(subject_of(std::as_const(args)), hook, function, target, args, refusal);
  }

  /// A quarantined subject gives a fault, and the plugin is not entered.
  template <typename Args>
  Status call_about(Subject subject, const char* hook, scoria_status (*function)(void*, Args*), void* target,
                    std::type_identity_t<Args>& args, Refusal refusal = Refusal::Explained) {
    subject.version = own_subject_.version;
    if (subject.object != nullptr && subject.object->kind < kinds_.size())
      subject.object_kind = &kinds_[subject.object->kind];
    if (quarantine_ != nullptr) [[unlikely]] {
      if (std::optional<Status> barred = quarantine_->check(hook, subject)) return std::move(*barred);
    }
    const HostServices::Nesting nesting(services_);
    services_.begin_call();
    scoria_status status = SCORIA_FAULT;
    const bool timed = timed_ && !nesting.within_call();  // The outer call's time includes it.
    if (timed) start_clock();
    enter(hook, subject,
          [&] { status = pass(hook, args, [=](Args* seen) { return function(target, seen); }); });
    if (timed) stop_clock();
    if (quarantine_ != nullptr && (status == SCORIA_OK || status == SCORIA_REFUSE)) [[unlikely]]
      quarantine_->note_answer(hook);
    if (status == SCORIA_OK && services_.call_status().ok()) return {};
    return interpret(hook, status, refusal);
  }

  /// Calls a function that returns nothing. It can run within another call, whose state it leaves alone.
  template <typename Work>
  void tell(const char* hook, const Work& work) {
    if (quarantine_ != nullptr && quarantine_->skips(hook)) return;
    try {
      const RunningCall running(label_, hook, contained(own_subject_));
      work();
    } catch (...) {
      fault(hook, escaped_exception());
    }
  }

  /// Counts and logs a fault, and returns it as a Status.
  Status fault(const char* hook, std::string_view cause);

  /// Returns a handle whose last copy passes `data` to `release`, which may be null.
  PluginData own(const char* hook, void* data, void (*release)(void*, void*), void* target);

 private:
  static const Subject* contained(const Subject& subject) {
    return subject.version != nullptr ? &subject : nullptr;
  }

  template <typename Work>
  void enter(const char* hook, const Work& work) {
    enter(hook, own_subject_, work);
  }

  template <typename Work>
  void enter(const char* hook, const Subject& subject, const Work& work) {
    try {
      const RunningCall running(label_, hook, contained(subject));
      work();
    } catch (...) {
      services_.fail(escaped_exception());
    }
    services_.end_call();
  }

  template <typename Args, typename Callee>
  scoria_status pass(const char* hook, Args& args, Callee callee) {
    if (tap_ == nullptr) [[likely]]
      return callee(&args);
    return tap_->pass(hook, const_cast<std::remove_const_t<Args>*>(&args),
                      [callee](void* seen) { return callee(static_cast<Args*>(seen)); });
  }

  void create(const PluginEntry& entry);
  void start_clock();
  void stop_clock();
  const void* extension(std::string_view hook_id);
  Status interpret(const char* hook, scoria_status status, Refusal refusal);

  std::unique_ptr<Library> library_;
  std::string name_;
  const char* label_;
  Subject own_subject_;  ///< It stands for calls that are about no object.
  Quarantine* quarantine_;
  std::vector<ApiKind> kinds_;
  int64_t weight_;
  Cluster& cluster_;
  Document arguments_;
  PluginLog log_;
  HostServices services_;
  void* self_ = nullptr;
  CallTap* tap_ = CallTap::on(library_->file());

  bool timed_ = false;
  uint64_t timed_calls_ = 0;
  std::chrono::nanoseconds time_in_calls_{};
  std::chrono::steady_clock::time_point call_start_;
};

}  // namespace scoria::host

#include "core/loader/crash_reporter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "base/json/writer.hpp"
#include "core/loader/containment/incident.hpp"
#include "core/loader/containment/restart.hpp"

namespace scoria::host {
namespace {

struct FatalSignal {
  int number;
  const char* words;
  struct sigaction earlier;
};

auto fatal_signals = std::to_array<FatalSignal>({{SIGSEGV, "crashed with SIGSEGV"},
                                                 {SIGBUS, "crashed with SIGBUS"},
                                                 {SIGILL, "crashed with SIGILL"},
                                                 {SIGTRAP, "crashed with SIGTRAP"},
                                                 {SIGFPE, "crashed with SIGFPE"},
                                                 {SIGABRT, "crashed with SIGABRT"}});

std::atomic<bool> reports_are_json = false;

/// Puts into words what a call is about. It runs in signal handlers, so it does not allocate.
class SubjectWords {
 public:
  explicit SubjectWords(const Subject* subject) {
    if (subject == nullptr) return;
    if (subject->pod != nullptr) {
      name("pod", text(subject->pod->namespace_name), text(subject->pod->name));
    } else if (subject->pod_uid != nullptr) {
      name("the pod with the UID", "", text(*subject->pod_uid));
    } else if (subject->shape != nullptr) {
      name("pod", subject->shape->pod.namespace_name, subject->shape->pod.name);
    } else if (const scoria_job* job = subject->job; job != nullptr && job->pod_count > 0) {
      name("the job of pod", text(job->namespace_name), text(job->pods[0]->name));
    } else if (job != nullptr) {
      name("PodGroup", text(job->namespace_name), text(job->name));
    } else if (subject->queue != nullptr) {
      name("queue", "", text(subject->queue->name));
    } else if (subject->object != nullptr) {
      name(subject->object_kind != nullptr ? subject->object_kind->kind.c_str() : "object",
           text(subject->object->namespace_name), text(subject->object->name));
    }
    if (subject->node != nullptr) name("node", "", text(subject->node->name));
  }

  const char* c_str() const { return letters_.data(); }

 private:
  void name(std::string_view kind, std::string_view namespace_name, std::string_view own_name) {
    add(size_ == 0 ? " for " : " on ");
    for (const std::string_view part :
         {kind, {" "}, namespace_name, {namespace_name.empty() ? "" : "/"}, own_name})
      add(part);
  }

  /// A name from a manifest can hold anything, and must neither forge a line nor break its JSON.
  void add(std::string_view words) {
    for (const char letter : words.substr(0, letters_.size() - 1 - size_))
      letters_[size_++] = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' ? letter : '?';
  }

  std::array<char, 1024> letters_{};
  size_t size_ = 0;
};

/// Writes one line in the log's format. It runs in signal handlers, so it neither allocates nor locks.
void report_call(const RunningCall::Slot& slot, const char* what, const char* sequel) {
  namespace chrono = std::chrono;
  const auto now = chrono::floor<chrono::milliseconds>(chrono::system_clock::now());
  const auto midnight = chrono::floor<chrono::days>(now);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss time(now - midnight);
  const bool json = reports_are_json;
  std::array<char, 8192> line{};
  const int size = std::snprintf(
      line.data(), line.size(), "%s%d-%02u-%02uT%02ld:%02ld:%02ld.%03ldZ%splugin %.4096s %s in %s%s%s%s\n",
      json ? R"({"time":")" : "", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
      time.hours().count(), time.minutes().count(), time.seconds().count(), time.subseconds().count(),
      json ? R"(","level":"error","message":")" : " error ", slot.plugin.load(), what, slot.hook.load(),
      SubjectWords(slot.subject).c_str(), sequel, json ? "\"}" : "");
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), std::max(size, 0));
}

/// Reports the call that the thread is in, if any. Returns unless the process starts again.
void end_call(const char* report, const char* incident, bool is_plugins_fault = true) {
  const RunningCall::Slot* slot = RunningCall::of_this_thread();
  if (slot == nullptr || slot->plugin == nullptr || slot->hook == nullptr) return;
  const Subject* subject = slot->subject;
  const bool contained = is_plugins_fault && subject != nullptr && may_restart() && !is_traced();
  report_call(*slot, report, contained ? "; restarting" : "");
  if (!contained) return;

  static std::atomic_flag restarting;
  while (restarting.test_and_set()) pause();  // Another thread is about to replace the process.
  if (record_incident(*subject, slot->hook, incident)) restart_process();
  forbid_restarts();
}

void on_fatal_signal(int number, siginfo_t* info, void* /*context*/) {
  const FatalSignal& fatal = *std::ranges::find(fatal_signals, number, &FatalSignal::number);
  const bool sent_by_another = info->si_code <= 0 && info->si_pid != getpid();
  end_call(fatal.words, fatal.words, !sent_by_another);
  // A faulty instruction runs again, and so the core dump or a sanitizer sees the true place.
  sigaction(number, &fatal.earlier, nullptr);
  if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

void on_overdue_call(int /*number*/) {
  const RunningCall::Slot* slot = RunningCall::of_this_thread();
  // The call may have returned just now.
  if (slot == nullptr || slot->watched->call == 0 || slot->watched->call != slot->watched->overdue) return;
  const int error = errno;
  end_call("is stuck", call_hung);
  // The process was told to stop, or has nothing left to do.
  if (containment() != Containment::None && !may_restart()) {
    stop_watchdog();
    _exit(1);
  }
  errno = error;
}

/// Owns a thread's slot, and a stack on which to report that its own has overflowed.
class ThreadRecord {
 public:
  ThreadRecord() {
    if (WatchedThread* watched = watch_this_thread()) slot_.watched = watched;
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    stack_ = std::make_unique_for_overwrite<Stack>();
    stack = {.ss_sp = stack_->data(), .ss_size = stack_->size()};
    sigaltstack(&stack, nullptr);
  }
  ThreadRecord(const ThreadRecord&) = delete;
  ThreadRecord& operator=(const ThreadRecord&) = delete;
  ~ThreadRecord() {
    // If the thread is still inside a call, the plugin has called exit().
    end_call(call_exited, call_exited);
    const stack_t none{.ss_flags = SS_DISABLE};
    if (stack_) sigaltstack(&none, nullptr);
    slot_.plugin = nullptr;
    slot_.watched->call = 0;
    std::exchange(slot_.watched, &slot_.unwatched)->id = 0;
  }

  RunningCall::Slot& slot() { return slot_; }

 private:
  using Stack = std::array<char, size_t{64} * 1024>;

  RunningCall::Slot slot_;
  std::unique_ptr<Stack> stack_;
};

}  // namespace

RunningCall::Slot& RunningCall::take_slot() {
  static thread_local ThreadRecord record;
  own_slot = &record.slot();
  return *own_slot;
}

void watch_plugin_calls() {
  struct sigaction action {};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (FatalSignal& fatal : fatal_signals) sigaction(fatal.number, &action, &fatal.earlier);

  action.sa_handler = on_overdue_call;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigaction(SIGRTMIN, &action, nullptr);
  start_watchdog(SIGRTMIN);
  // A forked child shares the watchdog's memory, where its calls would pass for its parent's.
  pthread_atfork(nullptr, nullptr, [] {
    if (RunningCall::Slot* slot = RunningCall::own_slot) slot->watched = &slot->unwatched;
  });
}

void report_calls_as_json(bool json) {
  reports_are_json = json;
}

const char* lasting_name(std::string_view name) {
  static std::mutex mutex;
  static auto& names = *new std::set<std::string>;
  const std::string quoted = json_string(name);
  const std::lock_guard lock(mutex);
  return names.insert(quoted.substr(1, quoted.size() - 2)).first->c_str();
}

}  // namespace scoria::host

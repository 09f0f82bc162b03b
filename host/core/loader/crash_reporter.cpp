#include "core/loader/crash_reporter.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <memory>
#include <mutex>
#include <set>

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

constexpr uint32_t patience_seconds = 5;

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

std::array<RunningCall::Slot, 256> call_slots;
std::atomic<bool> reports_are_json = false;

/// Writes one line in the log's format. It runs in signal handlers, so it neither allocates nor locks.
void report_call(const RunningCall::Slot* slot, const char* what) {
  const char* plugin = slot != nullptr ? slot->plugin.load(std::memory_order_acquire) : nullptr;
  const char* hook = slot != nullptr ? slot->hook.load() : nullptr;
  if (plugin == nullptr || hook == nullptr) return;

  namespace chrono = std::chrono;
  const auto now = chrono::floor<chrono::milliseconds>(chrono::system_clock::now());
  const auto midnight = chrono::floor<chrono::days>(now);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss time(now - midnight);
  const bool json = reports_are_json;
  std::array<char, 8192> line{};
  const int size = std::snprintf(
      line.data(), line.size(), "%s%d-%02u-%02uT%02ld:%02ld:%02ld.%03ldZ%splugin %.4096s %s in %s%s\n",
      json ? R"({"time":")" : "", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
      time.hours().count(), time.minutes().count(), time.seconds().count(), time.subseconds().count(),
      json ? R"(","level":"error","message":")" : " error ", plugin, what, hook, json ? "\"}" : "");
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), std::max(size, 0));
}

void on_fatal_signal(int number, siginfo_t* info, void* /*context*/) {
  const FatalSignal& fatal = *std::ranges::find(fatal_signals, number, &FatalSignal::number);
  report_call(RunningCall::of_this_thread(), fatal.words);
  // A faulty instruction runs again, and so the core dump or a sanitizer sees the true place.
  sigaction(number, &fatal.earlier, nullptr);
  if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

void on_second(int /*number*/) {
  const int error = errno;
  for (RunningCall::Slot& slot : call_slots) {
    if (slot.plugin != nullptr && slot.seconds++ == patience_seconds) report_call(&slot, "is stuck");
  }
  errno = error;
}

/// Owns a thread's slot, and a stack on which to report that its own has overflowed.
class ThreadRecord {
 public:
  ThreadRecord() {
    for (RunningCall::Slot& listed : call_slots) {
      if (listed.taken.exchange(true)) continue;
      slot_ = &listed;
      break;
    }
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
    report_call(slot_, "ended the process");
    const stack_t none{.ss_flags = SS_DISABLE};
    if (stack_) sigaltstack(&none, nullptr);
    slot_->plugin = nullptr;
    slot_->taken = false;
  }

  RunningCall::Slot& slot() { return *slot_; }

 private:
  using Stack = std::array<char, size_t{64} * 1024>;

  RunningCall::Slot unlisted_;
  RunningCall::Slot* slot_ = &unlisted_;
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

  // A timer does this, since a second thread would make every allocation of a simulation take a lock.
  action.sa_handler = on_second;
  action.sa_flags = SA_RESTART;
  sigaction(SIGRTMIN, &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMIN;
  static timer_t timer;
  const itimerspec each_second{.it_interval = {.tv_sec = 1}, .it_value = {.tv_sec = 1}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) timer_settime(timer, 0, &each_second, nullptr);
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

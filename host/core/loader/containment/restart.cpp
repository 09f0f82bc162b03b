#include "core/loader/containment/restart.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "base/carry_over.hpp"
#include "core/loader/containment/watchdog.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

constexpr const char* restart_variable = "SCORIA_RESTART_FD";
constexpr std::string_view settling_records = "writes settle";
constexpr std::string_view name_records = "process name";
/// A standby leaves the last leader's writes as long, with the default times of the Lease.
constexpr int64_t settling_time = 5'000;

/// Holds all that execve() needs, since a signal handler cannot allocate.
struct RestartPlan {
  Containment containment = Containment::None;
  pid_t process = getpid();
  std::vector<std::string> words;
  std::vector<std::string> environment;
  std::vector<char*> word_pointers;
  std::vector<char*> environment_pointers;
  std::vector<int> descriptors;  ///< The next process inherits these alone.
  off_t input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
  sigset_t signal_mask{};
};

/// It is never freed, since a plugin can crash while the process exits.
const RestartPlan* restart_plan = nullptr;
std::atomic<bool> restarts_forbidden = false;
std::atomic<bool> writes_in_flight = false;
std::atomic<int64_t> writes_settle_at = 0;
int64_t earlier_writes_settle_at = 0;

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// An argument such as /dev/fd/3 may name any of these.
std::vector<int> inherited_descriptors() {
  std::vector<int> numbers;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const auto number = static_cast<int>(parse_integer(entry.path().filename().string()).value_or(-1));
    if (fcntl(number, F_GETFD) == 0) numbers.push_back(number);
  }
  return numbers;
}

/// The kernel names a process after the file that it ran, which is "exe" after a restart.
void keep_process_name() {
  if (const auto& earlier = carried_over(name_records); !earlier.empty()) {
    prctl(PR_SET_NAME, earlier.front()[0].c_str());
    return;
  }
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  carry_over(name_records, {name.data()});
}

/// Libraries and plugins open sockets and files without O_CLOEXEC.
void pass_on_only(const std::vector<int>& descriptors) {
  if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0) {
    constexpr int most_descriptors = 65'536;  // Linux before 5.11 needs a call for each.
    for (int number = STDERR_FILENO + 1; number < most_descriptors; ++number)
      fcntl(number, F_SETFD, FD_CLOEXEC);
  }
  for (const int number : descriptors) fcntl(number, F_SETFD, 0);
}

}  // namespace

void enable_restarts(Containment containment, std::vector<std::string> words) {
  if (containment == Containment::None) return;
  const char* inherited = std::getenv(restart_variable);
  const int carrier =
      open_carry_over(inherited != nullptr ? static_cast<int>(parse_integer(inherited).value_or(-1)) : -1);
  unsetenv(restart_variable);
  keep_process_name();
  if (const auto& earlier = carried_over(settling_records); !earlier.empty())
    std::memcpy(&earlier_writes_settle_at, earlier.back()[0].data(), sizeof earlier_writes_settle_at);
  writes_settle_at = earlier_writes_settle_at;

  auto* plan = new RestartPlan{.containment = containment, .words = std::move(words)};
  plan->words.insert(plan->words.begin(), program_invocation_name);
  for (char** entry = environ; *entry != nullptr; ++entry) plan->environment.emplace_back(*entry);
  plan->environment.push_back(concat(restart_variable, "=", carrier));
  plan->word_pointers = null_terminated(plan->words);
  plan->environment_pointers = null_terminated(plan->environment);
  plan->descriptors = inherited_descriptors();
  plan->descriptors.push_back(carrier);
  pthread_sigmask(SIG_SETMASK, nullptr, &plan->signal_mask);
  restart_plan = plan;
}

Containment containment() {
  return restart_plan != nullptr ? restart_plan->containment : Containment::None;
}

void forbid_restarts() {
  restarts_forbidden = true;
}

bool may_restart() {
  // A child that a plugin has forked must not become a second scheduler.
  return restart_plan != nullptr && !restarts_forbidden && restart_plan->process == getpid();
}

void restart_process() {
  const int64_t settled = writes_in_flight ? time_since_boot() + settling_time : writes_settle_at.load();
  carry_over(settling_records, {{reinterpret_cast<const char*>(&settled), sizeof settled}});
  stop_watchdog();
  pass_on_only(restart_plan->descriptors);
  if (restart_plan->input_offset >= 0) lseek(STDIN_FILENO, restart_plan->input_offset, SEEK_SET);
  pthread_sigmask(SIG_SETMASK, &restart_plan->signal_mask, nullptr);
  execve("/proc/self/exe", restart_plan->word_pointers.data(), restart_plan->environment_pointers.data());
}

void note_urgent_writes(bool in_flight, bool unanswered) {
  writes_in_flight.store(in_flight, std::memory_order_relaxed);
  if (unanswered) writes_settle_at = time_since_boot() + settling_time;
}

int64_t time_until_writes_settle() {
  return std::max<int64_t>(earlier_writes_settle_at - time_since_boot(), 0);
}

int64_t time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * 1'000 + time.tv_nsec / 1'000'000;
}

}  // namespace scoria::host

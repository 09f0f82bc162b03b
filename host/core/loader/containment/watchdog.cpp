#include "core/loader/containment/watchdog.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>
#include <string_view>

namespace scoria::host {
namespace {

// The watchdog counts its looks rather than read a clock, which runs on while a container is frozen.
constexpr timespec between_thread_looks{.tv_nsec = 250'000'000};
constexpr int most_thread_looks = 20;

using WatchedThreads = std::array<WatchedThread, 256>;

WatchedThreads* watched_threads = nullptr;
pid_t watched_process = 0;
std::atomic<pid_t> watchdog_process = 0;

/// Holds the start of a process's status file in /proc.
class ProcessStatus {
 public:
  explicit ProcessStatus(int descriptor) : size_(pread(descriptor, bytes_.data(), bytes_.size(), 0)) {}

  bool traced() const { return has("\nTracerPid:\t") && !has("\nTracerPid:\t0\n"); }
  bool stopped() const { return has("\nState:\tT"); }

 private:
  bool has(std::string_view words) const {
    return size_ > 0 &&
           std::string_view(bytes_.data(), static_cast<size_t>(size_)).find(words) != std::string_view::npos;
  }

  std::array<char, 1024> bytes_{};
  ssize_t size_;
};

int open_own_status() {
  return open("/proc/self/status", O_RDONLY | O_CLOEXEC);
}

struct Sighting {
  uint64_t call = 0;
  int looks = 0;
};

bool is_overdue(uint64_t call, Sighting& last, int status_file) {
  if (call == 0 || call != last.call) {
    last = {call};
    return false;
  }
  if (const ProcessStatus status(status_file); status.traced() || status.stopped()) {
    last.looks = 0;
    return false;
  }
  return ++last.looks == most_thread_looks;
}

[[noreturn]] void run_watchdog(int signal, int status_file) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);  // Signals for the whole process group are the parent's business.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "plugin-watchdog");
  // Whoever reads the parent's output waits until every copy of the pipe is closed.
  if (dup2(status_file, 0) < 0) close(0);
  closefrom(1);

  std::array<Sighting, std::tuple_size_v<WatchedThreads>> sightings;
  while (getppid() == watched_process) {
    nanosleep(&between_thread_looks, nullptr);
    for (size_t i = 0; i < sightings.size(); ++i) {
      WatchedThread& thread = (*watched_threads)[i];
      if (!is_overdue(thread.call, sightings[i], 0)) continue;
      thread.overdue = sightings[i].call;
      tgkill(watched_process, thread.id, signal);
    }
  }
  _exit(0);
}

}  // namespace

void start_watchdog(int signal) {
  void* memory =
      mmap(nullptr, sizeof(WatchedThreads), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  watched_threads = new (memory) WatchedThreads;
  watched_process = getpid();
  const int status_file = open_own_status();
  const pid_t child = fork();
  if (child == 0) run_watchdog(signal, status_file);
  close(status_file);
  watchdog_process = child;
  std::atexit(stop_watchdog);
}

void stop_watchdog() {
  if (getpid() != watched_process) return;
  const pid_t child = watchdog_process.exchange(0);
  if (child <= 0) return;
  kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

WatchedThread* watch_this_thread() {
  if (getpid() != watched_process) return nullptr;
  for (WatchedThread& thread : *watched_threads) {
    if (pid_t none = 0; thread.id.compare_exchange_strong(none, gettid())) return &thread;
  }
  return nullptr;
}

bool is_traced() {
  const int status_file = open_own_status();
  const bool traced = ProcessStatus(status_file).traced();
  close(status_file);
  return traced;
}

}  // namespace scoria::host

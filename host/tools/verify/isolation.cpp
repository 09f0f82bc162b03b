#include "tools/verify/isolation.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <memory>

#include "base/input_error.hpp"
#include "core/loader/crash_reporter.hpp"
#include "tools/verify/check.hpp"

namespace scoria::host::verify {
namespace {

/// The time that a child has to say where it hangs.
constexpr std::chrono::seconds grace_period(2);

template <size_t Size>
class SharedText {
 public:
  /// A signal handler may call this.
  void set(std::string_view words) { size_ = words.copy(letters_.data(), Size); }
  std::string_view get() const { return {letters_.data(), std::min(size_, Size)}; }

 private:
  size_t size_ = 0;
  std::array<char, Size> letters_;
};

/// Memory that both processes see, so that it outlasts a child which dies.
struct SharedResult {
  enum class Ending : uint8_t { None, Judged, BadInput };

  Ending ending = Ending::None;
  Verdict verdict = Verdict::Failed;
  SharedText<16'384> detail;
  SharedText<1024> current_case;
  SharedText<128> hook;
};

SharedResult* child_result = nullptr;

std::shared_ptr<SharedResult> make_shared_result() {
  void* memory =
      mmap(nullptr, sizeof(SharedResult), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {new (memory) SharedResult, [](SharedResult* shared) { munmap(shared, sizeof *shared); }};
}

void record_running_hook() {
  const RunningCall::Slot& slot = *RunningCall::of_this_thread();
  if (slot.plugin != nullptr) child_result->hook.set(slot.hook.load());
}

void record_hook_and_die(int number) {
  // A thread that the plugin started is in no hook.
  if (RunningCall::of_this_thread() != nullptr) record_running_hook();
  std::signal(number, SIG_DFL);
  raise(number);
}

void record_hook_at_any_end() {
  // The thread's record comes first, and so outlasts `at_exit`. It brings a stack for signals.
  const RunningCall first_call(nullptr, nullptr);
  static thread_local const struct AtExit {
    ~AtExit() { record_running_hook(); }
  } at_exit;

  struct sigaction action {};
  action.sa_handler = record_hook_and_die;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGTERM})
    sigaction(number, &action, nullptr);
}

[[noreturn]] void run_child(SharedResult& shared, const std::function<std::string()>& check) noexcept {
  child_result = &shared;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  record_hook_at_any_end();

  SharedResult::Ending ending = SharedResult::Ending::Judged;
  try {
    shared.detail.set(check());
    shared.verdict = Verdict::Passed;
  } catch (const NothingToCheck& lack) {
    shared.detail.set(lack.what());
    shared.verdict = Verdict::Skipped;
  } catch (const InputError& error) {
    shared.detail.set(error.what());
    ending = SharedResult::Ending::BadInput;
  } catch (const std::exception& error) {
    shared.detail.set(error.what());
  }
  shared.ending = ending;
  std::fflush(stdout);
  _exit(0);
}

/// While it exists, the end of a child waits to be picked up by wait_for().
class ChildSignal {
 public:
  ChildSignal() {
    std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, no child would leave a status.
    sigemptyset(&only_);
    sigaddset(&only_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &only_, &before_);
  }
  ChildSignal(const ChildSignal&) = delete;
  ChildSignal& operator=(const ChildSignal&) = delete;
  ~ChildSignal() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  /// Returns the child's status, or nothing if it still runs.
  std::optional<int> wait_for(pid_t child, std::chrono::seconds patience) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    const timespec slice{.tv_nsec = 100'000'000};
    int status = 0;
    while (waitpid(child, &status, WNOHANG) != child) {
      if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
      sigtimedwait(&only_, nullptr, &slice);
    }
    return status;
  }

 private:
  sigset_t only_{};
  sigset_t before_{};
};

std::string how_it_ended(int status) {
  if (WIFSIGNALED(status)) return concat("it crashed (", strsignal(WTERMSIG(status)), ")");
  return concat("it ended the process with status ", WEXITSTATUS(status));
}

}  // namespace

void set_case(std::string_view words) {
  child_result->current_case.set(words);
}

Result run_isolated(std::string name, std::chrono::seconds timeout,
                    const std::function<std::string()>& check) {
  const auto shared = make_shared_result();
  const ChildSignal endings;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) run_child(*shared, check);

  const std::optional<int> status = endings.wait_for(child, timeout);
  if (!status) {
    for (const int number : {SIGTERM, SIGKILL}) {
      kill(child, number);
      if (endings.wait_for(child, grace_period)) break;
    }
  }

  Result result{std::move(name), shared->verdict, std::string(shared->detail.get())};
  if (shared->ending == SharedResult::Ending::BadInput) throw InputError(result.detail);
  if (shared->ending == SharedResult::Ending::None) {
    const std::string_view hook = shared->hook.get();
    result.verdict = Verdict::Failed;
    result.detail =
        concat(status ? how_it_ended(*status) : concat("after ", timeout.count(), " s it still ran"),
               hook.empty() ? "" : " in ", hook);
  }
  if (const std::string_view words = shared->current_case.get();
      result.verdict == Verdict::Failed && !words.empty())
    result.detail = concat("with ", words, ": ", result.detail);
  return result;
}

}  // namespace scoria::host::verify

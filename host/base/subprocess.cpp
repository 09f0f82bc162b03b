#include "base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <optional>
#include <stdexcept>

#include "base/descriptor.hpp"

namespace scoria::host {
namespace {

constexpr size_t max_output = size_t{1} << 20;
constexpr int check_every_ms = 10;

std::vector<std::string> environment_with(const std::map<std::string, std::string>& extra) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!extra.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : extra) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A child in a process group of its own, so that giving up on it also ends what it started.
class ChildProcess {
 public:
  ChildProcess(const Subprocess& command, int output) {
    std::vector<std::string> args = command.args;
    args.insert(args.begin(), command.program);
    std::vector<std::string> env = environment_with(command.env);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const int error = posix_spawnp(&pid_, command.program.c_str(), &files, &attributes,
                                   pointers_to(args).data(), pointers_to(env).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start");
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() {
    if (ended_) return;
    kill(-pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  // Its wait status, once it has ended.
  std::optional<int> reap() {
    int status = 0;
    ended_ = waitpid(pid_, &status, WNOHANG) != 0;
    return ended_ ? std::optional(status) : std::nullopt;
  }

 private:
  pid_t pid_ = 0;
  bool ended_ = false;
};

void read_available(int input, std::string& output) {
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(input, block.data(), block.size())) > 0;) {
    output.append(block.data(), static_cast<size_t>(size));
    if (output.size() > max_output) throw std::runtime_error("printed more than 1 MiB");
  }
}

void check_status(int status) {
  if (WIFSIGNALED(status))
    throw std::runtime_error("was ended by signal " + std::to_string(WTERMSIG(status)));
  if (status != 0) throw std::runtime_error("exited with status " + std::to_string(WEXITSTATUS(status)));
}

}  // namespace

std::string output_of(const Subprocess& command, const std::stop_token& stop) {
  std::array<int, 2> ends{-1, -1};
  const Descriptor reader(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "pipe2");
  const Descriptor writer(ends[1], "pipe2");
  fcntl(reader.get(), F_SETFL, O_NONBLOCK);

  // The child's exit ends the wait, not the pipe's end: a daemon that it starts may keep the pipe open.
  ChildProcess child(command, writer.get());
  const auto deadline = std::chrono::steady_clock::now() + command.timeout;
  std::string output;
  while (!stop.stop_requested() && std::chrono::steady_clock::now() < deadline) {
    pollfd readable{.fd = reader.get(), .events = POLLIN};
    poll(&readable, 1, check_every_ms);
    const std::optional<int> status = child.reap();
    read_available(reader.get(), output);
    if (status) {
      check_status(*status);
      return output;
    }
  }
  throw std::runtime_error("did not finish within " + std::to_string(command.timeout.count()) + " ms");
}

}  // namespace scoria::host

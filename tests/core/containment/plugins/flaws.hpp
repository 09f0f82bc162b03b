// Lets a test say where a plugin fails, and how. An order such as "fit hang" names a place and a way.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "scoria/plugin.hpp"

namespace flaws {

inline scoria::Argument everywhere_argument() {
  return {"fail", SCORIA_ARGUMENT_STRING, R"("")", "An order that holds for every object"};
}

inline std::string order_in(scoria::Value annotations) {
  return std::string(annotations["test/fail"].text());
}

// NOLINTNEXTLINE(misc-no-recursion)
inline int64_t descend(const volatile int64_t& depth) {
  const volatile int64_t deeper = depth + 1;
  return deeper < 0 ? 0 : descend(deeper) + deeper;
}

__attribute__((no_sanitize("undefined"))) inline void write_to_nowhere() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 1;  // NOLINT(clang-analyzer-core.NullDereference)
}

inline void crash_in_a_child() {
  const pid_t child = fork();
  if (child == 0) std::abort();
  waitpid(child, nullptr, 0);
}

inline void obey(std::string_view order, std::string_view place) {
  const std::vector<std::string_view> words = scoria::split(order, ' ');
  if (words.size() != 2 || words[0] != place) return;
  const std::string_view how = words[1];
  const volatile int64_t top = 0;
  const timespec nap{.tv_sec = 2};
  if (how == "crash") write_to_nowhere();
  if (how == "overflow") descend(top);
  if (how == "exit") std::exit(3);
  if (how == "fork") crash_in_a_child();
  if (how == "nap" && nanosleep(&nap, nullptr) != 0) throw std::runtime_error("its sleep was interrupted");
  if (how == "announced-hang") std::fputs("about to hang\n", stderr);
  while (how.ends_with("hang")) pause();
}

}  // namespace flaws

// An assertion for unit tests that use no framework. Unlike `assert`, it also holds in a release build.
#pragma once

#include <cstdio>
#include <cstdlib>

/// Ends the test with the place and the condition, unless that is true.
#define SCORIA_EXPECT(...) \
  scoria::test::expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

namespace scoria::test {

inline void expect(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
  std::abort();
}

}  // namespace scoria::test

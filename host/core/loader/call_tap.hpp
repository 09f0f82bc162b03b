// Lets `plugin verify` intercept the calls into one plugin file.
#pragma once

#include <filesystem>
#include <functional>

#include "scoria/abi/base.h"

namespace scoria::host {

/// Stands between the host and the instances of one file that are made while it exists. It is for
/// `plugin verify`: a process has at most one, and makes it before any thread.
class CallTap {
 public:
  /// Calls the plugin with this argument struct.
  using Callee = std::function<scoria_status(void* args)>;

  explicit CallTap(std::filesystem::path file) : file_(std::move(file)) { installed = this; }
  CallTap(const CallTap&) = delete;
  CallTap& operator=(const CallTap&) = delete;
  virtual ~CallTap() { installed = nullptr; }

  /// Returns null if the file has no tap.
  static CallTap* on(const std::filesystem::path& file) {
    std::error_code absent;
    return installed != nullptr && equivalent(installed->file_, file, absent) ? installed : nullptr;
  }

  /// Makes a call of `create` or of a hook. It writes to `args` only what the plugin may.
  virtual scoria_status pass(std::string_view hook, void* args, const Callee& callee) = 0;
  virtual void note_fault(std::string_view hook, std::string_view cause) = 0;

 private:
  static inline CallTap* installed = nullptr;

  std::filesystem::path file_;
};

}  // namespace scoria::host

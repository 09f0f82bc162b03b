// Logs one plugin's messages and faults. A hook can run millions of times, so neither may flood the log.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <unordered_set>

#include "base/name_map.hpp"

namespace scoria::host {

class PluginLog {
 public:
  PluginLog(std::string name, std::string file) : name_(std::move(name)), file_(std::move(file)) {}

  /// `level` is one of SCORIA_LOG_*. A recent warning is not repeated.
  void write(uint32_t level, std::string_view words);

  /// Counts every fault, and logs one a minute for each hook.
  void fault(std::string_view hook, std::string_view cause);

  const std::string& plugin_name() const { return name_; }
  uint64_t fault_count() const { return faults_; }

 private:
  std::string name_;
  std::string file_;
  std::unordered_set<size_t> warned_;  ///< It holds the hashes of recent warnings.
  NameMap<std::chrono::steady_clock::time_point> quiet_until_;
  std::atomic<uint64_t> faults_ = 0;
};

}  // namespace scoria::host

#include "core/loader/plugin_log.hpp"

#include <spdlog/spdlog.h>

#include "scoria/abi/host.h"

namespace scoria::host {
namespace {

/// This is enough for a warning about each node of a large cluster.
constexpr size_t remembered_warnings = 16'384;
constexpr std::chrono::minutes fault_pause(1);

}  // namespace

void PluginLog::write(uint32_t level, std::string_view words) {
  if (level < SCORIA_LOG_WARNING) {
    spdlog::log(level == SCORIA_LOG_DEBUG ? spdlog::level::debug : spdlog::level::info, "{}: {}", name_,
                words);
    return;
  }
  if (warned_.size() >= remembered_warnings) warned_.clear();
  if (warned_.insert(NameHash()(words)).second) spdlog::warn("{}: {}", name_, words);
}

void PluginLog::fault(std::string_view hook, std::string_view cause) {
  const uint64_t count = ++faults_;
  const auto now = std::chrono::steady_clock::now();
  auto& quiet_until = quiet_until_[std::string(hook)];
  if (now < quiet_until) return;
  quiet_until = now + fault_pause;
  spdlog::error("plugin {} ({}) failed in {}: {} (its fault number {})", name_, file_, hook, cause, count);
}

}  // namespace scoria::host

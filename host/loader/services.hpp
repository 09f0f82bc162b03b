#pragma once

#include <forward_list>

#include "engine/hooks.hpp"
#include "loader/plugin_log.hpp"

namespace scoria::host {

/// One instance's scoria_host table, and what the running call has left in it.
class Services {
 public:
  Services(Cluster& cluster, Hooks& hooks, PluginLog& log);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;

  const scoria_host& table() const { return table_; }

  void begin_call() {
    explanation_.clear();
    failure_.clear();
  }
  /// Frees what was lent for the length of the call.
  void end_call() {
    texts_.clear();
    documents_.clear();
  }

  /// What the last call passed to `explain`.
  const std::string& explanation() const { return explanation_; }
  /// Not empty if a service or callback failed during the last call, which is then a fault whatever it
  /// returned.
  const std::string& failure() const { return failure_; }

  void fail(std::string_view cause) {
    if (failure_.empty()) failure_ = cause;
  }

  /// Runs host code that a plugin called. No exception may cross back, so one becomes the call's failure.
  template <typename Work>
  auto shielded(const Work& work) noexcept -> decltype(work()) {
    try {
      return work();
    } catch (const std::exception& error) {
      fail(error.what());
      return decltype(work())();
    }
  }

 private:
  template <auto Method>
  struct Service;

  void log(uint32_t level, scoria_str words);
  void explain(scoria_str words);
  scoria_reason reason(scoria_str words, uint32_t flags);
  scoria_resource resource(scoria_str name);
  scoria_str resource_name(scoria_resource id);
  uint32_t resource_flags(scoria_resource id);
  scoria_status parse_quantity(scoria_resource id, scoria_str spelling, int64_t* value);
  scoria_str format_quantity(scoria_resource id, int64_t value);
  const scoria_value* parse_json(scoria_str json);
  void invalidate();
  void retry_at(int64_t time);
  void rediscover(scoria_str node_name);
  void sign_again(const scoria_pod* pod);

  Resource known(scoria_resource id) const;

  Cluster& cluster_;
  Hooks& hooks_;
  PluginLog& log_;
  scoria_host table_;

  std::string explanation_;
  std::string failure_;
  std::forward_list<std::string> texts_;
  std::vector<Document> documents_;
};

}  // namespace scoria::host

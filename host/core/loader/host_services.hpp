// Implements the scoria_host table, through which a plugin calls the host.
#pragma once

#include <forward_list>
#include <unordered_set>

#include "core/hooks/hooks.hpp"
#include "core/loader/plugin_log.hpp"

namespace scoria::host {

/// Holds one instance's scoria_host table, and what the running call has left in it.
class HostServices {
  struct CallState {
    std::string explanation;
    Status status;
    std::forward_list<std::string> texts;
    std::vector<Document> documents;
  };

 public:
  /// A Nesting lives for each call. During a call within another, it puts the outer call's state aside.
  class Nesting {
   public:
    explicit Nesting(HostServices& services) : services_(services) {
      if (std::exchange(services.in_call_, true))
        outer_ = std::make_unique<CallState>(std::exchange(services.call_, {}));
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() {
      services_.in_call_ = within_call();
      if (outer_) services_.call_ = std::move(*outer_);
    }

    bool within_call() const { return outer_ != nullptr; }

   private:
    HostServices& services_;
    std::unique_ptr<CallState> outer_;
  };

  HostServices(Cluster& cluster, Hooks& hooks, PluginLog& log);
  HostServices(const HostServices&) = delete;
  HostServices& operator=(const HostServices&) = delete;

  const scoria_host& table() const { return table_; }

  void begin_call() {
    call_.explanation.clear();
    call_.status.kind = Status::Yes;
  }
  /// Frees what was lent for the length of the call.
  void end_call() {
    call_.texts.clear();
    call_.documents.clear();
  }

  /// Returns what the last call passed to `explain`.
  const std::string& explanation() const { return call_.explanation; }
  /// A service or callback that failed makes the last call a fault, whatever the plugin returned.
  const Status& call_status() const { return call_.status; }

  void fail(std::string_view cause) {
    if (call_.status.ok()) call_.status = {Status::Fault, std::string(cause)};
  }

  /// Drops the evictions that this plugin has proposed since the last decision.
  void withdraw_proposals();

  /// Runs host code that a plugin called. No exception may cross back, so one becomes the call's failure.
  template <typename Work>
  auto catching(const Work& work) noexcept -> decltype(work()) {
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
  void filter_again(uint32_t node);
  void score_again(uint32_t node);
  void provide_again(scoria_str node_name);
  void valid_until(int64_t time);
  void order_again(const scoria_queue* queue);
  void set_timer(int64_t time);
  void state_changed();
  void event(const scoria_event* theirs);
  void propose_eviction(const scoria_pod* pod, scoria_str words);

  Resource known(scoria_resource id) const;
  void forget_answers_about(uint32_t node);
  bool is_repeat(const WarningEvent& event);

  Cluster& cluster_;
  Hooks& hooks_;
  PluginLog& log_;
  scoria_host table_;

  CallState call_;
  bool in_call_ = false;

  std::unordered_set<uint64_t> recent_events_;  ///< These are hashes.
  Millis events_forgotten_at_ = 0;
};

}  // namespace scoria::host

#pragma once

#include "k8s/client/backoff.hpp"
#include "server/status/event_writer.hpp"

namespace scoria::host {

/// Marks victims as preempted, so that their controllers know why they end, and deletes them.
class EvictionSender {
 public:
  EvictionSender(const Services& services, EventWriter& events) : services_(services), events_(events) {}

  void evict(Eviction eviction);

  /// Starts again what `old` has not finished.
  void take_over(const EvictionSender& old);

  bool busy() const { return !unfinished_.empty(); }

 private:
  struct Errand;
  using SharedErrand = std::shared_ptr<Errand>;

  void start(const SharedErrand& errand);
  void mark_afresh(const SharedErrand& errand);
  void remove(const SharedErrand& errand);
  void on_removed(const SharedErrand& errand, const kube::Response& response);

  const Services& services_;
  EventWriter& events_;
  std::map<std::string, SharedErrand> unfinished_;  ///< By UID.
};

}  // namespace scoria::host

// Marks victims as preempted, so that their controllers know why they end, and deletes them.
#pragma once

#include "k8s/client/backoff.hpp"
#include "server/status/event_writer.hpp"

namespace scoria::host {

class Evictor {
 public:
  Evictor(const WriteContext& context, EventWriter& events) : context_(context), events_(events) {}

  /// Takes the victims of one decision.
  void evict(std::vector<Eviction> evictions);

  /// Starts again what `old` has not finished.
  void take_over(const Evictor& old);

  bool busy() const { return !unfinished_.empty(); }

 private:
  struct PendingEviction;
  struct Batch;
  using SharedEviction = std::shared_ptr<PendingEviction>;

  void start(const SharedEviction& pending);
  void on_marked(const SharedEviction& pending);
  void mark_afresh(const SharedEviction& pending);
  void remove(const SharedEviction& pending);
  void on_removed(const SharedEviction& pending, const kube::Response& response);

  const WriteContext& context_;
  EventWriter& events_;
  std::map<std::string, SharedEviction> unfinished_;  ///< The key is the pod's UID.
};

}  // namespace scoria::host

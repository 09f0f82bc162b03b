// Hands snapshots from the loop to other threads, which together get a tenth of its time at most.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "server/http/metrics.hpp"
#include "server/timing.hpp"

namespace scoria::host {

class SnapshotExchange {
 public:
  explicit SnapshotExchange(std::function<void()> wake_loop) : wake_loop_(std::move(wake_loop)) {}

  /// Returns a snapshot taken after this call, which concurrent callers share, or null after `patience`.
  std::shared_ptr<const MetricsSnapshot> ask(ClusterSnapshot::Depth depth, Duration patience);

  /// The loop calls this to take any snapshot that is awaited.
  void attend(const std::function<MetricsSnapshot(ClusterSnapshot::Depth)>& read);

  /// Sends away all who wait, now or later.
  void close();

 private:
  struct Order {
    ClusterSnapshot::Depth depth;
    std::shared_ptr<const MetricsSnapshot> reading;
  };

  std::function<void()> wake_loop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Order> order_;
  Moment next_turn_;
  bool closed_ = false;
};

}  // namespace scoria::host

#include "server/http/snapshot_exchange.hpp"

namespace scoria::host {

std::shared_ptr<const MetricsSnapshot> SnapshotExchange::ask(ClusterSnapshot::Depth depth,
                                                             Duration patience) {
  const Moment deadline = Steady::now() + patience;
  std::unique_lock lock(mutex_);
  while (!closed_ && Steady::now() < std::min(next_turn_, deadline))
    changed_.wait_until(lock, std::min(next_turn_, deadline));
  if (closed_ || Steady::now() < next_turn_) return nullptr;

  if (!order_) order_ = std::make_shared<Order>(Order{depth});
  if (depth == ClusterSnapshot::Depth::WithPods) order_->depth = depth;
  const std::shared_ptr<Order> order = order_;
  wake_loop_();
  changed_.wait_until(lock, deadline, [&] { return closed_ || order->reading; });
  return order->reading;
}

void SnapshotExchange::attend(const std::function<MetricsSnapshot(ClusterSnapshot::Depth)>& read) {
  constexpr int rest_per_pause = 9;
  const std::scoped_lock lock(mutex_);
  if (!order_) return;
  const Moment start = Steady::now();
  auto reading = std::make_shared<MetricsSnapshot>(read(order_->depth));
  reading->pause = Steady::now() - start;
  next_turn_ = Steady::now() + rest_per_pause * reading->pause;
  std::exchange(order_, nullptr)->reading = std::move(reading);
  changed_.notify_all();
}

void SnapshotExchange::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace scoria::host

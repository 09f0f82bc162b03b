// Gives up Scoria's ownership of `status.state` in the managedFields of Queues, which release 0.1 took by
// writing it. Volcano's controller sets that field by server-side apply, and conflicts with any other owner.
//
// Watched objects are kept without managedFields, so this lists the Queues itself until none needs mending.
#pragma once

#include <deque>

#include "k8s/client/backoff.hpp"
#include "server/api/write_context.hpp"

namespace scoria::host {

class QueueMender : public RequestQueue::Writer {
 public:
  explicit QueueMender(const WriteContext& context) : context_(context), timer_(context.env) {
    context.requests.add(*this);
  }

  /// The server has the Queue kind. Only the first call counts.
  void start();

  /// Keeps a reload from listing the Queues again.
  void take_over(const QueueMender& old) { done_ = old.done_; }

  bool write_next() override;

 private:
  void on_list(const kube::Response& response);
  void on_update(const std::string& path, const kube::Response& response);
  void list_later();

  const WriteContext& context_;
  bool started_ = false;
  bool done_ = false;
  bool list_due_ = false;
  std::deque<kube::Request> updates_;
  size_t unanswered_ = 0;
  bool complained_ = false;
  kube::Backoff backoff_{std::chrono::seconds(1), std::chrono::minutes(10)};
  Timer timer_;
};

}  // namespace scoria::host

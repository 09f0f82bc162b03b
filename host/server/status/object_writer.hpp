// Keeps objects of one kind in line with the cluster's records. It remembers only which ones to look at, and
// compares record and object when their turn comes, so changes merge and nothing right is written again.
#pragma once

#include "k8s/client/backoff.hpp"
#include "server/api/work_queue.hpp"
#include "server/api/write_context.hpp"

namespace scoria::host {

class ObjectWriter : public RequestQueue::Writer {
 public:
  /// The record or the object may have changed.
  void review(std::string_view key) { to_review_.push(key); }

  bool write_next() final;

 protected:
  struct Write {
    kube::Request request;
    std::string version;  ///< The resourceVersion that the write is based on, and outdates.
    /// What it says, less what matters little. The same gist is written at most once a minute, which also
    /// ends a tug of war with a webhook or another writer.
    std::string gist;
    std::function<void()> on_success;
  };

  /// `pace` is the least time between two writes to one object.
  ObjectWriter(const WriteContext& context, Duration pace) : context_(context), pace_(pace) {
    context.requests.add(*this);
  }

  /// Returns nothing if the object is right as it is, or gone.
  virtual std::optional<Write> compose(const std::string& key) = 0;

  const WriteContext& context() const { return context_; }
  /// Whether a write is waiting for its first attempt or for an answer.
  bool busy() const { return !to_review_.empty() || in_flight_ > 0; }

 private:
  /// A write is remembered until it no longer restrains the next one.
  struct History {
    explicit History(Env& env) : timer(env) {}

    Moment earliest_time_for(const Write& write) const;

    bool in_flight = false;
    Moment not_before;
    std::string spent_version;
    size_t gist_hash = 0;
    Moment forget_at;
    kube::Backoff backoff{std::chrono::seconds(1), std::chrono::minutes(1)};
    Timer timer;
  };

  bool try_write(const std::string& key);
  void on_answer(const std::string& key, const Write& write, const kube::Response& response);
  void review_at(Moment time, const std::string& key, History& history);

  const WriteContext& context_;
  const Duration pace_;
  WorkQueue to_review_;
  NameMap<History> histories_;
  int in_flight_ = 0;
  Moment next_complaint_;
};

}  // namespace scoria::host

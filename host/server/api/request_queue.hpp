// Shares the API server between urgent work (binds, locks, evictions) and background writes, which yield to
// it. A request is put together only when its turn comes, so it never says what is no longer so.
#pragma once

#include <deque>
#include <unordered_map>

#include "server/env.hpp"
#include "server/http/metrics.hpp"

namespace scoria::host {

class RequestQueue {
 public:
  /// Calls send() at most once.
  using Task = std::function<void()>;

  /// A source of background writes.
  class Writer {
   public:
    Writer() = default;
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    virtual ~Writer() = default;

    /// Calls write() once, or returns false because there is nothing to write.
    virtual bool write_next() = 0;
  };

  /// How long this instance may still write. Empty where there is no election.
  using TimeLeft = std::function<Duration()>;

  RequestQueue(Env& env, Metrics& metrics, TimeLeft time_left)
      : env_(env), metrics_(metrics), time_left_(std::move(time_left)) {}
  RequestQueue(const RequestQueue&) = delete;
  RequestQueue& operator=(const RequestQueue&) = delete;
  /// Drops its requests and delayed tasks without calling back.
  ~RequestQueue();

  void submit(Task task) { backlog_.push_back(std::move(task)); }
  void submit_after(Duration delay, Task task);
  /// Queues a finished request, which must be one that cannot go out of date.
  void submit(kube::Request request, kube::Client::Callback callback);

  /// Writers take turns.
  void add(Writer& writer) { writers_.push_back(&writer); }

  /// Only tasks call send(), and only writers call write(). The request ends when the time to write does.
  /// After that, nothing is sent and no answer comes.
  void send(kube::Request request, kube::Client::Callback callback) {
    start(tasks_in_flight_, std::move(request), std::move(callback));
  }
  void write(kube::Request request, kube::Client::Callback callback) {
    start(writes_in_flight_, std::move(request), std::move(callback));
  }

  /// Starts as much as may be in flight.
  void run_tasks();
  void run_writers();

  /// While as many requests are out as may be, the server has work enough. Answers may then gather for this
  /// long, since waking for each one costs more than handling it.
  std::chrono::microseconds lull() const;

  size_t backlog() const { return backlog_.size(); }
  bool idle() const { return backlog_.empty() && tasks_in_flight_ + writes_in_flight_ == 0; }

 private:
  void start(int& in_flight, kube::Request request, kube::Client::Callback callback);
  bool run_next_writer();

  Env& env_;
  Metrics& metrics_;
  TimeLeft time_left_;
  std::unordered_map<uint64_t, Env::Id> outstanding_;  ///< Requests and timers, by ticket.
  uint64_t last_ticket_ = 0;
  std::deque<Task> backlog_;
  std::vector<Writer*> writers_;
  size_t next_writer_ = 0;
  Moment next_trickle_;
  Steady::duration usual_answer_time_{};
  int tasks_in_flight_ = 0;
  int writes_in_flight_ = 0;
};

}  // namespace scoria::host

#include "server/api/request_queue.hpp"

#include "core/loader/containment/restart.hpp"
#include "k8s/client/paths.hpp"

namespace scoria::host {
namespace {

// With more binds than this in flight the server is no faster, and starts to end watches.
constexpr int max_in_flight = 16;
constexpr int max_writes_beside_tasks = 4;
constexpr std::chrono::microseconds longest_lull(8'000);
// A write costs the server as much as a bind. Behind a backlog, writers get just enough not to starve.
constexpr Duration trickle_interval(100);

/// Has the server give up in time too, since it goes on with a request that the client has dropped.
void end_within(Duration time_left, kube::Request& request) {
  request.timeout = std::min(request.timeout, time_left);
  request.max_retries = 0;  // A repeat would give the server the same time again.
  if (const size_t own = request.path.find("?timeout="); own != std::string::npos) request.path.resize(own);
  kube::add_query(request.path, "timeout", concat(request.timeout.count(), "ms"));
}

}  // namespace

RequestQueue::~RequestQueue() {
  for (const auto& [ticket, id] : outstanding_) env_.cancel(id);
}

void RequestQueue::submit_after(Duration delay, Task task) {
  const uint64_t ticket = ++last_ticket_;
  outstanding_[ticket] = env_.after(delay, [this, ticket, task = std::move(task)]() mutable {
    outstanding_.erase(ticket);
    submit(std::move(task));
  });
}

void RequestQueue::submit(kube::Request request, kube::Client::Callback callback) {
  submit([this, request = std::move(request), callback = std::move(callback)]() mutable {
    send(std::move(request), std::move(callback));
  });
}

void RequestQueue::start(int& in_flight, kube::Request request, kube::Client::Callback callback) {
  ++in_flight;
  if (time_left_) {
    const Duration left = time_left_();
    if (left <= Duration::zero()) return;
    end_within(left, request);
  }
  note_urgent_writes(tasks_in_flight_ > 0, /*unanswered=*/false);
  const uint64_t ticket = ++last_ticket_;
  outstanding_[ticket] =
      env_.send(std::move(request), [this, ticket, &in_flight, sent = env_.now(),
                                     callback = std::move(callback)](const kube::Response& response) {
        outstanding_.erase(ticket);
        --in_flight;
        const bool may_still_land = response.status == 0 || response.status >= 500;
        note_urgent_writes(tasks_in_flight_ > 0, &in_flight == &tasks_in_flight_ && may_still_land);
        usual_answer_time_ += (env_.now() - sent - usual_answer_time_) / max_in_flight;
        metrics_.count_answer(response.status);
        callback(response);
      });
}

std::chrono::microseconds RequestQueue::lull() const {
  if (tasks_in_flight_ + writes_in_flight_ < max_in_flight) return {};
  return std::min(std::chrono::floor<std::chrono::microseconds>(usual_answer_time_ / 4), longest_lull);
}

void RequestQueue::run_tasks() {
  while (!backlog_.empty() && tasks_in_flight_ < max_in_flight) {
    const Task task = std::move(backlog_.front());
    backlog_.pop_front();
    task();
  }
}

void RequestQueue::run_writers() {
  while (writes_in_flight_ < (tasks_in_flight_ > 0 ? max_writes_beside_tasks : max_in_flight)) {
    const Moment now = env_.now();
    if (!backlog_.empty() && now < next_trickle_) return;
    if (!run_next_writer()) return;
    next_trickle_ = now + trickle_interval;
  }
}

bool RequestQueue::run_next_writer() {
  for (size_t asked = 0; asked < writers_.size(); ++asked) {
    if (writers_[next_writer_++ % writers_.size()]->write_next()) return true;
  }
  return false;
}

}  // namespace scoria::host

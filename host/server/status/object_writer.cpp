#include "server/status/object_writer.hpp"

#include <spdlog/spdlog.h>

#include <functional>

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

constexpr std::chrono::minutes remembered_for(1);
constexpr std::chrono::seconds between_complaints(10);

}  // namespace

Moment ObjectWriter::History::earliest_time_for(const Write& write) const {
  const bool awaits_watch = !write.version.empty() && write.version == spent_version;
  const bool repeats = NameHash()(write.gist) == gist_hash;
  return awaits_watch || repeats ? std::max(not_before, forget_at) : not_before;
}

bool ObjectWriter::write_next() {
  while (!to_review_.empty()) {
    if (try_write(to_review_.pop())) return true;
  }
  return false;
}

bool ObjectWriter::try_write(const std::string& key) {
  History* history = find_in(histories_, key);
  if (history != nullptr && history->in_flight) return false;  // The answer brings another review.
  std::optional<Write> write = compose(key);
  if (history != nullptr) {
    const Moment due = write ? history->earliest_time_for(*write) : history->forget_at;
    if (context_.env.now() < due) {
      review_at(due, key, *history);
      return false;
    }
    if (!write) histories_.erase(key);
  }
  if (!write) return false;

  histories_.try_emplace(key, context_.env).first->second.in_flight = true;
  ++in_flight_;
  kube::Request request = std::exchange(write->request, {.path = write->request.path});
  context_.requests.write(std::move(request),
                          std::bind_front(&ObjectWriter::on_answer, this, key, std::move(*write)));
  return true;
}

void ObjectWriter::on_answer(const std::string& key, const Write& write, const kube::Response& response) {
  const Moment now = context_.env.now();
  History& history = histories_.at(key);
  history.in_flight = false;
  --in_flight_;
  // It is rounded up to a second, so that many of these timers share one wake-up.
  history.forget_at = std::chrono::ceil<std::chrono::seconds>(now + remembered_for);
  history.gist_hash = response.ok() ? NameHash()(write.gist) : 0;

  const bool outdated = response.status == api::conflict || api::absent(response);
  if (response.ok() || (outdated && !write.version.empty())) {
    history.spent_version = write.version;
    history.not_before = now + pace_;
    history.backoff.reset();
  } else {
    history.not_before = now + history.backoff.next();
    if (!outdated && now >= next_complaint_) {
      next_complaint_ = now + between_complaints;
      spdlog::warn("cannot write {}: {}", write.request.path, response.describe());
    }
  }
  review_at(history.not_before, key, history);
  if (response.ok() && write.on_success) write.on_success();
}

void ObjectWriter::review_at(Moment time, const std::string& key, History& history) {
  history.timer.set(time, [this, key] { review(key); });
}

}  // namespace scoria::host

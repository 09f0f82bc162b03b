#include "core/engine/time/forecast.hpp"

#include "core/engine/time/openings.hpp"

namespace scoria::host {
namespace {

/// Each start moves the whole line up, so only this many places are kept up to date.
constexpr size_t places_told = 10;

std::string start_in_words(const EngineContext& context, const Job& job) {
  const Reservation& reservation = *job.reservation;
  if (reservation.wait.is_known()) {
    if (reservation.wait.until == 0) return "it starts once the pods that have borrowed its room have gone";
    return concat(reservation.promised ? "it starts by " : "it starts at about ",
                  format_time(Wakeups::whole_second_from(reservation.wait.until)));
  }
  const auto others =
      std::ranges::count_if(reservation.awaited,
                            [&](const Pod* pod) { return !wait_for(context, *pod, &job).is_known(); }) -
      1;
  if (others < 0) return "its start is not known";
  return concat("it waits for pod ", reservation.awaited.front()->full_name(),
                others > 0 ? concat(" and ", others, " more") : "", ", whose end is not known");
}

std::string remark_on(const EngineContext& context, const Job& job, size_t place) {
  const Queue& queue = *job.queue;
  if (queue.reserved_for == nullptr || job.queueing.in_line == nullptr) return "";
  std::string remark = place > places_told
                           ? concat("; at least ", places_told, " jobs are ahead of it in queue ", queue.name)
                           : concat("; it is ", place == 1 ? "first" : concat("number ", place),
                                    " in line in queue ", queue.name);
  if (!job.reservation) return remark;
  return concat(remark, job.reservation->nodes.empty() ? "; quota" : "; room", " is reserved for it, and ",
                start_in_words(context, job));
}

void tell(EngineContext& context, Job& job, size_t place) {
  const SharedPendingReason& failure = job.queueing.failure;
  if (!failure || !job.pending_reason) return;
  const std::string remark = remark_on(context, job, place);
  const SharedPendingReason reason = remark.empty() ? failure : reworded(*failure, failure->message + remark);
  if (*reason == *job.pending_reason) return;
  const SharedPendingReason before = std::exchange(job.pending_reason, reason);
  context.report(job);
  for (Pod* pod : job.pending) {
    if (pod->pending_reason && *pod->pending_reason == *before) context.set_pending_reason(*pod, reason);
  }
}

}  // namespace

void tell_place_in_line(EngineContext& context, Job& job) {
  size_t place = 1;
  if (job.queue->reserved_for != nullptr && job.queueing.in_line != nullptr) {
    for (auto other = job.queue->line.begin(); place <= places_told && *other != &job; ++other) ++place;
  }
  // PlacesInLine gives the numbers, since it must remember who has one.
  if (place > places_told || job.queue->reserved_for == nullptr || job.queueing.in_line == nullptr)
    return tell(context, job, place);
  context.timetable.reordered_lines.insert(job.queue->name);
}

void PlacesInLine::update() {
  for (const std::string& name : std::exchange(context_.timetable.reordered_lines, {})) {
    std::vector<std::string> keys = std::move(told_[name]);
    told_.erase(name);
    const Queue* queue = context_.cluster.queues.find(name);
    if (queue != nullptr && queue->reserved_for != nullptr) {
      size_t place = 0;
      for (auto job = queue->line.begin(); job != queue->line.end() && ++place <= places_told; ++job) {
        tell(context_, **job, place);
        std::erase(keys, told_[name].emplace_back((*job)->key));
      }
    }
    for (const std::string& key : keys) {
      if (Job* job = find_in(context_.cluster.jobs, key)) tell_place_in_line(context_, *job);
    }
  }
}

}  // namespace scoria::host

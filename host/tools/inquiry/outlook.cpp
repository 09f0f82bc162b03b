#include "tools/inquiry/outlook.hpp"

namespace scoria::host {
namespace {

/// The engine's line ends at the head of a first-in, first-out queue, and the jobs behind that stand in it
/// too.
bool stands_in_line(const Job& job) {
  return job.queueing.in_line != nullptr ||
         (job.pending_reason && job.pending_reason->kind == PendingCause::Order);
}

using Lines = std::unordered_map<const Queue*, std::vector<const Job*>>;

Lines lines_of(const Cluster& cluster) {
  Lines lines;
  for (const auto& [key, job] : cluster.jobs) {
    if (stands_in_line(job)) lines[job.queue].push_back(&job);
  }
  for (auto& [queue, line] : lines) std::ranges::sort(line, TriedFirst());
  return lines;
}

/// Says what keeps the job from starting if it still waits after every known end.
std::string lasting_obstacle(const Cluster& cluster, const Job& job, const Pod* pod) {
  if (job.reservation && !job.reservation->wait.is_known() && !job.reservation->awaited.empty())
    return concat("it waits for pod ", job.reservation->awaited.front()->full_name(),
                  ", whose end is not known");
  const SharedPendingReason& reason =
      pod != nullptr && pod->pending_reason ? pod->pending_reason : job.pending_reason;
  const PendingCause cause = reason ? reason->kind : PendingCause::Other;
  if (cause == PendingCause::Order) return "the start of a job before it is not known";
  if (cause == PendingCause::Eviction) return "the pods that it waits for are overdue";
  if (!lacks_nodes(cause) && cause != PendingCause::Quota) return "it waits for something other than room";
  if (job.rejoins_line_at > cluster.now()) return "no start can be planned, even if running pods end";
  return "no pod with a time limit or an estimate frees what it needs";
}

Outlook outlook_now(const Scene& scene, const Lines& lines, const Waiter& waiter) {
  const Cluster& cluster = scene.simulation.cluster();
  const Job* job = find_in(cluster.jobs, waiter.job_key);
  if (job == nullptr) return {.obstacle = "its job has ended"};
  Outlook outlook{.queue = job->queue->name};
  const Pod* waiting = nullptr;
  for (const std::string& uid : waiter.uids) {
    const Pod* pod = find_in(cluster.pods, uid);
    if (pod != nullptr && pod->state() == PodState::Bound)
      return {.queue = outlook.queue, .start = Outlook::Start::Now, .time = cluster.now()};
    if (waiting == nullptr) waiting = pod;
  }
  if (stands_in_line(*job)) {
    const std::vector<const Job*>& line = lines.at(job->queue);
    outlook.place = static_cast<size_t>(std::ranges::lower_bound(line, job, TriedFirst()) - line.begin()) + 1;
    outlook.line = line.size();
  }
  const Reservation* reservation = job->reservation.get();
  if (reservation != nullptr && reservation->wait.is_known() && reservation->wait.until > 0) {
    // Another configuration than the scheduler's can promise nothing in its name.
    outlook.start =
        reservation->promised && !scene.basis.guesses() ? Outlook::Start::By : Outlook::Start::About;
    outlook.time = reservation->wait.until;
  } else {
    outlook.obstacle = waiter.uids.empty() ? "it has no pods yet" : lasting_obstacle(cluster, *job, waiting);
  }
  return outlook;
}

void apply_forecast(const Forecast& forecast, const Waiter& waiter, Outlook& outlook) {
  Millis first = unknown_end;
  for (const std::string& uid : waiter.uids) {
    if (const Millis* start = find_in(forecast.starts, uid)) first = std::min(first, *start);
  }
  if (first < unknown_end) {
    outlook.start = Outlook::Start::About;
    outlook.time = first;
    outlook.obstacle.clear();
  } else if (forecast.expired.contains(waiter.uids.front())) {
    outlook.obstacle = "its Job's activeDeadlineSeconds runs out first";
  } else if (forecast.cut_short_at) {
    outlook.obstacle =
        concat("it still waits at ", format_time(*forecast.cut_short_at), ", where the forecast stops");
  }
}

/// A promise is rounded up, as in the job's reason.
std::string time_of(const Outlook& outlook) {
  return format_time(outlook.time + (outlook.start == Outlook::Start::Now ? 0 : 999));
}

}  // namespace

std::string Outlook::start_in_words() const {
  if (start == Start::Now || start == Start::Unknown) return start == Start::Now ? "now" : "not known";
  return concat(start == Start::By ? "by " : "about ", time_of(*this));
}

void Outlook::add_to(JsonObject& json) const {
  if (place > 0) json.raw("place", concat(place)).raw("line", concat(line));
  JsonObject when;
  when.text("kind",
            std::to_array<std::string_view>({"now", "by", "about", "unknown"})[static_cast<size_t>(start)]);
  json.object("start",
              start == Start::Unknown ? when.text("obstacle", obstacle) : when.text("time", time_of(*this)));
}

std::vector<Outlook> look_ahead(const Scene& scene, std::span<const Waiter> waiters,
                                const ForecastLimits& limits) {
  const Lines lines = lines_of(scene.simulation.cluster());
  std::vector<Outlook> outlooks;
  outlooks.reserve(waiters.size());
  std::set<std::string> awaited;
  for (const Waiter& waiter : waiters) {
    outlooks.push_back(outlook_now(scene, lines, waiter));
    if (outlooks.back().start == Outlook::Start::Unknown)
      awaited.insert(waiter.uids.begin(), waiter.uids.end());
  }
  if (awaited.empty()) return outlooks;
  const Forecast forecast = forecast_starts(scene.simulation, scene.manifests, std::move(awaited), limits);
  for (size_t i = 0; i < waiters.size(); ++i) {
    if (outlooks[i].start == Outlook::Start::Unknown && !waiters[i].uids.empty())
      apply_forecast(forecast, waiters[i], outlooks[i]);
  }
  return outlooks;
}

}  // namespace scoria::host

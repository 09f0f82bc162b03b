#include "tools/simulate/running_clock.hpp"

#include <map>

namespace scoria::host {
namespace {

/// Throws FieldError.
std::optional<Millis> active_deadline_of(Value object) {
  // Far beyond any real limit, and small enough to add to a time.
  constexpr int64_t most_seconds = std::numeric_limits<int32_t>::max();
  const Value field = object["spec"]["activeDeadlineSeconds"];
  const std::optional<int64_t> seconds = as_int64(field);
  if (!seconds) return std::nullopt;
  if (*seconds < 0) refuse(field, "a number of seconds");
  return std::min(*seconds, most_seconds) * 1000;
}

/// Throws InputError for a limit that is no number, wherever a pod could get it from.
void check_limits(const Manifest& manifest) {
  constexpr auto kinds =
      std::to_array<std::string_view>({"Pod", "Job", "Deployment", "ReplicaSet", "StatefulSet"});
  if (std::ranges::count(kinds, manifest.kind) == 0) return;
  try {
    const Value spec = manifest.root()["spec"];
    active_deadline_of(manifest.root());
    active_deadline_of(spec["template"]);
    for (const Value task : spec["tasks"]) active_deadline_of(task["template"]);
  } catch (const FieldError& error) {
    manifest.fail(error, Scope::Namespace);
  }
}

class RunningClock {
 public:
  /// A forecast also ends pods at their estimates, and does not count on a pod that is long overdue.
  enum class Purpose : uint8_t { Simulation, Forecast };

  RunningClock(Simulation& simulation, std::span<const Manifest> manifests, Purpose purpose)
      : simulation_(simulation), forecasts_(purpose == Purpose::Forecast) {
    for (const Manifest& manifest : manifests) {
      check_limits(manifest);
      if (manifest.api_version == "batch/v1" && manifest.kind == "Job") note_job(manifest.root());
    }
    for (const auto& [uid, pod] : simulation.cluster().pods) note_pod(pod);
  }

  UsageHistory run(Millis duration) {
    const Millis stop = begin_ + duration;
    // The interval is such that the start of a long run is never dropped.
    UsageHistory history(duration / (Millis{UsageHistory::most_readings} - 2) + 1);
    while (true) {
      if (history.is_due(now())) history.note(now(), simulation_.engine().usage());
      end_due_pods();
      while (take_turn()) continue;
      if (next_event() > stop) break;
      simulation_.apply(Clock{next_event()});
    }
    simulation_.apply(Clock{stop});
    history.note(now(), simulation_.engine().usage());
    return history;
  }

  Forecast forecast(std::set<std::string> awaited, const ForecastLimits& limits) {
    awaited_ = std::move(awaited);
    const auto out_of_time = std::chrono::steady_clock::now() + limits.real_time;
    const auto [patience, last_maintenance_end] = longest_waits();
    end_due_pods();
    for (int64_t turns = 0; !awaited_.empty(); ++turns) {
      forecast_.cut_short_at = now();
      if (turns >= limits.turns || std::chrono::steady_clock::now() > out_of_time) return forecast_;
      if (take_turn()) continue;
      const Millis next = next_event();
      if (endings_.empty() && next > std::max(last_change_, last_maintenance_end) + patience) break;
      if (next > begin_ + limits.horizon) {
        forecast_.cut_short_at = begin_ + limits.horizon;
        return forecast_;
      }
      simulation_.apply(Clock{next});
      end_due_pods();
    }
    forecast_.cut_short_at.reset();
    return forecast_;
  }

 private:
  using JobName = std::pair<std::string_view, std::string_view>;

  Millis now() const { return simulation_.cluster().now(); }

  Millis next_event() const {
    const Millis next = simulation_.engine().next_deadline().value_or(unknown_end);
    return endings_.empty() ? next : std::min(next, endings_.begin()->first.first);
  }

  /// Jobs that cannot start are retried for ever. This returns how long after the last change a time-out can
  /// still start one, and when the last maintenance ends.
  std::pair<Millis, Millis> longest_waits() const {
    constexpr Millis longest_cooldown = 3'600'000;
    const Cluster& cluster = simulation_.cluster();
    const Settings& settings = simulation_.settings();
    Millis protection = longest_cooldown;
    for (const auto& [name, queue] : cluster.queues.all())
      protection = std::max(protection, queue.object.min_run_time.value_or(0));
    Millis maintenance_end = 0;
    for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
      const Node* node = cluster.nodes.at(index);
      if (node != nullptr && node->maintenance)
        maintenance_end = std::max(maintenance_end, node->maintenance->end);
    }
    return {protection + settings.admission_timeout + settings.starvation_timeout, maintenance_end};
  }

  /// A Job's time counts from its own start, while its pods wait too. The engine knows it only for its own
  /// pods, and once the Job's status has that start.
  void note_job(Value job) {
    const JobName name{namespace_of(job, Scope::Namespace), job["metadata"]["name"].text()};
    job_ends_.erase(name);
    const std::optional<Millis> limit = active_deadline_of(job);
    if (!limit || job["spec"]["suspend"].text() == "true") return;
    job_ends_[name] = parse_time(job["status"]["startTime"].text()).value_or(begin_) + *limit;
  }

  Millis deadline_of(const Pod& pod) const {
    if (pod.object.owner_uid.empty()) return pod.run_time.deadline;
    const Value owner = controller_of(pod.object.meta.document.root()["metadata"]);
    if (owner["apiVersion"].text() != "batch/v1" || owner["kind"].text() != "Job")
      return pod.run_time.deadline;
    // For a Job that has not started, the engine has only a bound for each pod.
    const auto job = job_ends_.find({pod.object.meta.namespace_name, owner["name"].text()});
    return job != job_ends_.end() ? job->second : pod.run_time.deadline;
  }

  void note_pod(const Pod& pod) {
    if (pod.state() == PodState::Succeeded || pod.state() == PodState::Failed) return;
    if (pod.object.deletion_time) expect_end(pod, *pod.object.deletion_time, "its grace period");
    if (takes_room(pod.state()) && pod.state() != PodState::Held) note_start(pod);
    if (const Millis deadline = deadline_of(pod); deadline > 0)
      expect_end(pod, deadline, "its Job's activeDeadlineSeconds");
  }

  void note_start(const Pod& pod) {
    // The age that is made up for an object lies just ahead of the clock.
    const Millis start = std::min(pod.start_time(), now());
    const Millis limit = pod.job != nullptr ? pod.run_time.limit : pod.object.time_limit;
    const Millis expected = pod.run_time.expected_end(start);
    if (forecasts_ && expected > now() && expected < pod.run_time.stops_at(start)) {
      expect_end(pod, expected, "its expected run time");
    } else if (limit > 0) {
      expect_end(
          pod, start + limit,
          limit == pod.object.time_limit ? "its activeDeadlineSeconds" : "its queue's scoria/max-run-time");
    }
  }

  void expect_end(const Pod& pod, Millis time, std::string_view cause) {
    if (forecasts_ && time + pod.object.grace_period + simulation_.settings().hold_timeout <= now()) return;
    endings_.try_emplace({time, pod.object.meta.uid}, cause);
  }

  void end_due_pods() {
    while (!endings_.empty() && endings_.begin()->first.first <= now()) {
      const auto ending = endings_.extract(endings_.begin());
      const auto& [time, uid] = ending.key();
      if (const Pod* pod = find_in(simulation_.cluster().pods, uid))
        end(*pod, concat(ending.mapped(), " ran out at ", format_time(time)));
    }
  }

  void end(const Pod& pod, const std::string& reason) {
    const ObjectName name = name_of(pod.object.meta);
    std::optional<GroupGone> emptied;
    // A group that is left without pods would be admitted again, and keep its minResources from others.
    if (const Job* job = pod.job; forecasts_ && job != nullptr && job->group && job->pods.size() == 1)
      emptied = GroupGone{job->group->api, job->namespace_name, job->name};
    if (awaited_.erase(name.uid) > 0) forecast_.expired.insert(name.uid);
    simulation_.end(name, reason);
    if (emptied) simulation_.apply(std::move(*emptied));
    last_change_ = now();
  }

  /// Returns false once the engine is at rest.
  bool take_turn() {
    const std::optional<Decision> decision = simulation_.step();
    if (!decision) return false;
    simulation_.answer(*decision);
    for (const Bind& bind : decision->binds) {
      // A plugin may have given the bind up.
      const Pod* pod = find_in(simulation_.cluster().pods, bind.pod.uid);
      if (pod == nullptr || pod->state() != PodState::Bound) continue;
      note_start(*pod);
      last_change_ = now();
      if (awaited_.erase(bind.pod.uid) > 0) forecast_.starts.emplace(bind.pod.uid, now());
    }
    return true;
  }

  Simulation& simulation_;
  bool forecasts_;
  Millis begin_ = now();
  Millis last_change_ = begin_;
  std::map<JobName, Millis> job_ends_;
  /// The causes of pods' ends are kept by time and UID.
  std::map<std::pair<Millis, std::string>, std::string_view> endings_;
  std::set<std::string> awaited_;
  Forecast forecast_;
};

}  // namespace

UsageHistory run_clock(Simulation& simulation, std::span<const Manifest> manifests, Millis duration) {
  simulation.tell_times();
  return RunningClock(simulation, manifests, RunningClock::Purpose::Simulation).run(duration);
}

Forecast forecast_starts(Simulation& simulation, std::span<const Manifest> manifests,
                         std::set<std::string> uids, const ForecastLimits& limits) {
  return RunningClock(simulation, manifests, RunningClock::Purpose::Forecast)
      .forecast(std::move(uids), limits);
}

}  // namespace scoria::host

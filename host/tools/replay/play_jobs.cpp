#include "tools/replay/play_jobs.hpp"

#include <algorithm>
#include <set>

#include "tools/replay/job_controller.hpp"
#include "tools/replay/statistics.hpp"

namespace scoria::host {
namespace {

/// Time-outs can recur for ever while a job waits that fits nowhere, so an empty cluster is watched only so
/// long.
constexpr Millis longest_standstill = Millis{7} * 24 * 3'600'000;

class JobRun {
 public:
  JobRun(const JobTrace& trace, const Config& config, const JobProtocol& protocol)
      : trace_(trace),
        protocol_(protocol),
        cluster_(config, trace.nodes, ReplayCluster::Cards::Whole),
        controller_(cluster_, trace),
        jobs_(trace.jobs.size()) {}

  bool done() const {
    if (arrived_ < jobs_.size() || !departures_.empty()) return false;
    const std::optional<Millis> deadline = cluster_.next_deadline();
    return finished_ == jobs_.size() || !deadline || *deadline > last_activity() + longest_standstill;
  }

  double progress() const {
    return static_cast<double>(arrived_ + finished_) / static_cast<double>(2 * jobs_.size());
  }

  /// Goes to the next moment at which a job comes or goes, or the engine has a deadline.
  void step() {
    Millis next = cluster_.next_deadline().value_or(std::numeric_limits<Millis>::max());
    if (arrived_ < jobs_.size()) next = std::min(next, next_arrival());
    if (!departures_.empty()) next = std::min(next, departures_.begin()->first);
    now_ = std::max(now_, next);
    cluster_.set_time(now_);
    note_idle_time();

    while (!departures_.empty() && departures_.begin()->first == now_)
      depart(departures_.extract(departures_.begin()).value().second);
    for (; arrived_ < jobs_.size() && next_arrival() == now_; ++arrived_) {
      jobs_[arrived_].remaining = trace_.jobs[arrived_].run_time() * millis_per_second;
      controller_.submit(arrived_);
    }
    cluster_.settle([this](const Decision& decision) {
      for (const Bind& bind : decision.binds) note(bind);
      for (const Eviction& eviction : decision.evictions) note(eviction);
    });
  }

  JobLog conclude() {
    if (finished_ < jobs_.size()) cluster_.refresh_pending_reasons();
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (!jobs_[job].finished)
        log_.stuck.push_back({trace_.jobs[job].name, cluster_.why_it_waits(controller_.first_pod(job))});
    }
    return std::move(log_);
  }

 private:
  /// What becomes of one set of a job's pods.
  struct Attempt {
    std::vector<std::string> nodes;  ///< Until the job starts, each pod has its node here, or an empty name.
    int64_t bound = 0;
    std::optional<Millis> started;
    Millis leaves = 0;  ///< Once it has started or is evicted, it is among the departures with this time.
    JobEvent::Kind ending = JobEvent::Finish;
  };

  struct JobState {
    Millis remaining = 0;  ///< This much was left to do before the present attempt.
    bool finished = false;
    Attempt attempt;
  };

  Millis next_arrival() const { return trace_.jobs[arrived_].submitted * millis_per_second; }

  Millis last_activity() const {
    return std::max(trace_.jobs.back().submitted * millis_per_second,
                    log_.events.empty() ? 0 : log_.events.back().time);
  }

  void note_idle_time() {
    if (arrived_ == 0) idle_before_ = cluster_.idle_time_by_cause();
    // Jobs that all come at once leave no time up to the last arrival, so their whole play is measured.
    const bool at_once = trace_.jobs.front().submitted == trace_.jobs.back().submitted;
    if (!at_once && now_ != trace_.jobs.back().submitted * millis_per_second) return;
    log_.idle = cluster_.idle_time_by_cause();
    if (!log_.idle || !idle_before_) return;
    std::ranges::transform(*log_.idle, *idle_before_, log_.idle->begin(), std::minus());
  }

  void note(const Bind& bind) {
    controller_.start_pod(bind);
    const ReplayCluster::PodId pod = ReplayCluster::id_of(bind.pod);
    const size_t job = controller_.job_of(pod);
    const TraceJob& row = trace_.jobs[job];
    Attempt& attempt = jobs_[job].attempt;
    if (attempt.ending != JobEvent::Finish) return;
    attempt.nodes.resize(static_cast<size_t>(row.pods));
    attempt.nodes[pod - controller_.first_pod(job)] = bind.node;
    if (++attempt.bound < row.pods) return;

    attempt.started = now_;
    log_.events.push_back({now_, job, JobEvent::Start, std::move(attempt.nodes)});
    // The cost of a move can take a job beyond its limit, and the engine counts on that limit.
    const Millis remaining = jobs_[job].remaining;
    depart_after(row.time_limit > 0 ? std::min(remaining, row.time_limit * millis_per_second) : remaining,
                 job);
  }

  /// The whole job goes with its first victim. It keeps its progress only if all its victims are moved.
  void note(const Eviction& eviction) {
    const size_t job = controller_.job_of(ReplayCluster::id_of(eviction.pod));
    Attempt& attempt = jobs_[job].attempt;
    JobEvent::Kind& ending = attempt.ending;
    if (ending == JobEvent::Finish) {
      const Millis grace = eviction.grace_period.value_or(JobController::grace_seconds * millis_per_second);
      // A job whose end comes within the grace period gets there.
      if (attempt.started && attempt.leaves <= now_ + grace) return;
      depart_after(grace, job);
    }
    const bool moves = ending != JobEvent::Evict && names_of(eviction.kind).action == protocol_.move_action;
    ending = moves ? JobEvent::Move : JobEvent::Evict;
  }

  void depart_after(Millis delay, size_t job) {
    Millis& leaves = jobs_[job].attempt.leaves;
    departures_.erase({leaves, job});
    leaves = now_ + delay;
    departures_.emplace(leaves, job);
  }

  void depart(size_t job) {
    const TraceJob& row = trace_.jobs[job];
    JobState& state = jobs_[job];
    const Attempt attempt = std::exchange(state.attempt, {});
    // A gang that was never whole has done no work, and loses none.
    if (!attempt.started) return controller_.replace_pods(job);

    log_.events.push_back({now_, job, attempt.ending});
    const Millis undone = state.remaining - (now_ - *attempt.started);
    if (attempt.ending == JobEvent::Finish) {
      if (undone > 0 || row.run_time() < row.duration) ++log_.timed_out;
      state.finished = true;
      ++finished_;
      return controller_.remove(job);
    }
    state.remaining =
        attempt.ending == JobEvent::Move ? undone + protocol_.move_cost : row.run_time() * millis_per_second;
    controller_.replace_pods(job);
  }

  const JobTrace& trace_;
  JobProtocol protocol_;
  ReplayCluster cluster_;
  JobController controller_;
  std::vector<JobState> jobs_;
  std::set<std::pair<Millis, size_t>> departures_;
  Millis now_ = 0;
  size_t arrived_ = 0;
  size_t finished_ = 0;
  IdleTime idle_before_;
  JobLog log_;
};

}  // namespace

JobLog play_jobs(const JobTrace& trace, const Config& config, const JobProtocol& protocol,
                 const ProgressListener& progress) {
  JobRun run(trace, config, protocol);
  while (!run.done()) {
    run.step();
    progress(run.progress());
  }
  return run.conclude();
}

}  // namespace scoria::host

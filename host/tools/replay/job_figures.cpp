#include "tools/replay/job_figures.hpp"

#include <array>
#include <limits>
#include <map>

#include "scoria/text.hpp"
#include "tools/replay/statistics.hpp"

namespace scoria::host {
namespace {

/// What GPUs and jobs are doing at one moment, or a change to that.
struct Levels {
  int64_t held_gpus = 0;
  int64_t useful_gpus = 0;
  int64_t waiting_gpus = 0;
  int64_t waiting_jobs = 0;

  void add(const Levels& other, int64_t sign) {
    held_gpus += sign * other.held_gpus;
    useful_gpus += sign * other.useful_gpus;
    waiting_gpus += sign * other.waiting_gpus;
    waiting_jobs += sign * other.waiting_jobs;
  }
};

class Timeline {
 public:
  /// Only the time between the two moments counts.
  Timeline(Millis begin, Millis end) : begin_(begin), span_(end - begin) {}

  void add(const Levels& levels, Millis from, Millis to) {
    to = std::min(to - begin_, span_);
    from -= begin_;
    if (from >= to) return;
    changes_[from].add(levels, 1);
    changes_[to].add(levels, -1);
  }

  /// Returns how much of the time up to this moment had a backlog. Call it after report().
  double backlog_before(Millis time) const {
    time -= begin_;
    const auto next = std::ranges::upper_bound(backlogs_, time, {}, &Backlog::from);
    if (next == backlogs_.begin()) return 0;
    const Backlog& last = *std::prev(next);
    return last.earlier + static_cast<double>(std::min(time, last.to) - last.from);
  }

  void report(int64_t gpus, Measurements& result) {
    const auto percent = [gpus](int64_t part) {
      return 100 * static_cast<double>(part) / static_cast<double>(gpus);
    };
    TimeMeans useful(span_);
    TimeMeans waiting_gpus(span_);
    TimeMeans waiting_jobs(span_);
    double backlog = 0;
    double use = 0;
    double lost = 0;
    Levels now;
    Millis since = 0;
    for (const auto& [time, change] : changes_) {
      useful.hold(percent(now.useful_gpus), since, time);
      waiting_gpus.hold(static_cast<double>(now.waiting_gpus), since, time);
      waiting_jobs.hold(static_cast<double>(now.waiting_jobs), since, time);
      if (now.waiting_jobs > 0) {
        const auto length = static_cast<double>(time - since);
        backlogs_.push_back({since, time, backlog});
        backlog += length;
        use += length * percent(now.useful_gpus);
        lost += length * percent(std::min(gpus - now.held_gpus, now.waiting_gpus));
      }
      now.add(change, 1);
      since = time;
    }
    const auto span = static_cast<double>(span_);
    result.figures = {{"use", "Use during a backlog (%)", ratio_of(use, backlog), Better::Higher},
                      {"backlog", "Time with a backlog (%)", ratio_of(100 * backlog, span), Better::Lower},
                      {"lost", "Capacity idle although wanted (%)", ratio_of(lost, span), Better::Lower}};
    result.curves = {useful.curve("use", "Use: GPUs that do useful work (%)", "job"),
                     waiting_gpus.curve("waitingGpus", "Backlog: GPUs that waiting jobs ask for", "job"),
                     waiting_jobs.curve("waitingJobs", "Backlog: jobs that wait", "job")};
  }

 private:
  struct Backlog {
    Millis from;
    Millis to;
    double earlier;  ///< The backlogs before this one lasted so long.
  };

  Millis begin_;
  Millis span_;
  std::map<Millis, Levels> changes_;
  std::vector<Backlog> backlogs_;
};

/// A job's time on its nodes, from a start to the next event.
struct Stint {
  Millis start = 0;
  Millis end = 0;
  JobEvent::Kind ending = JobEvent::Finish;
};

std::vector<std::vector<Stint>> stints_by_job(const JobTrace& trace, const JobLog& log) {
  std::vector<std::vector<Stint>> stints(trace.jobs.size());
  for (const JobEvent& event : log.events) {
    std::vector<Stint>& own = stints[event.job];
    if (event.kind == JobEvent::Start) {
      own.push_back({event.time});
    } else {
      own.back() = {own.back().start, event.time, event.kind};
    }
  }
  return stints;
}

double hours_in(Millis time) {
  return static_cast<double>(time) / millis_per_hour;
}

/// `key` and `label` are for the mean and the percentile alike, and are empty for all jobs.
void add_wait_figures(std::vector<double>& hours, std::string_view key, std::string_view label,
                      std::vector<Figure>& figures) {
  std::ranges::sort(hours);
  figures.push_back({concat(key, key.empty() ? "mean" : "Mean", "WaitHours"),
                     concat("Wait", label, ", mean (h)"), mean_of(hours), Better::Lower});
  figures.push_back({concat(key, key.empty() ? "p99" : "P99", "WaitHours"),
                     concat("Wait", label, ", p99 (h)"), percentile_of(hours, 99), Better::Lower});
}

struct SizeClass {
  std::string_view key;
  std::string_view label;
  int64_t fewest_gpus;
  int64_t most_gpus;
};

constexpr int64_t any_gpus = std::numeric_limits<int64_t>::max();
constexpr auto size_classes = std::to_array<SizeClass>({{"", "", 0, any_gpus},
                                                        {"small", " of 1-7 GPUs", 1, 7},
                                                        {"eight", " of 8 GPUs", 8, 8},
                                                        {"large", " of over 8 GPUs", 9, any_gpus}});

class JobSums {
 public:
  JobSums(const JobTrace& trace, Millis move_cost, Timeline& timeline)
      : move_cost_(move_cost), timeline_(timeline) {
    for (const TraceQueue& queue : trace.queues) queues_.try_emplace(queue.name);
  }

  void add(const TraceJob& job, std::span<const Stint> stints) {
    QueueSums& queue = queues_[job.queue];
    ++queue.jobs;
    const Levels waiting{.waiting_gpus = job.gpus(), .waiting_jobs = 1};
    Millis waits_since = job.submitted * millis_per_second;
    Millis held = 0;
    size_t first_kept = 0;  // An eviction undoes all the stints before this one.
    for (size_t i = 0; i < stints.size(); ++i) {
      const Stint& stint = stints[i];
      timeline_.add(waiting, waits_since, stint.start);
      timeline_.add({.held_gpus = job.gpus()}, stint.start, stint.end);
      held += stint.end - stint.start;
      queue.stints.emplace_back(job.gpus(), stint);
      if (i > first_kept) longest_move_ = std::max(longest_move_, stint.start - waits_since);
      if (stint.ending == JobEvent::Evict) first_kept = i + 1;
      waits_since = stint.end;
    }
    const Millis useful = add_useful_work(job, stints.subspan(first_kept));
    const auto gpus = static_cast<double>(job.gpus());
    queue.gpu_hours += gpus * hours_in(held);
    useful_gpu_hours_ += gpus * hours_in(useful);
    redone_gpu_hours_ += gpus * hours_in(held - useful);
    if (stints.empty() || stints.back().ending != JobEvent::Finish)
      return timeline_.add(waiting, waits_since, std::numeric_limits<Millis>::max());
    add_wait(job, stints[first_kept].start - job.submitted * millis_per_second, queue);
  }

  void report(const JobLog& log, Measurements& result) {
    std::vector<Figure>& figures = result.figures;
    for (size_t i = 0; i < size_classes.size(); ++i)
      add_wait_figures(waits_[i], size_classes[i].key, size_classes[i].label, figures);
    const auto count = [&log](JobEvent::Kind kind) {
      return static_cast<double>(std::ranges::count(log.events, kind, &JobEvent::kind));
    };
    const double moves = count(JobEvent::Move);
    figures.insert(
        figures.end(),
        {{"perGpuWaitHours", "Wait per GPU, mean (h)", ratio_of(waited_gpu_hours_, waited_gpus_),
          Better::Lower},
         {"slowdown", "Slowdown, mean", mean_of(slowdowns_), Better::Lower},
         {"moves", "Moves", moves, Better::Neither, 0},
         {"longestMoveHours", "Wait after a move, longest (h)",
          moves > 0 ? hours_in(longest_move_) : no_value, Better::Lower},
         {"evictions", "Evictions", count(JobEvent::Evict), Better::Lower, 0},
         {"redone", "Work redone (%)", ratio_of(100 * redone_gpu_hours_, useful_gpu_hours_), Better::Lower,
          3},
         {"timedOut", "Jobs ended by their limits", static_cast<double>(log.timed_out), Better::Lower, 0},
         {"neverStarted", "Jobs that never start", static_cast<double>(log.stuck.size()), Better::Lower, 0}});

    for (auto& [name, queue] : queues_) {
      std::vector<Figure> own{{"jobs", "Jobs", queue.jobs, Better::Neither, 0}};
      add_wait_figures(queue.waits, "", "", own);
      own.push_back({"gpuHours", "GPU-hours", queue.gpu_hours, Better::Neither, 1});
      own.push_back(
          {"backlogGpus", "GPUs held during a backlog", gpus_in_backlog(queue), Better::Neither, 1});
      result.queues.push_back({std::string(name), std::move(own)});
    }
  }

 private:
  struct QueueSums {
    double jobs = 0;
    double gpu_hours = 0;
    std::vector<double> waits;
    std::vector<std::pair<int64_t, Stint>> stints;  ///< Each comes with the GPUs that it held.
  };

  double gpus_in_backlog(const QueueSums& queue) const {
    double held = 0;
    for (const auto& [gpus, stint] : queue.stints)
      held += static_cast<double>(gpus) *
              (timeline_.backlog_before(stint.end) - timeline_.backlog_before(stint.start));
    return ratio_of(held, timeline_.backlog_before(std::numeric_limits<Millis>::max()));
  }

  /// Returns how long the job did useful work. After a move, it first makes up for the cost of that.
  Millis add_useful_work(const TraceJob& job, std::span<const Stint> kept) {
    Millis owed = 0;
    Millis done = 0;
    for (const Stint& stint : kept) {
      const Millis from = std::min(stint.start + owed, stint.end);
      const Millis useful = std::min(stint.end - from, job.run_time() * millis_per_second - done);
      owed += move_cost_ - (from - stint.start);
      done += useful;
      timeline_.add({.useful_gpus = job.gpus()}, from, from + useful);
    }
    return done;
  }

  void add_wait(const TraceJob& job, Millis wait, QueueSums& queue) {
    // Without a floor, the shortest jobs would make up the whole mean.
    constexpr Millis shortest_run = 10'000;
    for (size_t i = 0; i < size_classes.size(); ++i) {
      if (job.gpus() >= size_classes[i].fewest_gpus && job.gpus() <= size_classes[i].most_gpus)
        waits_[i].push_back(hours_in(wait));
    }
    queue.waits.push_back(hours_in(wait));
    waited_gpus_ += static_cast<double>(job.gpus());
    waited_gpu_hours_ += static_cast<double>(job.gpus()) * hours_in(wait);
    const Millis run = job.run_time() * millis_per_second;
    slowdowns_.push_back(std::max(1.0, hours_in(wait + run) / hours_in(std::max(run, shortest_run))));
  }

  Millis move_cost_;
  Timeline& timeline_;
  std::map<std::string_view, QueueSums> queues_;
  std::array<std::vector<double>, size_classes.size()> waits_;
  std::vector<double> slowdowns_;
  double waited_gpus_ = 0;
  double waited_gpu_hours_ = 0;
  double useful_gpu_hours_ = 0;
  double redone_gpu_hours_ = 0;
  Millis longest_move_ = 0;
};

}  // namespace

Measurements measure_jobs(const JobTrace& trace, const JobProtocol& protocol, const JobLog& log) {
  const Millis first = trace.jobs.front().submitted * millis_per_second;
  const Millis last = trace.jobs.back().submitted * millis_per_second;
  // Jobs that all come at once leave no time up to the last arrival, so their whole play is measured.
  Timeline timeline(first, last > first || log.events.empty() ? last : log.events.back().time);
  JobSums sums(trace, protocol.move_cost, timeline);
  const std::vector<std::vector<Stint>> stints = stints_by_job(trace, log);
  for (size_t job = 0; job < stints.size(); ++job) sums.add(trace.jobs[job], stints[job]);

  Measurements result{.stuck = log.stuck, .deciding = {"neverStarted", "meanWaitHours", "use"}};
  timeline.report(gpus_of(trace.nodes), result);
  sums.report(log, result);
  for (size_t i = 0; i < idle_figures.size(); ++i) {
    result.figures.push_back({std::string(idle_figures[i].key),
                              concat("Idle: ", idle_figures[i].label, " (GPU-hours)"),
                              log.idle ? (*log.idle)[i] : no_value, Better::Neither, 1});
  }
  return result;
}

}  // namespace scoria::host

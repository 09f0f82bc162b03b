#include <queue>

#include "tools/replay/play.hpp"
#include "tools/replay/replay_cluster.hpp"
#include "tools/replay/statistics.hpp"

namespace scoria::host {
namespace {

struct TimedPod {
  Millis arrival;
  const TracePod* pod;
};

std::vector<TimedPod> timetable_of(const Trace& trace, int64_t speedup) {
  std::vector<TimedPod> pods;
  pods.reserve(trace.pods.size());
  const int64_t first = std::ranges::min(trace.pods, {}, &TracePod::created).created;
  for (const TracePod& pod : trace.pods)
    pods.push_back({(pod.created - first) * millis_per_second / speedup, &pod});
  std::ranges::stable_sort(
      pods, {}, [](const TimedPod& entry) { return std::tie(entry.pod->created, entry.pod->name); });
  return pods;
}

class TimedRun {
 public:
  TimedRun(const Trace& trace, const Config& config, int64_t speedup, uint64_t seed)
      : cluster_(config, shuffled_nodes(trace, seed)),
        pods_(timetable_of(trace, speedup)),
        capacity_(static_cast<double>(trace.capacity())) {}

  bool done() const { return arrived_ == pods_.size() && departures_.empty(); }
  double progress() const {
    return static_cast<double>(arrived_ + waits_.size()) / static_cast<double>(2 * pods_.size());
  }

  /// Goes to the next moment at which pods come or go.
  void step() {
    Millis next = arrived_ < pods_.size() ? pods_[arrived_].arrival : departures_.top().first;
    if (!departures_.empty()) next = std::min(next, departures_.top().first);
    const double used = 100 * static_cast<double>(allocated_) / capacity_;
    used_.hold(used, now_, next);
    waiting_.hold(static_cast<double>(arrived_ - waits_.size()), now_, next);
    peak_ = std::max(peak_, used);
    now_ = next;
    cluster_.set_time(now_);

    for (; !departures_.empty() && departures_.top().first == now_; departures_.pop()) {
      cluster_.remove(departures_.top().second);
      allocated_ -= pods_[departures_.top().second].pod->demand();
    }
    for (; arrived_ < pods_.size() && pods_[arrived_].arrival == now_; ++arrived_)
      cluster_.submit(arrived_, *pods_[arrived_].pod);
    for (const ReplayCluster::PodId id : cluster_.settle()) {
      const auto& [arrival, pod] = pods_[id];
      allocated_ += pod->demand();
      waits_.push_back(static_cast<double>(now_ - arrival) / millis_per_second);
      departures_.emplace((Quantity(now_) + Quantity(pod->duration * millis_per_second)).units(), id);
    }
  }

  Measurements measurements() {
    const auto never_placed = static_cast<double>(pods_.size() - waits_.size());
    if (waits_.empty()) waits_.push_back(0);
    std::ranges::sort(waits_);
    return {.figures = {{"meanAllocated", "GPUs allocated, mean while pods arrive (%)", used_.overall(),
                         Better::Higher},
                        {"peakAllocated", "GPUs allocated, peak (%)", peak_},
                        {"meanWait", "Wait, mean (s)", mean_of(waits_), Better::Lower},
                        {"medianWait", "Wait, median (s)", percentile_of(waits_, 50), Better::Lower},
                        {"p99Wait", "Wait, 99th percentile (s)", percentile_of(waits_, 99), Better::Lower},
                        {"neverPlaced", "Pods never placed", never_placed, Better::Lower}},
            .curves = {used_.curve("allocated", "GPUs allocated (%)", "pod"),
                       waiting_.curve("waiting", "Pods waiting", "pod")},
            .deciding = {"neverPlaced", "meanWait", "meanAllocated"}};
  }

 private:
  using Departure = std::pair<Millis, ReplayCluster::PodId>;

  ReplayCluster cluster_;
  std::vector<TimedPod> pods_;  ///< The pods are in order of arrival.
  double capacity_;
  Millis now_ = 0;
  size_t arrived_ = 0;
  int64_t allocated_ = 0;
  std::priority_queue<Departure, std::vector<Departure>, std::greater<>> departures_;

  // Up to the last arrival, which is the same span for every configuration.
  TimeMeans used_{pods_.back().arrival};
  TimeMeans waiting_ = used_;
  double peak_ = 0;
  std::vector<double> waits_;  ///< In seconds, of the pods that have been placed.
};

}  // namespace

Measurements play(const Trace& trace, const Config& config, const TimedProtocol& protocol, uint64_t seed,
                  const ProgressListener& progress) {
  TimedRun run(trace, config, protocol.speedup, seed);
  while (!run.done()) {
    run.step();
    progress(run.progress());
  }
  return run.measurements();
}

}  // namespace scoria::host

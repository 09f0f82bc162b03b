#include <numeric>
#include <queue>

#include "tools/replay/play.hpp"
#include "tools/replay/replay_cluster.hpp"

namespace scoria::host {
namespace {

constexpr Millis millis_per_second = 1000;

/// The means of a level that changes in steps, over equal parts of the time from 0 to an end.
class TimeMeans {
 public:
  static constexpr size_t parts = 200;

  explicit TimeMeans(Millis end) : width_(static_cast<double>(end) / parts), means_(parts) {}

  void hold(double level, Millis from, Millis to) {
    const double begin = static_cast<double>(from) / width_;
    const double end = std::min(static_cast<double>(to) / width_, double{parts});
    for (auto part = static_cast<size_t>(std::min(begin, end)); static_cast<double>(part) < end; ++part) {
      const auto start = static_cast<double>(part);
      means_[part] += level * (std::min(end, start + 1) - std::max(begin, start));
    }
  }

  double overall() const { return std::accumulate(means_.begin(), means_.end(), 0.0) / parts; }

  Curve curve(std::string key, std::string title) const {
    constexpr double millis_per_hour = 3'600'000;
    return {std::move(key), std::move(title), "Hours since the first pod", width_ / millis_per_hour, means_};
  }

 private:
  double width_;
  std::vector<double> means_;
};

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
    const double mean_wait =
        std::accumulate(waits_.begin(), waits_.end(), 0.0) / static_cast<double>(waits_.size());
    const auto percentile = [this](size_t rank) { return waits_[(waits_.size() * rank + 99) / 100 - 1]; };
    return {.figures = {{"meanAllocated", "GPUs allocated, mean while pods arrive (%)", used_.overall()},
                        {"peakAllocated", "GPUs allocated, peak (%)", peak_},
                        {"meanWait", "Wait, mean (s)", mean_wait},
                        {"medianWait", "Wait, median (s)", percentile(50)},
                        {"p99Wait", "Wait, 99th percentile (s)", percentile(99)},
                        {"neverPlaced", "Pods never placed", never_placed}},
            .curves = {used_.curve("allocated", "GPUs allocated (%)"),
                       waiting_.curve("waiting", "Pods waiting")}};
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
  TimeMeans used_{std::max(pods_.back().arrival, Millis{1})};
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

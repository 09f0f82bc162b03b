#include <cmath>
#include <numeric>

#include "base/input_error.hpp"
#include "base/rng.hpp"
#include "tools/replay/play.hpp"
#include "tools/replay/replay_cluster.hpp"

namespace scoria::host {
namespace {

/// The GPUs allocated after each pod, by the whole per cent of demand that had arrived.
class FillRecord {
 public:
  FillRecord(int64_t capacity, int64_t last_percent)
      : capacity_(static_cast<double>(capacity)), bins_(static_cast<size_t>(last_percent) + 2) {}

  void note(const TracePod& pod, bool placed) {
    arrived_ += pod.demand();
    if (placed) allocated_ += pod.demand();
    if (!placed && percent(arrived_) <= 100) ++(pod.gpus > 0 ? refused_with_gpus : refused_without_gpus);
    Bin& bin = bins_[std::min(static_cast<size_t>(std::round(percent(arrived_))), bins_.size() - 1)];
    bin.last = percent(allocated_);
    bin.sum += bin.last;
    ++bin.count;
  }

  /// For each whole per cent: the mean there, or else beside it, or else the last value before it.
  std::vector<double> allocated() const {
    std::vector<double> values;
    double last = 0;
    for (size_t at = 0; at + 1 < bins_.size(); ++at) {
      Bin near = bins_[at];
      if (near.count > 0) {
        last = near.last;
      } else if (at > 0) {
        near = {bins_[at - 1].sum + bins_[at + 1].sum, bins_[at - 1].count + bins_[at + 1].count};
      }
      values.push_back(near.count > 0 ? near.sum / near.count : last);
    }
    return values;
  }

  double refused_with_gpus = 0;
  double refused_without_gpus = 0;

 private:
  struct Bin {
    double sum = 0;
    double count = 0;
    double last = 0;
  };

  double percent(int64_t milli) const { return 100 * static_cast<double>(milli) / capacity_; }

  double capacity_;
  int64_t arrived_ = 0;
  int64_t allocated_ = 0;
  std::vector<Bin> bins_;
};

Measurements measurements_of(const FillRecord& record) {
  const std::vector<double> allocated = record.allocated();
  const size_t last = allocated.size() - 1;
  const size_t full = std::min<size_t>(last, 100);
  Measurements result;
  for (const size_t at : std::set{full, last}) {
    result.figures.push_back({concat("allocatedAt", at), concat("GPUs allocated at ", at, "% arrived (%)"),
                              allocated[at], Better::Higher});
    result.deciding.push_back(result.figures.back().key);
  }
  result.figures.push_back({"refusedWithGpus", concat("Pods with GPUs refused up to ", full, "%"),
                            record.refused_with_gpus, Better::Lower});
  result.figures.push_back({"refusedWithoutGpus", concat("Other pods refused up to ", full, "%"),
                            record.refused_without_gpus, Better::Lower});

  std::vector<double> lost;
  lost.reserve(allocated.size());
  for (const double value : allocated)
    lost.push_back(std::max(static_cast<double>(std::min(lost.size(), full)) - value, 0.0));
  const std::string x_label = "Demand that has arrived (% of GPUs)";
  result.curves = {{"allocated", "GPUs allocated (%)", x_label, 1, allocated},
                   {"idleDespiteDemand", "GPUs idle although pods asked for them (%)", x_label, 1, lost}};
  return result;
}

}  // namespace

std::vector<const TracePod*> arrivals_of(const Trace& trace, const FillProtocol& protocol, uint64_t seed) {
  std::vector<const TracePod*> listed;
  int64_t demand = 0;
  for (const TracePod& pod : trace.pods) {
    listed.push_back(&pod);
    demand += pod.demand();
  }
  Rng rng(seed);
  if (!protocol.keep_order) std::ranges::stable_sort(listed, {}, &TracePod::name);
  std::vector<const TracePod*> pods = listed;
  if (!protocol.keep_order) rng.shuffle(pods);

  const int64_t wanted = trace.capacity() * protocol.arrived / 100;
  if (demand > wanted) {
    std::vector<size_t> to_drop(pods.size());
    std::iota(to_drop.begin(), to_drop.end(), 0);
    rng.shuffle(to_drop);
    for (; demand > wanted; to_drop.pop_back())
      demand -= std::exchange(pods[to_drop.back()], nullptr)->demand();
    std::erase(pods, nullptr);
    return pods;
  }
  while (pods.size() <= most_trace_pods) {
    const TracePod* drawn = listed[rng.below(listed.size())];
    // The paper's simulator tests one GPU's worth, and then adds them all.
    if (demand + drawn->gpu_milli > wanted) return pods;
    demand += drawn->demand();
    pods.push_back(drawn);
  }
  throw InputError(concat("it would take more than ", most_trace_pods, " of these pods to ask for ",
                          protocol.arrived, "% of the GPUs"));
}

Measurements play(const Trace& trace, const Config& config, const FillProtocol& protocol, uint64_t seed,
                  const ProgressListener& progress) {
  const std::vector<const TracePod*> pods = arrivals_of(trace, protocol, seed);
  ReplayCluster cluster(config, shuffled_nodes(trace, seed));
  FillRecord record(trace.capacity(), protocol.arrived);
  for (size_t id = 0; id < pods.size(); ++id) {
    cluster.submit(id, *pods[id]);
    const bool placed = !cluster.settle().empty();
    if (!placed) cluster.remove(id);
    record.note(*pods[id], placed);
    progress(static_cast<double>(id + 1) / static_cast<double>(pods.size()));
  }
  return measurements_of(record);
}

}  // namespace scoria::host

// Plays a trace of pods by one of two protocols, and measures the run.
#pragma once

#include <functional>
#include <limits>

#include "core/config/config.hpp"
#include "tools/replay/trace.hpp"

namespace scoria::host {

/// A figure has this value where nothing could be measured, as for the waits of no jobs.
constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

enum class Better : uint8_t { Neither, Higher, Lower };

struct Figure {
  std::string key;  ///< JSON has the figure under this key.
  std::string label;
  double value = 0;
  Better better = Better::Neither;
  int decimals = 2;  ///< People are shown this many.
};

struct Curve {
  std::string key;
  std::string title;
  std::string x_label;
  double x_step = 1;  ///< Between values. The first is at 0.
  std::vector<double> values;
};

struct QueueFigures {
  std::string name;
  std::vector<Figure> figures;
};

/// A job that still waits when the play ends.
struct StuckJob {
  std::string name;
  std::string reason;
};

/// Runs of one trace and protocol have the same figures, curves and queues, with other values. Every report
/// shows whatever figures and curves there are.
struct Measurements {
  std::vector<Figure> figures;
  std::vector<Curve> curves;
  std::vector<QueueFigures> queues;  ///< Only a play of jobs has queues and stuck jobs.
  std::vector<StuckJob> stuck;
  /// Of the figures with these keys, the first that tells configurations apart says which is better.
  std::vector<std::string> deciding;

  /// Throws std::out_of_range.
  double figure(std::string_view key) const;
};

/// Told how much is done, from 0 to 1.
using ProgressListener = std::function<void(double)>;

/// The protocol of Weng et al., "Beware of Fragmentation": pods come one by one and never leave, and one that
/// fits nowhere is dropped.
struct FillProtocol {
  int64_t arrived = 130;    ///< The list is cut or drawn out to this demand, in per cent of the GPUs.
  bool keep_order = false;  ///< Pods keep the file's order, where the paper shuffles.
};

/// Pods come at their creation times, wait until they fit, and run as long as they did in the trace.
struct TimedProtocol {
  int64_t speedup = 1;  ///< Divides the times between arrivals, but not the durations.
};

/// The pods of one run, in order. Throws InputError if they would be too many.
std::vector<const TracePod*> arrivals_of(const Trace& trace, const FillProtocol& protocol, uint64_t seed);

/// The seed also orders the nodes, which settles ties. Both throw InputError.
Measurements play(const Trace& trace, const Config& config, const FillProtocol& protocol, uint64_t seed,
                  const ProgressListener& progress);
Measurements play(const Trace& trace, const Config& config, const TimedProtocol& protocol, uint64_t seed,
                  const ProgressListener& progress);

std::vector<TraceNode> shuffled_nodes(const Trace& trace, uint64_t seed);

}  // namespace scoria::host

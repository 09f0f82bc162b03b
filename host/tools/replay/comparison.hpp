// Reports the results of several configurations on one trace, side by side.
#pragma once

#include "tools/replay/play.hpp"

namespace scoria::host {

/// One configuration's runs, by seed. There is at least one.
struct Candidate {
  std::string name;
  std::vector<Measurements> runs;

  double mean(size_t figure) const;
  /// Returns the standard deviation between the seeds, which is 0 for a single run.
  double deviation(size_t figure) const;
  /// "96.21 ± 0.08", or the value alone for a single run.
  std::string summary(size_t figure) const;
  Curve mean_curve(size_t curve) const;
};

struct Comparison {
  std::string protocol;     ///< "fill" or "timed".
  std::string description;  ///< It tells people of the trace and protocol.
  std::vector<uint64_t> seeds;
  std::vector<Candidate> candidates;  ///< There is at least one.

  /// Returns a run that has the names of the figures and curves.
  const Measurements& layout() const { return candidates.front().runs.front(); }
};

std::string comparison_table(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
/// One page that needs no other file and no script.
std::string comparison_html(const Comparison& comparison);

}  // namespace scoria::host

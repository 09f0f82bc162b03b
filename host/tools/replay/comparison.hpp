// Reports the results of several configurations on one trace, side by side.
#pragma once

#include <optional>

#include "tools/replay/play.hpp"

namespace scoria::host {

/// One configuration's runs, by seed. There is at least one.
struct Candidate {
  std::string name;
  std::vector<Measurements> runs;

  double mean(size_t figure) const;
  /// Returns the standard deviation between the seeds, which is 0 for a single run.
  double deviation(size_t figure) const;
  /// "96.21 ± 0.08", or the value alone for a single run, or "-" if there is none.
  std::string summary(size_t figure) const;
  Curve mean_curve(size_t curve) const;
};

/// One configuration is the best in a figure.
struct Lead {
  size_t figure = 0;
  size_t best = 0;  ///< This and the second best are places among the candidates.
  size_t second = 0;
  double margin = 0;
};

struct Comparison {
  std::string protocol;     ///< "fill", "timed" or "jobs".
  std::string description;  ///< It tells people of the trace and protocol.
  std::vector<uint64_t> seeds;
  std::vector<Candidate> candidates;  ///< There is at least one.

  /// Returns a run that has the names of the figures and curves.
  const Measurements& layout() const { return candidates.front().runs.front(); }

  /// Nobody leads by less than is shown, or by less than the seeds differ.
  std::optional<Lead> lead_in(size_t figure) const;
  /// Returns the lead in the first deciding figure that leaves only one configuration in front.
  std::optional<Lead> deciding_lead() const;
  /// Says which configuration is better, and by how much. It is empty if there is only one.
  std::string verdict() const;
  /// "0.35", or "0.35 (12%)" where the figure is not itself in per cent.
  std::string margin_of(const Lead& lead) const;
};

/// Spells a value as people are shown it.
std::string shown(double value, const Figure& figure);
/// Names the first few jobs that never start, with their reasons.
std::vector<std::string> stuck_lines(const Measurements& run);

std::string comparison_table(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
/// One page that needs no other file and no script.
std::string comparison_html(const Comparison& comparison);

}  // namespace scoria::host

// Writes the HTML view of a cluster.
#pragma once

#include "base/text_sink.hpp"
#include "server/report/card_summary.hpp"
#include "server/report/cluster_snapshot.hpp"
#include "server/report/outcome.hpp"
#include "server/report/usage_history.hpp"

namespace scoria::host {

/// All parts must be of one moment.
struct ViewSource {
  const ClusterSnapshot& snapshot;
  const CardSummary& cards;
  const UsageHistory& history;
  const Outcome* simulated = nullptr;  ///< It tells what a simulation did, and is null for a live cluster.
};

/// One HTML page that needs nothing else.
void write_view(const ViewSource& source, const TextSink& sink);

/// Writes the JSON that view/cluster.js reads: tables whose rows are arrays, which refer to other rows by
/// position.
void write_view_data(const ViewSource& source, const TextSink& sink);

}  // namespace scoria::host

// Writes the HTML view of a cluster.
#pragma once

#include "base/text_sink.hpp"
#include "server/report/cluster_snapshot.hpp"
#include "server/report/outcome.hpp"

namespace scoria::host {

/// One HTML page that needs nothing else. `simulated` adds what a simulation did; it is null for a live
/// cluster.
void write_view(const ClusterSnapshot& snapshot, const Outcome* simulated, const TextSink& sink);

/// Writes the JSON that view/view.js reads: tables whose rows are arrays, which refer to other rows by
/// position.
void write_view_data(const ClusterSnapshot& snapshot, const Outcome* simulated, const TextSink& sink);

}  // namespace scoria::host

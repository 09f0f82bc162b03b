#pragma once

#include "base/text_sink.hpp"
#include "server/report/cluster_snapshot.hpp"
#include "server/report/outcome.hpp"

namespace scoria::host {

/// The JSON that view/view.js reads: tables whose rows are arrays, and refer to other rows by position.
void write_view_data(const ClusterSnapshot& snapshot, const Outcome* simulated, const TextSink& sink);

}  // namespace scoria::host

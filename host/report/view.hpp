#pragma once

#include "report/census.hpp"
#include "report/outcome.hpp"
#include "report/text_sink.hpp"

namespace scoria::host {

/// One HTML page that needs nothing else. `simulated` adds what a simulation did; it is null for a live
/// cluster.
void write_view(const Census& census, const Outcome* simulated, const TextSink& sink);

}  // namespace scoria::host

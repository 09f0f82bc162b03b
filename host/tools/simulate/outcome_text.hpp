// Formats the outcome of a simulation as JSON or as tables.
#pragma once

#include "base/text_sink.hpp"
#include "server/report/outcome.hpp"

namespace scoria::host {

/// Writes JSON with one line for each pod, group and queue.
void write_json(const Outcome& outcome, const TextSink& sink);

/// Returns tables of who is where, who waits or was evicted and why, the groups and the queues.
std::string render_table(const Outcome& outcome);

}  // namespace scoria::host

#pragma once

#include "report/outcome.hpp"
#include "report/text_sink.hpp"

namespace scoria::host {

/// One line for each pod, group and queue.
void write_json(const Outcome& outcome, const TextSink& sink);

}  // namespace scoria::host

#pragma once

#include "base/text_sink.hpp"
#include "server/report/outcome.hpp"

namespace scoria::host {

/// One line for each pod, group and queue.
void write_json(const Outcome& outcome, const TextSink& sink);

}  // namespace scoria::host

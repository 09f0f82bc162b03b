#pragma once

#include "report/census.hpp"
#include "report/outcome.hpp"
#include "report/text_sink.hpp"

namespace scoria::host {

/// The JSON that view/view.js reads: tables whose rows are arrays, and refer to other rows by position.
void write_view_data(const Census& census, const Outcome* simulated, const TextSink& sink);

}  // namespace scoria::host

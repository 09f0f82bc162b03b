#pragma once

#include "report/outcome.hpp"

namespace scoria::host {

/// One line for each pod, group and queue.
std::string render_json(const Outcome& outcome);

}  // namespace scoria::host

#pragma once

#include "server/report/outcome.hpp"

namespace scoria::host {

/// For people: who is where, who waits or was evicted and why, the groups, the queues and a count.
std::string render_table(const Outcome& outcome);

}  // namespace scoria::host

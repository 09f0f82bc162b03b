#pragma once

#include "tools/scenario/expectations.hpp"

namespace scoria::host {

/// One line for each way in which the outcome differs from what is expected.
std::vector<std::string> find_unmet(const Expectations& expectations, const Outcome& outcome);

}  // namespace scoria::host

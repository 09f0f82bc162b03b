#pragma once

#include <functional>

#include "engine/context.hpp"

namespace scoria::host {

using PodTest = std::function<bool(Pod&)>;

/// Places a job's pending pods, the most needed first, until it is whole or cannot become so. `place` makes
/// one pod's trial placement and says whether it could. Pods for which `goes_first` holds are tried before
/// the others that are needed as much. The caller undoes a failure.
bool fill_gang(const Context& context, const Job& job, const PodTest& place, const PodTest& goes_first = {});

}  // namespace scoria::host

// What controllers would make of workloads.
#pragma once

#include "tools/simulate/input.hpp"

namespace scoria::host {

/// Follows each workload with the owner, PodGroup and pods that the input lacks. Every object of the result
/// has a kind. Throws InputError.
std::vector<InputObject> expand_workloads(std::vector<InputObject> objects, const ObjectReader& reader);

}  // namespace scoria::host

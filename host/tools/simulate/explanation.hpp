// Runs a simulation for `scoria explain`, and formats the sections that it prints.
#pragma once

#include "tools/simulate/simulation.hpp"

namespace scoria::host {

/// Runs a loaded simulation while following one pod or PodGroup, and tells what became of it and why. A pod
/// wins over a group of the same name. Throws InputError if there is neither.
std::string run_and_explain(Simulation& simulation, std::string_view namespace_name, std::string_view name);

}  // namespace scoria::host

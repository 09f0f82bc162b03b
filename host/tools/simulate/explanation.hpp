// Runs a simulation for `scoria explain`, and formats the sections that it prints.
#pragma once

#include "core/model/decision.hpp"
#include "tools/simulate/simulation.hpp"

namespace scoria::host {

std::string explain_group(const GroupOutcome& group);

/// The limits and usage of the queue and those above it, in the resources of `request`.
std::string explain_queues(const Cluster& cluster, const Queue& queue, Amounts request);

/// `others` is how many more pods of its job have the same fate for the same reason.
std::string explain_pod(const PodOutcome& pod, size_t others);

/// `when` completes "Nodes ...".
std::string explain_nodes(const Diagnosis& diagnosis, std::string_view when);

/// Runs a loaded simulation while following one pod or PodGroup, and tells what became of it and why. A pod
/// wins over a group of the same name. Throws InputError if there is neither.
std::string run_and_explain(Simulation& simulation, std::string_view namespace_name, std::string_view name);

}  // namespace scoria::host

// Formats the sections that `scoria explain` prints.
#pragma once

#include "core/model/diagnosis.hpp"
#include "server/report/outcome.hpp"

namespace scoria::host {

std::string explain_group(const GroupOutcome& group);

/// The limits and usage of the queue and those above it, in the resources of `request`.
std::string explain_queues(const Cluster& cluster, const Queue& queue, Amounts request);

/// `others` is how many more pods of its job have the same fate for the same reason.
std::string explain_pod(const PodOutcome& pod, size_t others);

/// `when` completes "Nodes ...".
std::string explain_nodes(const Diagnosis& diagnosis, std::string_view when);

}  // namespace scoria::host

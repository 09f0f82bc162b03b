// Tells which waiting jobs would fail alike.
#pragma once

#include "core/model/job.hpp"

namespace scoria::host {

/// Whether what failed for one pod of a job must fail for the other. Both must have their shapes.
bool alike(const Pod& a, const Pod& b);

/// Jobs with equal keys fail alike, once both have failed for this reason. It is empty for a job that is like
/// no other, such as one that holds room. Their time limits may differ, which matters if one was kept out.
std::string equivalence_key(const Job& job, const PendingReason& failure);

}  // namespace scoria::host

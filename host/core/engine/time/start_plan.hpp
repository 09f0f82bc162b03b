// Finds when and where a waiting job can start at the soonest, if no further pod gets in its way.
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/time/opening_stream.hpp"

namespace scoria::host {

/// Returns nothing if the job could not start even once all pods have ended, or only after a longer wait than
/// `longest`. It leaves the ledger as it is.
std::optional<Reservation> plan_start(const Framework& framework, const Job& job,
                                      PlanScope scope = PlanScope::Unreserved,
                                      std::optional<Wait> longest = std::nullopt);

/// Whether the nodes' sums promise the job a shorter wait than its reservation does.
bool may_start_sooner(EngineContext& context, const Job& job);

}  // namespace scoria::host

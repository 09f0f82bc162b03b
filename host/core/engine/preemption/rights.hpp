// Works out which rights a job has: to preempt, to reclaim, or only to wait for pods to end.
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/preemption/eviction_policy.hpp"

namespace scoria::host {

/// The rights of these pods of the job, which would be charged at least `claim`.
EvictionRights rights_of(EngineContext& context, const Job& job, std::span<Pod* const> pods, Amounts claim);
EvictionRights rights_of(const Framework& framework, const PodSet& pod_set);

EvictionRights without_reclaim(EvictionRights rights);

/// The job counts on every bound pod to end some day, or with `idle_nodes` on every pod of this scheduler.
EvictionRights right_to_wait(bool idle_nodes = false);

/// The events after which more pods may be covered.
WakeOn new_victims(const EvictionRights& rights);

}  // namespace scoria::host

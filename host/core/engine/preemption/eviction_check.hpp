// What protects a pod from every kind of eviction: its queue's minimum run time, and the victim guards. It
// also evicts pods for which no search is needed.
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/preemption/eviction_policy.hpp"

namespace scoria::host {

/// The pods are of one job. With Later, the waiting jobs are woken when it is worth asking again.
Permission ask_guards(EngineContext& context, const Job& claimant, std::span<Pod* const> pods,
                      bool whole_gang, EvictionKind kind);

/// The same, unless one of the pods is marked as not to be evicted.
Permission may_evict(EngineContext& context, const Job& claimant, std::span<Pod* const> pods,
                     EvictionKind kind);

/// Whether the rest of a bound pod's job can go on without it.
bool can_go_alone(const EngineContext& context, const Pod& pod);

/// Returns the bound pod, with all the others of its job unless it can go alone.
std::vector<Pod*> with_its_gang(const EngineContext& context, Pod& pod);

/// `grounds` follow the opening words of the kind.
void evict_pods(const Framework& framework, std::span<Pod* const> pods, EvictionKind kind,
                const std::string& grounds, Decision& decision);

}  // namespace scoria::host

// Makes room for a job by moving pods that have opted in. A plan stands only if each of them has a new place.
#pragma once

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

/// Whether pods may be moved for this job, as things stand in its queue.
bool may_move_for(const EngineContext& context, const Job& job);

/// Evicts the pods that move, and keeps the room at both ends. It changes nothing if it returns false.
bool move_for(const Framework& framework, const PodSet& pod_set, Decision& decision);

/// Places the job's pending pods in the room that is kept for them, as far as that is free.
void place_in_kept_room(const Framework& framework, const Job& job, Transaction& transaction);

}  // namespace scoria::host

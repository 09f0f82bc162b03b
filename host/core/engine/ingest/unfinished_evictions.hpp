// A leader marks all victims before it deletes any, so the next leader can tell what it left unfinished.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

/// What a leader has recorded on a pod that it was about to delete.
struct EvictionMark {
  EvictionKind kind;
  std::string_view grounds;  ///< It is the reason without the kind's opening words.
  Millis time;
};

std::optional<EvictionMark> eviction_mark_of(const Pod& pod);

/// The job's running pods that are marked, and if it is not whole without those, all that are as old.
std::vector<std::pair<Pod*, EvictionMark>> unfinished_victims(EngineContext& context, const Job& job);

}  // namespace scoria::host

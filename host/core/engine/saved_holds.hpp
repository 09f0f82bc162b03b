// Writes and reads what a new leader needs to finish the moves and loans of the last one.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

std::string holds_to_json(const EngineContext& context);
/// Adds to what the engine has. Returns false, and changes nothing, if the value is damaged.
bool restore_holds(EngineContext& context, Value json);

}  // namespace scoria::host

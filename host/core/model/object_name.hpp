// Names an object for decisions and events.
#pragma once

#include "core/model/change.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

/// A copy that outlasts the object's document.
inline ObjectName name_of(const Meta& meta) {
  return {std::string(meta.namespace_name), std::string(meta.name), meta.uid};
}

}  // namespace scoria::host

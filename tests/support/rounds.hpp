// Sets how many seeded cases a property test tries.
#pragma once

#include <cstdlib>

#include "scoria/text.hpp"

namespace scoria {

/// SCORIA_ROUNDS is a percentage of the usual number, so that a slow build can try fewer and a search more.
inline uint32_t rounds(uint32_t usual) {
  const char* wanted = std::getenv("SCORIA_ROUNDS");
  const uint32_t percent = parse_integer<uint32_t>(wanted != nullptr ? wanted : "100").value();
  return (usual * percent + 99) / 100;
}

}  // namespace scoria

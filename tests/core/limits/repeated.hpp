// Large objects, written briefly.
#pragma once

#include "core/engine/manifests.hpp"

namespace scoria::host {

/// So many items of a list or members of a mapping. Each # in the pattern becomes the item's number.
inline std::string repeated(int count, std::string_view pattern, int first = 0) {
  std::string items;
  for (int i = first; i < first + count; ++i) {
    for (const char letter : pattern) items += letter == '#' ? std::to_string(i) : std::string(1, letter);
    items += ", ";
  }
  return items;
}

}  // namespace scoria::host

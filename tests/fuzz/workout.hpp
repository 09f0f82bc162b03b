#pragma once

#include <cstdint>
#include <string_view>

namespace scoria::fuzz {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Takes one node and one pod through every hook of the backends. Each text is lines of "annotation=value".
/// Aborts if a backend faults, overfills a card, disagrees with itself or cannot read back what it wrote.
void work_out(std::string_view node_annotations, std::string_view pod_annotations);

}  // namespace scoria::fuzz

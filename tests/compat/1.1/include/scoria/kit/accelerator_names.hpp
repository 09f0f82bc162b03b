// Tells accelerators from other extended resources, such as network interfaces.
#pragma once

#include <algorithm>
#include <array>

#include "scoria/kit/card_resources.hpp"

namespace scoria {

/// A resource that no backend knows goes by its name, as `google.com/tpu` and `deviceclass/gpu.nvidia.com`
/// do.
inline bool is_accelerator(Host host, Resource resource) {
  if (host.on_card(resource) || cards_resource_of(host, resource)) return true;
  constexpr auto words =
      std::to_array<std::string_view>({"gpu", "tpu", "npu", "/mig", "gaudi", "neuron", "/Ascend"});
  const std::string_view name = host.name_of(resource);
  const size_t slash = name.find('/');
  return slash != std::string_view::npos && std::ranges::any_of(words, [&](std::string_view word) {
           return name.find(word, slash) != std::string_view::npos || name.starts_with(word);
         });
}

}  // namespace scoria

// A hash map from names, which can be searched without making a string.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace scoria::host {

struct NameHash {
  using is_transparent = void;
  size_t operator()(std::string_view name) const { return std::hash<std::string_view>()(name); }
};

/// Looks up by string_view without a copy. Values stay in place. Never let its order reach a decision.
template <typename T>
using NameMap = std::unordered_map<std::string, T, NameHash, std::equal_to<>>;

/// The value under this name, or null.
template <typename Map>
auto* find_in(Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

template <typename Map>
void erase_from(Map& map, std::string_view name) {
  if (const auto found = map.find(name); found != map.end()) map.erase(found);
}

}  // namespace scoria::host

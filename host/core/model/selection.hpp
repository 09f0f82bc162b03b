// Which objects of a kind a plugin asks for. See scoria_selection.
#pragma once

#include <map>

#include "scoria/value.hpp"

namespace scoria::host {

struct Selection {
  std::string namespace_name;                 ///< An empty name selects all namespaces.
  std::map<std::string, std::string> labels;  ///< An object must have every one.
  std::vector<std::string> fields;            ///< What a snapshot keeps, as paths with slashes.
  std::vector<std::string> api_versions;  ///< Newest first. If there are none, only the kind's own is read.

  bool operator==(const Selection&) const = default;

  bool is_limited() const { return !namespace_name.empty() || !labels.empty(); }

  bool matches(std::string_view object_namespace, Value object) const {
    const Value own = object["metadata"]["labels"];
    return (namespace_name.empty() || namespace_name == object_namespace) &&
           std::ranges::all_of(labels, [own](const auto& label) {
             return own[label.first] && own[label.first].text() == label.second;
           });
  }

  /// Spells the labels as the API server takes them.
  std::string label_selector() const {
    std::string selector;
    for (const auto& [key, value] : labels) selector += concat(selector.empty() ? "" : ",", key, '=', value);
    return selector;
  }

  /// Makes it the narrowest selection that also covers `other`, so that one watch serves both.
  void widen(const Selection& other) {
    if (namespace_name != other.namespace_name) namespace_name.clear();
    std::erase_if(api_versions, [&other](const std::string& version) {
      return std::ranges::count(other.api_versions, version) == 0;
    });
    std::erase_if(labels, [&other](const auto& label) {
      const auto same = other.labels.find(label.first);
      return same == other.labels.end() || same->second != label.second;
    });
  }
};

}  // namespace scoria::host

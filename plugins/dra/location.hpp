// The nodes from which devices can be used.
#pragma once

#include <map>

#include "scoria/kit/selector.hpp"

namespace scoria::dra {

class Reach {
 public:
  /// Takes a NodeSelector, without which it is every node. One that cannot be read selects none.
  explicit Reach(Value selector = {});
  bool has(const Node& node) const;

 private:
  bool everywhere_;
  std::vector<NodeSelectorTerm> terms_;
};

/// The `nodeName`, `nodeSelector` or `allNodes` of a slice or a device.
struct Location {
  explicit Location(Value holder);
  bool has(const Node& node) const;

  std::string node_name;  ///< It is empty unless the devices are local.
  Reach reach;
  std::map<std::string, std::vector<std::string>> requirements;  ///< These are its node selector's, as JSON.
  bool stated;                                                   ///< It has one of the three fields.
};

}  // namespace scoria::dra

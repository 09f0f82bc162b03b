// For a node plugin that reports its cards in an object other than the Node, such as a ConfigMap or a custom
// resource. The backend observes those objects, keeps what they say here, and reads it in Chip::reported().
#pragma once

#include <map>

#include "scoria/host.hpp"

namespace scoria::device {

/// The latest report of each node. The host discovers a node again whenever its report changes, so objects
/// and nodes may arrive in any order.
template <std::equality_comparable Report>
class NodeReports {
 public:
  explicit NodeReports(Host host) : host_(host) {}

  void set(std::string_view node, Report report) {
    if (const Report* known = find(node); known != nullptr && *known == report) return;
    by_node_.insert_or_assign(std::string(node), std::move(report));
    host_.rediscover(node);
  }

  void erase(std::string_view node) {
    if (by_node_.erase(std::string(node)) != 0) host_.rediscover(node);
  }

  /// Null if the node has none.
  const Report* find(std::string_view node) const {
    const auto found = by_node_.find(node);
    return found != by_node_.end() ? &found->second : nullptr;
  }

  bool empty() const { return by_node_.empty(); }

 private:
  Host host_;
  std::map<std::string, Report, std::less<>> by_node_;
};

}  // namespace scoria::device

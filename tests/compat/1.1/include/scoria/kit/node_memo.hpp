#pragma once

#include "scoria/host.hpp"

namespace scoria {

/// Something worked out from each node's object, and again only after that has changed. While no node
/// changes, a pass over all of them reads one array.
template <typename Fact>
class NodeMemo {
 public:
  explicit NodeMemo(const Cluster& cluster) : cluster_(cluster) {}

  /// `work_out` takes a node. Where there is none, the fact is Fact().
  template <typename Function>
  const Fact& get(uint32_t index, const Function& work_out) {
    if (index >= entries_.size()) entries_.resize(cluster_.node_count);
    Entry& entry = entries_[index];
    if (entry.checked != cluster_.node_revision) {
      const Node* node = cluster_.nodes[index];
      if (node == nullptr || node->revision > entry.checked)
        entry.fact = node != nullptr ? work_out(*node) : Fact();
      entry.checked = cluster_.node_revision;
    }
    return entry.fact;
  }

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    uint64_t checked = 0;
    Fact fact{};
  };

  const Cluster& cluster_;
  std::vector<Entry> entries_;
};

}  // namespace scoria

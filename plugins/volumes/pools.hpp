// Finds the storage that a node can use without looking at all of it.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "reach.hpp"

namespace scoria {

template <typename Item>
bool smaller(const Item* a, const Item* b) {
  return std::tie(a->size, a->name) < std::tie(b->size, b->name);
}

/// Items with a `name`, a `size` and a `reach`. Those of equal reach form a pool. Each node remembers its
/// pools until its object changes or a pool is added, and finds them again through its labels.
template <typename Item>
class Pools {
 public:
  struct Pool {
    Reach reach;
    std::vector<const Item*> items;  ///< The smallest first.
  };

  bool empty() const { return pools_.size() == empty_pools_; }

  /// The item must stay in place until it is removed.
  void add(const Item& item) {
    auto found = pools_.find(item.reach.signature());
    if (found == pools_.end()) {
      found = pools_.emplace(item.reach.signature(), Pool{item.reach}).first;
      file(found->second);
    } else if (found->second.items.empty()) {
      --empty_pools_;
    }
    std::vector<const Item*>& items = found->second.items;
    items.insert(std::ranges::lower_bound(items, &item, smaller<Item>), &item);
  }

  void remove(const Item& item) {
    std::vector<const Item*>& items = pools_.at(item.reach.signature()).items;
    items.erase(std::ranges::lower_bound(items, &item, smaller<Item>));
    if (items.empty() && 2 * ++empty_pools_ > pools_.size()) drop_empty_pools();
  }

  std::span<const Pool* const> on(const Node& node) const {
    if (node.index >= by_node_.size()) by_node_.resize(size_t{node.index} + 1);
    Known& known = by_node_[node.index];
    if (known.node_revision != node.revision || known.generation != generation_)
      known = {node.revision, generation_, search(node)};
    return known.pools;
  }

 private:
  using List = std::vector<const Pool*>;

  struct Known {
    uint64_t node_revision = 0;
    uint64_t generation = 0;
    List pools;
  };

  /// Files each term under its rarest label.
  void file(const Pool& pool) {
    ++generation_;
    const auto crowd = [this](const Requirement& hint) {
      size_t count = 0;
      for (const std::string& value : hint.values()) count += by_label_[hint.key()][value].size();
      return count;
    };
    for (const Reach::Hints& hints : pool.reach.hints()) {
      const auto rarest = std::ranges::min_element(hints, {}, crowd);
      if (rarest == hints.end()) {
        unfiled_.push_back(&pool);
        continue;
      }
      for (const std::string& value : rarest->values()) by_label_[rarest->key()][value].push_back(&pool);
    }
  }

  void drop_empty_pools() {
    std::erase_if(pools_, [](const auto& entry) { return entry.second.items.empty(); });
    empty_pools_ = 0;
    by_label_.clear();
    unfiled_.clear();
    ++generation_;
    for (const auto& [signature, pool] : pools_) file(pool);
  }

  List search(const Node& node) const {
    List found = unfiled_;
    for (const auto& [key, by_value] : by_label_) {
      const auto filed = by_value.find(std::string(Value(node.labels)[key].text()));
      if (filed != by_value.end()) found.insert(found.end(), filed->second.begin(), filed->second.end());
    }
    std::erase_if(found, [&](const Pool* pool) { return !pool->reach.covers(node); });
    return found;
  }

  std::unordered_map<std::string, Pool> pools_;
  size_t empty_pools_ = 0;
  std::map<std::string, std::unordered_map<std::string, List>> by_label_;
  List unfiled_;
  uint64_t generation_ = 1;
  mutable std::vector<Known> by_node_;
};

}  // namespace scoria

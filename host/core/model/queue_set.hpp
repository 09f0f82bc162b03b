// A set of queues of the tree that costs next to nothing to add to.
#pragma once

#include "core/model/queue.hpp"

namespace scoria::host {

/// Empty it with take() whenever the tree is linked again, since that gives the queues other indexes.
class QueueSet {
 public:
  void insert(Queue& queue) {
    const uint32_t index = queue.view.index;
    if (index >= has_.size()) has_.resize(index + 1);
    if (std::exchange(has_[index], 1) != 0) return;
    queues_.push_back(&queue);
    indexes_.push_back(index);
  }

  bool empty() const { return queues_.empty(); }

  /// Empties the set. The result lasts until the next call.
  const std::vector<Queue*>& take() {
    for (const uint32_t index : indexes_) has_[index] = 0;
    indexes_.clear();
    taken_.clear();
    taken_.swap(queues_);
    return taken_;
  }

 private:
  std::vector<uint8_t> has_;
  std::vector<Queue*> queues_;
  std::vector<uint32_t> indexes_;
  std::vector<Queue*> taken_;
};

}  // namespace scoria::host

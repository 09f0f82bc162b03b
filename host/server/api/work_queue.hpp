// A queue of keys, first in, first out, that holds each key at most once.
#pragma once

#include <deque>
#include <string>
#include <unordered_set>

namespace scoria::host {

class WorkQueue {
 public:
  bool empty() const { return order_.empty(); }

  void push(std::string_view key) {
    if (const auto [entry, added] = keys_.emplace(key); added) order_.push_back(&*entry);
  }

  std::string pop() {
    auto entry = keys_.extract(*order_.front());
    order_.pop_front();
    return std::move(entry.value());
  }

 private:
  std::unordered_set<std::string> keys_;
  std::deque<const std::string*> order_;
};

}  // namespace scoria::host

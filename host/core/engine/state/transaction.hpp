// Tentative changes to what pods hold, with an undo log. Whatever is not kept is undone when it ends.
#pragma once

#include "core/model/ledger.hpp"

namespace scoria::host {

class Transaction {
 public:
  using Mark = size_t;

  struct Entry {
    Pod* pod;
    Allocation before;
  };

  explicit Transaction(Ledger& ledger) : ledger_(ledger) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { undo_to(0); }

  void set(Pod& pod, Allocation allocation) {
    log_.push_back({&pod, std::move(allocation)});
    ledger_.exchange(pod, log_.back().before);
  }

  /// Takes the pod off its node. Returns where in the log its allocation is, for put_back().
  Mark remove_tentatively(Pod& pod) {
    set(pod, {.state = PodState::TentativelyRemoved, .charge = pod.allocation.charge});
    return mark() - 1;
  }
  void put_back(Mark removed) { set(*log_[removed].pod, log_[removed].before); }

  /// Makes a placed pod pending again.
  void unplace(Pod& pod) { set(pod, {.state = PodState::Pending, .charge = pod.allocation.charge}); }

  Mark mark() const { return log_.size(); }
  const std::vector<Entry>& log() const { return log_; }

  void undo_to(Mark mark) {
    for (; log_.size() > mark; log_.pop_back()) ledger_.exchange(*log_.back().pod, log_.back().before);
  }

  /// Only the Committer calls this.
  std::vector<Entry> keep() { return std::exchange(log_, {}); }

 private:
  Ledger& ledger_;
  std::vector<Entry> log_;
};

}  // namespace scoria::host

// Room and quota that are promised to a waiting job. None of it is in the ledger, so it is never allocated.
#pragma once

#include <memory>

#include "core/model/node.hpp"
#include "core/model/run_time.hpp"

namespace scoria::host {

class OpeningIndex;

/// How long a job must wait for other pods. Less is better.
struct Wait {
  bool is_known() const { return until < unknown_end; }
  void add(const Wait& other) {
    until = std::max(until, other.until);
    accelerators += other.accelerators;
  }
  auto operator<=>(const Wait&) const = default;

  Millis until = 0;       ///< The last of them has gone by then. It is 0 if there are none.
  Quantity accelerators;  ///< What those of them hold whose end is unknown, and one for each such pod.
};

struct Reservation {
  struct Place {
    Pod* pod;
    NodeIndex node;
  };

  Wait wait;                  ///< Borrowers do not count, since they can be evicted.
  bool promised = false;      ///< Hard limits, and no estimates, say when the wait ends.
  bool awaits_quota = false;  ///< Its queue's or its namespace's limit has no room for it yet.
  Resources charge;
  /// The accelerators that it takes of each node, in thousandths. It has no node while it lacks only quota.
  std::vector<std::pair<NodeIndex, Quantity>> nodes;

  /// It must be planned again before the next turn. The members below mean nothing meanwhile.
  bool stale = false;
  std::vector<Place> places;
  std::vector<Pod*> awaited;  ///< These pods must leave first, the latest first.
  std::shared_ptr<OpeningIndex> index;
  int32_t copies = 0;  ///< So many of the index's pods must fit.
  Millis improves_after =
      0;  ///< A better plan that the sums promised has failed, so none is sought until then.
};

}  // namespace scoria::host

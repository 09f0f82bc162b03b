// Adds to a waiting job's reason its place in line, and when it will start.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

/// It adds nothing while no job of the queue has a reservation.
void tell_place_in_line(EngineContext& context, Job& job);

/// Keeps the places of the first jobs in each line up to date.
class PlacesInLine {
 public:
  explicit PlacesInLine(EngineContext& context) : context_(context) {}

  /// Call it when the engine comes to rest, since a job leaves its line for each turn.
  void update();

 private:
  EngineContext& context_;
  NameMap<std::vector<std::string>> told_;  ///< By queue, the keys of the jobs that were given a number.
};

}  // namespace scoria::host

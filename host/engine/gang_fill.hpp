#pragma once

#include "engine/context.hpp"

namespace scoria::host {

/// Places a job's pending pods, the most needed first, until it is whole or cannot become so. `place` makes
/// one pod's trial placement and says whether it could. Pods for which `goes_first` holds are tried before
/// the others. The caller undoes a failure.
template <typename Place, typename GoesFirst>
bool fill_gang(const Context& context, const Job& job, const Place& place, const GoesFirst& goes_first) {
  const auto pass = [&](Need least, bool only_first) {
    int32_t within_reach = job.view.started + job.view.waiting;
    for (Pod* pod : job.pending) {
      if (pod->state() != PodState::Pending || (only_first && !goes_first(*pod))) continue;
      if (context.need(*pod) < least) continue;
      if (!place(*pod)) {
        if (--within_reach < job.min_member) return std::optional(false);
      } else if (context.whole(job)) {
        return std::optional(true);
      }
    }
    return std::optional<bool>();
  };
  const bool has_roles =
      std::ranges::any_of(job.roles, [](const scoria_role& role) { return role.minimum > 0; });
  for (const Need least : {Need::ForRole, Need::ForJob}) {
    if (least == Need::ForRole && !has_roles) continue;
    for (const bool only_first : {true, false}) {
      if (const std::optional<bool> outcome = pass(least, only_first)) return *outcome;
    }
  }
  return false;
}

template <typename Place>
bool fill_gang(const Context& context, const Job& job, const Place& place) {
  return fill_gang(context, job, place, [](const Pod& /*pod*/) { return false; });
}

}  // namespace scoria::host

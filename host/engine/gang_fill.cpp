#include "engine/gang_fill.hpp"

namespace scoria::host {
namespace {

enum class Filled : uint8_t { NotYet, Whole, Never };

/// One pass over the pods that the job needs at least this much, and for which `only` holds if there is one.
Filled fill_with(const Context& context, const Job& job, const PodTest& place, Need least,
                 const PodTest& only) {
  int32_t within_reach = job.view.started + job.view.waiting;
  for (Pod* pod : job.pending) {
    if (pod->state() != PodState::Pending || (only && !only(*pod)) || context.need(*pod) < least) continue;
    if (!place(*pod)) {
      if (--within_reach < job.min_member) return Filled::Never;
    } else if (context.whole(job)) {
      return Filled::Whole;
    }
  }
  return Filled::NotYet;
}

}  // namespace

bool fill_gang(const Context& context, const Job& job, const PodTest& place, const PodTest& goes_first) {
  Filled filled = Filled::NotYet;
  for (const Need least : {Need::ForRole, Need::ForJob}) {
    if (filled == Filled::NotYet && goes_first) filled = fill_with(context, job, place, least, goes_first);
    if (filled == Filled::NotYet) filled = fill_with(context, job, place, least, {});
  }
  return filled == Filled::Whole;
}

}  // namespace scoria::host

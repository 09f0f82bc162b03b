#include "core/engine/ingest/unfinished_evictions.hpp"

#include "core/engine/state/transaction.hpp"

namespace scoria::host {

std::optional<EvictionMark> eviction_mark_of(const Pod& pod) {
  // A finished pod keeps its conditions for good.
  if (!takes_room(pod.state())) return std::nullopt;
  for (const Value condition : Value(pod.view.object)["status"]["conditions"]) {
    if (condition["type"].text() != "DisruptionTarget" || condition["status"].text() != "True" ||
        condition["reason"].text() != "PreemptionByScheduler")
      continue;
    const std::string_view message = condition["message"].text();
    const std::optional<Millis> time = parse_time(condition["lastTransitionTime"].text());
    for (size_t kind = 0; kind < eviction_names.size() && time; ++kind) {
      const std::string_view opening = eviction_names[kind].opening;
      if (message.starts_with(opening))
        return EvictionMark{static_cast<EvictionKind>(kind), message.substr(opening.size()), *time};
    }
  }
  return std::nullopt;
}

std::vector<std::pair<Pod*, EvictionMark>> unfinished_victims(EngineContext& context, const Job& job) {
  std::vector<std::pair<Pod*, EvictionMark>> victims;
  std::optional<EvictionMark> latest;
  Transaction transaction(context.ledger);
  for (Pod* pod : job.pods) {
    const std::optional<EvictionMark> mark = eviction_mark_of(*pod);
    if (!mark) continue;
    if (!latest || mark->time > latest->time) latest = mark;
    if (pod->state() != PodState::Bound) continue;
    victims.emplace_back(pod, *mark);
    transaction.remove_tentatively(*pod);
  }
  if (!latest || context.gangs.whole(job)) return victims;
  for (Pod* pod : job.bound) {
    // A younger pod stands in for a victim that has gone.
    if (pod->state() == PodState::Bound && pod->view.scheduled <= latest->time)
      victims.emplace_back(pod, *latest);
  }
  return victims;
}

}  // namespace scoria::host

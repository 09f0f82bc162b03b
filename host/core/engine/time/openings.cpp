#include "core/engine/time/openings.hpp"

namespace scoria::host {
namespace {

/// A borrower is not evicted to gain less time than this.
constexpr Millis worth_an_eviction = 60'000;

}  // namespace

std::optional<PodEnd> end_of(const EngineContext& context, const Pod& pod) {
  const Millis now = context.now();
  if (pod.state() == PodState::Terminating) {
    const bool is_stuck = !pod.allocation.leaves_soon && pod.leaves_by <= now;
    return is_stuck ? std::nullopt : std::optional(PodEnd{pod.leaves_by, true});
  }
  if (pod.job == nullptr || pod.object.owner_is_daemon_set) return std::nullopt;
  const Millis start = is_really_placed(pod) ? pod.start_time() : now;
  const Millis latest = pod.gone_by(start);
  if (const Millis expected = pod.run_time.expected_end(start); expected > now && expected < latest)
    return PodEnd{expected};
  if (latest < unknown_end && latest + context.settings.hold_timeout > now) return PodEnd{latest, true};
  // A service's pods are the last to be counted on.
  return PodEnd{pod.object.owner_is_service ? unknown_end + 1 : unknown_end};
}

bool borrows_from(const Pod& pod, const Job& holder) {
  return is_really_placed(pod) && std::ranges::binary_search(holder.borrowers, pod.object.meta.uid);
}

Wait wait_for(const EngineContext& context, const Pod& pod, const Job* holder) {
  if (holder != nullptr && borrows_from(pod, *holder)) return {};
  const Millis end = end_of(context, pod)->time;
  if (end < unknown_end) return {end};
  return {end, context.cluster.resources.accelerators_in(pod.allocation.charge) + Quantity(1)};
}

struct OpeningIndex::Leaver {
  void add_to(Opening& opening, Room& room) const {
    opening.free_at = std::max(opening.free_at, free_at);
    opening.wait.add(wait);
    opening.borrowed += borrowed;
    opening.age = std::max(opening.age, age);
    opening.pods.push_back(pod);
    room.add(freed);
  }

  /// Whether it frees something of which the room lacks enough for so many pods.
  bool helps(const Room& room, int32_t copies) const {
    for (size_t i = 0; i < freed.size(); ++i) {
      if (freed[i] > 0 && room.need[i] > 0 && room.free[i] / room.need[i] < copies) return true;
    }
    return false;
  }

  Millis free_at;
  Wait wait;
  Quantity borrowed;
  Millis age;
  Pod* pod;
  Sums freed{};
};

std::vector<OpeningIndex::Leaver> OpeningIndex::leavers_on(const Node& node, const Job* holder) const {
  std::vector<Leaver> leavers;
  for (Pod* pod : node.pods) {
    if ((pod->job == holder && pod->state() != PodState::Terminating) || !end_of(context_, *pod)) continue;
    const Wait wait = wait_for(context_, *pod, holder);
    const Millis start = is_really_placed(*pod) ? pod->view.scheduled : context_.now();
    Leaver& leaver = leavers.emplace_back(Leaver{wait.until, wait, {}, -start, pod});
    footprint_.add_freed(*pod, leaver.freed);
    if (holder == nullptr || !borrows_from(*pod, *holder)) continue;
    leaver.free_at =
        context_.now() + context_.settings.grace_for_victim(pod->object.grace_period) + worth_an_eviction;
    const bool is_gang = pod->job->min_member > 1;
    const Quantity stopped = context_.cluster.resources.accelerators_in(is_gang ? pod->job->allocated.sums()
                                                                                : pod->allocation.charge);
    leaver.borrowed = (stopped + Quantity(1)) * (1 + std::max<Millis>(context_.now() - start, 0) / 60'000);
  }
  std::ranges::sort(leavers, {}, [](const Leaver& each) {
    return std::tuple(each.free_at, each.wait.accelerators, each.borrowed, each.age, each.pod->arrival);
  });
  return leavers;
}

/// Returns 0 if the node would take such a pod now, and nothing if no departure could change that.
std::optional<Reason> OpeningIndex::verdict_on(const Node& node) const {
  if (footprint_.shapes().empty()) return node.usable() ? std::optional<Reason>(0) : std::nullopt;
  std::optional<Reason> verdict;
  for (const std::shared_ptr<Shape>& shape : footprint_.shapes()) {
    if (!shape->status.ok() || verdict == 0) continue;
    const Reason reason = evaluator_.local_verdict(*shape, node.index);
    if (reason == 0 || evaluator_.eviction_helps(reason)) verdict = reason;
  }
  return verdict;
}

std::vector<Opening> OpeningIndex::openings_on(const Node& node, const Job* holder, int32_t copies) const {
  const std::optional<Reason> verdict = verdict_on(node);
  if (!verdict) return {};
  Room room = footprint_.room_on(node);
  int32_t counted = room.copies();
  std::vector<Opening> openings;
  if (counted > 0 && verdict == 0) openings.push_back({.node = node.index, .copies = counted});
  if (counted >= copies && verdict == 0) return openings;
  std::vector<Leaver> leavers = leavers_on(node, holder);
  Opening next{.node = node.index};
  if (counted > 0 && verdict != 0) {
    // Something other than the sums is in the way, such as a port, or the way in which the cards are shared.
    for (const Leaver& leaver : leavers) leaver.add_to(next, room);
    next.copies = room.copies();
    return leavers.empty() ? openings : std::vector{next};
  }
  while (counted < copies) {
    const auto leaver =
        std::ranges::find_if(leavers, [&](const Leaver& each) { return each.helps(room, counted + 1); });
    if (leaver == leavers.end()) break;
    leaver->add_to(next, room);
    leavers.erase(leaver);
    if (room.copies() == counted) continue;
    next.copies = room.copies() - std::exchange(counted, room.copies());
    const Opening& opening = openings.emplace_back(std::move(next));
    next = {.free_at = opening.free_at, .wait = {opening.wait.until}, .node = node.index};
  }
  return openings;
}

const std::set<Opening>& OpeningIndex::entries() {
  NodeTable& nodes = context_.cluster.nodes;
  std::vector<NodeIndex> changed;
  if (!nodes.log().read(position_, changed)) {
    changed.resize(nodes.slots());
    std::iota(changed.begin(), changed.end(), 0);
  }
  for (const NodeIndex index : changed) {
    if (const auto old = by_node_.extract(index)) entries_.erase(old.mapped());
    std::vector<Opening> openings;
    if (const Node* node = nodes.at(index)) openings = openings_on(*node, nullptr, 1);
    if (openings.empty()) continue;
    openings.front().pods = {};
    by_node_.emplace(index, entries_.insert(std::move(openings.front())).first);
  }
  return entries_;
}

}  // namespace scoria::host

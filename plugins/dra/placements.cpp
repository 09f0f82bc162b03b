#include "placements.hpp"

namespace scoria::dra {

void Placements::observe(const scoria_placement_args& placement) {
  if (placement.event == SCORIA_POD_EVICTED || !Claimant::has_claims(*placement.pod)) return;
  const bool placed = placement.event == SCORIA_POD_PLACED;
  const bool bound = !Value(placement.pod->spec)["nodeName"].text().empty();
  // An eviction frees nothing: the devices are the claim's until its allocation is cleared.
  if (bound && placement.trial != 0) return;

  const Claimant pod(*placement.pod);
  std::optional<Trial> undone;
  if (placement.trial != 0) {
    undone = note_trial(pod, placement.node->index, placed);
  } else {
    forget_trials();
  }
  if (placed) {
    place(pod, bound, placement.node->index);
  } else {
    unplace(pod.uid);
  }
  if (undone) {
    for (const auto& before : undone->plans_before)
      world_.book.edit(before.first, [&](ClaimState& state) { state.plan = before.second; });
  } else if (placed && !bound) {
    // Only a held pod can find its devices gone, and it is filtered again before it is bound.
    Needs(world_, pod).plan_on(*placement.node);
  }
}

std::optional<Placements::Trial> Placements::note_trial(const Claimant& pod, uint32_t node, bool placed) {
  if (!trials_.empty() && trials_.back().uid == pod.uid && trials_.back().node == node &&
      trials_.back().placed != placed) {
    Trial undone = std::move(trials_.back());
    trials_.pop_back();
    return undone;
  }
  Trial& trial = trials_.emplace_back(Trial{pod.uid, node, placed, {}});
  for (const std::string& key : pod.keys()) trial.plans_before.emplace_back(key, world_.book[key].plan);
  return std::nullopt;
}

void Placements::place(const Claimant& pod, bool bound, uint32_t node) {
  const std::vector<std::string>& keys = keys_by_pod_[pod.uid] = pod.keys();
  for (const std::string& key : keys)
    world_.book.edit(key, [&](ClaimState& state) { state.users[pod.uid] = {pod.queue, bound, node}; });
}

void Placements::unplace(const std::string& uid) {
  for (const std::string& key : keys_by_pod_[uid])
    world_.book.edit(key, [&](ClaimState& state) { state.users.erase(uid); });
  keys_by_pod_.erase(uid);
}

}  // namespace scoria::dra

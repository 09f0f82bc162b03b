#include "placements.hpp"

namespace scoria::dra {

void Placements::observe(const scoria_placement_args& placement) {
  if (placement.event == SCORIA_POD_EVICTED) return;
  const bool placed = placement.event == SCORIA_POD_PLACED;
  const Node& node = *placement.node;
  if (placement.committed != 0) return set_away(*placement.pod, node.index, !placed);
  if (placed ? !Claimant::has_claims(world_, *placement.pod) : keys_by_pod_.empty()) return;

  const std::string uid(text(placement.pod->uid));
  const auto known = keys_by_pod_.extract(uid);
  if (!placed && known.empty()) return;
  const std::optional<Claimant> pod =
      placed ? std::optional(Claimant(world_, *placement.pod).on(&node)) : std::nullopt;
  const std::vector<std::string>& keys = pod ? keys_by_pod_[uid] = pod->keys() : known.mapped();
  std::optional<Trial> undone;
  if (placement.trial != 0) {
    undone = note_trial(uid, keys, node.index, placed);
  } else {
    forget_trials();
    review_supply(keys, node);
  }
  if (pod) {
    place(*pod, keys, node.index);
  } else {
    unplace(uid, keys);
  }
  if (undone) {
    for (const auto& before : undone->plans_before)
      world_.book.edit(before.first, [&](ClaimState& state) { state.plan = before.second; });
  } else if (pod && !pod->bound) {
    plan(*pod, node);
  }
}

/// A nominated pod plans on the devices of the pods that it waits for. If those do not do either, it goes
/// without, and is filtered again before it is bound.
void Placements::plan(const Claimant& pod, const Node& node) {
  if (!Needs(world_, pod).plan_on(node)) return;
  const auto set_leaving_away = [&](bool away) {
    for (const Pod* other : pods_on(node)) {
      if (other->terminating != 0) set_away(*other, node.index, away);
    }
  };
  set_leaving_away(true);
  Needs(world_, pod).plan_on(node);
  set_leaving_away(false);
}

void Placements::set_away(const Pod& pod, uint32_t node, bool away) {
  if (keys_by_pod_.empty()) return;
  const auto known = keys_by_pod_.find(std::string(text(pod.uid)));
  if (known == keys_by_pod_.end()) return;
  for (const std::string& key : known->second) {
    world_.book.edit(key, [&](ClaimState& state) {
      // A trial may ask whether the pod would fit on another node, which does not bring it back.
      ClaimState::User& user = state.users.at(known->first);
      if (user.node == node) user.away = away;
      user.name = text(pod.name);
    });
  }
}

std::optional<Placements::Trial> Placements::note_trial(const std::string& uid,
                                                        std::span<const std::string> keys, uint32_t node,
                                                        bool placed) {
  if (!trials_.empty() && trials_.back().uid == uid && trials_.back().node == node &&
      trials_.back().placed != placed) {
    Trial undone = std::move(trials_.back());
    trials_.pop_back();
    return undone;
  }
  Trial& trial = trials_.emplace_back(Trial{uid, node, placed, {}});
  for (const std::string& key : keys) trial.plans_before.emplace_back(key, world_.book[key].plan);
  return std::nullopt;
}

void Placements::place(const Claimant& pod, std::span<const std::string> keys, uint32_t node) {
  for (const std::string& key : keys) {
    world_.book.edit(key, [&](ClaimState& state) {
      if (state.claim && state.claim->owner_uid == pod.uid) state.owner_left_at.reset();
      const bool charged = !state.is_charged_to_other_than(pod.uid);
      state.users[pod.uid] = {.queue = pod.queue, .bound = pod.bound, .node = node, .charged = charged};
    });
  }
}

void Placements::unplace(const std::string& uid, std::span<const std::string> keys) {
  for (const std::string& key : keys) {
    world_.book.edit(key, [&](ClaimState& state) {
      const bool bound = state.users.extract(uid).mapped().bound;
      if (!state.claim) return;
      if (bound && state.claim->owner_uid == uid) {
        state.owner_left_at = world_.now();
        abandoned_.emplace_back(world_.now(), key);
      }
      if (state.is_charged_to_other_than(uid)) return;
      // The charge passes to a pod that stays. One that is only on trial would be woken by it for ever.
      const auto heir = std::ranges::find_if(state.users, [&](const auto& entry) {
        return entry.second.bound || state.claim->reserved_for(entry.first);
      });
      if (heir != state.users.end()) sign_again(world_.host, heir->first);
    });
  }
}

void Placements::end_patience() {
  constexpr int64_t patience = 30'000;
  for (; !abandoned_.empty() && abandoned_.front().first + patience <= world_.now(); abandoned_.pop_front()) {
    if (world_.book[abandoned_.front().second].owner_left_at != abandoned_.front().first) continue;
    forget_trials();
    world_.book.edit(abandoned_.front().second, [](ClaimState& state) { state.owner_left_at.reset(); });
  }
}

void Placements::review_supply(std::span<const std::string> keys, const Node& node) const {
  ClassCounts unlisted;
  for (const std::string& key : keys) {
    const Allocation* allocation = world_.book[key].allocation();
    if (allocation != nullptr) add_unlisted(world_, *allocation, unlisted);
  }
  if (!unlisted.empty()) world_.host.provide_again(text(node.name));
}

}  // namespace scoria::dra

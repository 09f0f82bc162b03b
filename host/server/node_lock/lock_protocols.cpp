#include "server/node_lock/lock_protocols.hpp"

namespace scoria::host {
namespace {

bool uses_lock(const Chip& chip) {
  return chip.protocol == BindProtocol::TimeLock || chip.protocol == BindProtocol::OwnerLock;
}

template <typename Lock>
Lock& find_or_add(std::vector<Lock>& locks, const std::string& annotation) {
  const auto found = std::ranges::find(locks, annotation, &Lock::annotation);
  return found != locks.end() ? *found : locks.emplace_back(Lock{.annotation = annotation});
}

}  // namespace

LockProtocols::LockProtocols(const Cluster& cluster, Hooks& hooks) : cluster_(cluster), hooks_(hooks) {
  for (const Chip& chip : cluster.chips) {
    if (!uses_lock(chip)) continue;
    Duration& expiry = find_or_add(locks_, chip.lock_annotation).expiry;
    expiry = std::max(expiry, Duration(chip.lock_expiry));
  }
}

bool LockProtocols::has_lock(const Node& node) const {
  const Value annotations = annotations_of(node);
  return std::ranges::any_of(locks_, [annotations](const LockKind& lock) {
    return static_cast<bool>(annotations[lock.annotation]);
  });
}

bool LockProtocols::takes_turns(const Bind& bind) const {
  return std::ranges::any_of(
      bind.chips, [this](ChipIndex chip) { return cluster_.chips[chip].protocol != BindProtocol::Freely; });
}

std::vector<LockNeed> LockProtocols::locks_for(const Bind& bind) const {
  std::vector<LockNeed> needs;
  const Node* node = cluster_.nodes.find(bind.node);
  for (const ChipIndex index : bind.chips) {
    const Chip& chip = cluster_.chips[index];
    const Inventory* inventory = node != nullptr ? node->inventory(index) : nullptr;
    if (!uses_lock(chip) || (inventory != nullptr && inventory->has_no_lock())) continue;
    find_or_add(needs, chip.lock_annotation).names_pod |= chip.protocol == BindProtocol::OwnerLock;
  }
  return needs;
}

std::vector<std::string> LockProtocols::stale_lists_for(const Bind& bind) const {
  std::vector<std::string> annotations;
  for (const ChipIndex chip : bind.chips) {
    const std::string& annotation = cluster_.chips[chip].stale_list_annotation;
    if (!annotation.empty()) annotations.push_back(annotation);
  }
  return annotations;
}

// The request decides, not the grants, since the device plugin also serves a pod whose record we cannot read.
std::vector<ChipIndex> LockProtocols::chips_in_turn(const Pod& pod) const {
  std::vector<ChipIndex> chips;
  for (const Amount amount : pod.object.request) {
    const std::optional<ChipIndex> chip = cluster_.resources.chip(amount.resource);
    if (!chip || cluster_.chips[*chip].protocol == BindProtocol::Freely) continue;
    if (std::ranges::find(chips, *chip) == chips.end()) chips.push_back(*chip);
  }
  return chips;
}

std::optional<Duration> LockProtocols::patience_with(const Pod& pod) const {
  std::optional<Duration> longest;
  for (const ChipIndex chip : chips_in_turn(pod)) {
    longest = std::max(longest.value_or(Duration::zero()), Duration(cluster_.chips[chip].lock_expiry));
  }
  return longest;
}

bool LockProtocols::handed_over(const Pod& pod) const {
  // Until the watch shows the Binding, the pod lacks its annotations and would look served.
  if (pod.object.node_name.empty()) return false;
  return std::ranges::all_of(chips_in_turn(pod),
                             [&](ChipIndex chip) { return hooks_.chips[chip]->handed_over(pod); });
}

bool LockProtocols::is_yet_to_be_reported(const Node& node, const Pod& pod) const {
  const auto follows_it = [&](const CardHold& hold) { return node.inventory(hold.chip)->follows_pods(); };
  return pod.state() == PodState::Bound && std::ranges::any_of(pod.allocation.cards, follows_it) &&
         !handed_over(pod);
}

bool is_starting_on(const Node& node, const Pod& pod) {
  const bool bound = pod.state() == PodState::Bound || pod.state() == PodState::Terminating;
  return bound && pod.allocation.node == &node && pod.object.phase == PodPhase::Pending;
}

Value annotations_of(const Node& node) {
  return node.object.meta.document.root()["metadata"]["annotations"];
}

}  // namespace scoria::host

#include "core/engine/ingest/grant_reader.hpp"

#include <bit>
#include <map>

#include "core/engine/placement/pod_limits.hpp"
#include "core/engine/placement/probe_pod.hpp"
#include "core/engine/placement/shapes.hpp"
#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

using ByContainer = std::map<uint32_t, std::vector<scoria_grant*>>;

/// Init containers that have ended hold nothing, and are left out.
ByContainer by_container(const Pod& pod, Proposal& grants) {
  ByContainer groups;
  for (scoria_grant& grant : grants) {
    if (pod.object.initialized && pod.object.containers[grant.container] == ContainerKind::Init) continue;
    groups[grant.container].push_back(&grant);
  }
  return groups;
}

/// A record that lists one device twice has not named two.
size_t distinct_devices(std::span<scoria_grant* const> grants) {
  std::set<std::pair<uint32_t, uint64_t>> devices;
  for (const scoria_grant* grant : grants) devices.emplace(grant->card, grant->partitions);
  return devices.size();
}

/// The least that any of these grants comes to on another card, be its amounts absolute or in per cent.
scoria_grant least_on(uint32_t card, std::span<scoria_grant* const> asked, const Inventory& inventory) {
  const auto same_card = std::ranges::find(asked, card, &scoria_grant::card);
  if (same_card != asked.end()) return **same_card;
  const auto least = [&](int32_t scoria_grant::*amount, int32_t CardSpec::*size) {
    int64_t lowest = std::numeric_limits<int32_t>::max();
    for (const scoria_grant* grant : asked) {
      const int64_t scaled = int64_t{grant->*amount} * inventory.specs()[card].*size /
                             std::max(inventory.specs()[grant->card].*size, 1);
      lowest = std::min({lowest, scaled, int64_t{grant->*amount}});
    }
    return static_cast<int32_t>(lowest);
  };
  return {.slots = least(&scoria_grant::slots, &CardSpec::slots),
          .memory = least(&scoria_grant::memory, &CardSpec::memory),
          .cores = least(&scoria_grant::cores, &CardSpec::cores)};
}

RecordState raise_grant(scoria_grant& grant, const scoria_grant& least) {
  const bool enough =
      grant.slots >= least.slots && grant.memory >= least.memory && grant.cores >= least.cores;
  grant.slots = std::max(grant.slots, least.slots);
  grant.memory = std::max(grant.memory, least.memory);
  grant.cores = std::max(grant.cores, least.cores);
  // A larger partition lies on parts of the card that the record does not name.
  if (least.partitions != 0 && (!enough || std::popcount(grant.partitions) < std::popcount(least.partitions)))
    return RecordState::CardsUnknown;
  return enough ? RecordState::Sound : RecordState::CardsKnown;
}

/// Whether containers that run side by side claim more of one card than it has, so that one must be
/// elsewhere.
bool overfills_a_card(const Pod& pod, const Proposal& grants, const Inventory& inventory) {
  std::map<uint32_t, int64_t> memory;
  return std::ranges::any_of(grants, [&](const scoria_grant& grant) {
    if (pod.object.containers[grant.container] == ContainerKind::Init) return false;
    const int32_t size = inventory.specs()[grant.card].memory;
    return (memory[grant.card] += std::min(grant.memory, size)) > size;
  });
}

/// How many devices a record lacks, going by the request alone. Too little memory counts as one.
size_t lack_by_request(const Chip& chip, Amounts request, const Proposal& grants,
                       const Inventory& inventory) {
  Quantity devices = request[chip.count];
  Quantity memory = chip.memory ? request[*chip.memory] : Quantity();
  for (const scoria_grant& grant : grants) {
    const CardSpec& card = inventory.specs()[grant.card];
    const int64_t size = std::max(card.memory, 1);
    devices = devices.beyond(Quantity(std::max(grant.slots, 1)));
    memory =
        memory.beyond(Quantity((int64_t{std::max(grant.memory, 0)} * card.memory_worth + size - 1) / size));
  }
  return static_cast<size_t>(std::max<int64_t>(devices.units(), memory.positive() ? 1 : 0));
}

/// The inventory's cards with nobody on them. With `only`, just the cards of those grants are usable.
Discovery idle_cards(const Inventory& inventory, const Proposal* only) {
  Discovery idle{inventory.specs(), PluginData(PluginData(), inventory.view().detail)};
  for (CardSpec& card : idle.cards) card.healthy = only == nullptr;
  if (only == nullptr) return idle;
  for (const scoria_grant& grant : *only) idle.cards[grant.card].healthy = true;
  return idle;
}

void append_grants(std::vector<Grant>& grants, ChipIndex chip, const Proposal& parts) {
  for (const scoria_grant& part : parts) grants.push_back({chip, part});
}

/// For a pod that the backend cannot size, its request is the least that it holds.
void add_requested(const Chip& chip, Amounts request, Resources& charge) {
  for (const std::optional<Resource>& amount : {chip.memory, chip.cores}) {
    if (amount) charge.add(*amount, request[*amount]);
  }
}

}  // namespace

Allocation GrantReader::allocation_of(Pod& pod, PodState state, Node& node, bool cards_changed) {
  const Cluster& cluster = context_.cluster;
  std::vector<Grant> grants;
  std::vector<Grant> charged;  // In place of an incomplete record, it has what the limits ask.
  std::vector<ChipIndex> closed;
  Resources requested;
  std::optional<RecordState> worst;
  bool complete = true;

  chips_named(cluster.resources, pod.object.request, chips_);
  for (const ChipIndex chip : chips_) {
    const Inventory* inventory = node.inventory(chip);
    if (inventory == nullptr || inventory->specs().empty()) continue;
    size_t skipped = 0;
    const Status decoded = context_.hooks.chips[chip]->decode(pod, *inventory, recorded_, &skipped);
    const bool trusted = pod.record_state == RecordState::Sound && !cards_changed && decoded.ok() &&
                         !inventory->follows_pods();
    RecordState found = trusted ? RecordState::Sound : check(pod, *inventory);
    const bool incomplete = found == RecordState::CardsUnknown;
    append_grants(grants, chip, recorded_);
    append_grants(charged, chip, incomplete && !asked_.empty() ? asked_ : recorded_);
    if (incomplete && asked_.empty()) add_requested(cluster.chips[chip], pod.object.request, requested);
    complete &= !incomplete;

    if (incomplete && decoded.ok() && has_only_lost_cards(pod, *inventory, skipped)) {
      found = RecordState::CardsKnown;
    } else if (found != RecordState::Sound && found != pod.record_state) {
      warn(pod, *inventory, found, decoded);
    }
    if (found == RecordState::CardsUnknown) closed.push_back(chip);
    worst = std::min(worst.value_or(found), found);
  }
  pod.record_state = worst.value_or(pod.record_state);

  const SuppliedRequest request = supplied_request(context_.hooks, pod, &node);
  Allocation allocation = make_allocation(cluster, pod, state, node, std::move(grants), request);
  if (complete) return allocation;
  allocation.charge = make_allocation(cluster, pod, state, node, std::move(charged), request).charge;
  allocation.charge.raise_to(requested);
  allocation.closed_chips = std::move(closed);
  charge_models(cluster, pod, allocation);
  return allocation;
}

/// Raises the recorded grants to what the limits ask.
RecordState GrantReader::check(const Pod& pod, const Inventory& inventory) {
  const Chip& chip = context_.cluster.chips[inventory.chip()];
  const bool asks_cores = chip.cores && pod.object.request[*chip.cores].positive();
  propose_on_idle_cards(pod, inventory);
  if (asked_.empty()) {
    unnamed_ = lack_by_request(chip, pod.object.request, recorded_, inventory);
    return unnamed_ == 0 ? RecordState::Sound : RecordState::CardsUnknown;
  }
  ByContainer recorded = by_container(pod, recorded_);
  RecordState found = RecordState::Sound;
  unnamed_ = 0;
  for (const auto& [container, asked] : by_container(pod, asked_)) {
    const size_t wanted = distinct_devices(asked);
    unnamed_ += wanted - std::min(wanted, distinct_devices(recorded[container]));
    for (scoria_grant* grant : recorded[container]) {
      scoria_grant least = least_on(grant->card, asked, inventory);
      if (!asks_cores) least.cores = 0;  // Schedulers differ in what they record for a pod that names none.
      found = std::min(found, raise_grant(*grant, least));
    }
  }
  if (unnamed_ == 0 && overfills_a_card(pod, recorded_, inventory)) unnamed_ = 1;
  return unnamed_ == 0 ? found : RecordState::CardsUnknown;
}

/// Whether an incomplete record lacks just the cards that the node no longer has. One that is first seen with
/// none of the node's cards says nothing at all.
bool GrantReader::has_only_lost_cards(const Pod& pod, const Inventory& inventory, size_t skipped) const {
  if (unnamed_ == 0) return false;
  if (pod.record_state >= RecordState::CardsKnown && !inventory.follows_pods()) return true;
  return skipped >= unnamed_ && !recorded_.empty();
}

/// Only the backend knows its defaults and its rounding, so it is asked to place the pod again.
void GrantReader::propose_on_idle_cards(const Pod& pod, const Inventory& inventory) {
  asked_.clear();
  if (pod.object.containers.size() > most_containers) return;
  ChipHook& hook = *context_.hooks.chips[inventory.chip()];
  ProbePod probe(context_.cluster, pod.object, pod.job);
  std::vector<Proposal> proposals;
  const auto propose = [&](const void* prepared, const Proposal* only) {
    const Inventory idle(inventory.chip(), idle_cards(inventory, only), *inventory.view().node,
                         inventory.view().count_resource);
    return hook.propose(probe.pod(), prepared, idle, 1, proposals).ok() && !proposals.empty();
  };
  // An annotation that rules out every card must not hide what the limits ask.
  for (const bool hidden : {false, true}) {
    if (hidden) probe.hide_annotations();
    const Preparation preparation = hook.prepare(probe.pod());
    if (preparation.status.kind != Status::Yes) continue;
    const void* prepared = preparation.data.get();
    if (!propose(prepared, &recorded_) && !propose(prepared, nullptr)) continue;
    asked_ = std::move(proposals.front());
    return;
  }
}

void GrantReader::warn(const Pod& pod, const Inventory& inventory, RecordState found, const Status& decoded) {
  const std::string& chip = context_.cluster.chips[inventory.chip()].name;
  if (found == RecordState::CardsKnown) {
    context_.warn("v1", "Pod", pod.object.meta, "UnderstatedDevices",
                  concat("its annotations record less of its ", chip,
                         " cards than its limits ask, so it is charged its limits"));
    return;
  }
  context_.warn("v1", "Pod", pod.object.meta, "UnreadableDevices",
                concat("its annotations do not say which ", chip, " cards it has, so node ",
                       inventory.view().node->name, " gives out none until the pod ends",
                       !decoded.ok() ? ": " : "", decoded.message));
}

}  // namespace scoria::host

#include "core/engine/preemption/node_cover.hpp"

#include "core/engine/placement/probe_pod.hpp"

namespace scoria::host {
namespace {

/// The steps that one room gets beyond those of a first, greedy answer.
constexpr int64_t spare_steps = 300;

enum CardDimension : uint8_t { Slots, Memory, Cores };

int64_t in_card_units(int64_t amount, int32_t size, int32_t worth) {
  return worth > 0 ? (Quantity(amount) * size).units() / worth : 0;
}

void add_tenant(const Pod& pod, ChipIndex chip, uint32_t card, Sums& sums) {
  for (const CardHold& hold : pod.allocation.cards) {
    if (hold.chip != chip || hold.card != card) continue;
    sums[Slots] += hold.tenant.slots;
    sums[Memory] += hold.tenant.memory;
    sums[Cores] += hold.tenant.cores;
  }
}

bool overlap(const VictimUnit& a, const VictimUnit& b) {
  return a.includes(*b.pod) || b.includes(*a.pod);
}

}  // namespace

uintptr_t likeness_of(const VictimUnit& unit) {
  const Job* job = unit.pod->job;
  if (job != nullptr && job->pods.size() == 1) return reinterpret_cast<uintptr_t>(job->queue);
  return reinterpret_cast<uintptr_t>(job) + unit.extent;
}

void NodeCover::look_at(const Footprint& footprint, const Node& node) {
  footprint_ = &footprint;
  node_ = &node;
  room_ = footprint.room_on(node);
  has_leaving_pods_ = false;
  for (const Pod* pod : node.pods) {
    if (!pod->allocation.leaves_soon) continue;
    footprint.add_freed(*pod, room_.free);
    has_leaving_pods_ = true;
  }
  card_needs_.clear();
  const Shape& shape = *footprint.shapes().front();
  for (const Shape::ChipUse& use : shape.chips) {
    const Inventory* inventory = node.inventory(use.chip);
    const int64_t cards = shape.request[cluster_.chips[use.chip].count].units();
    if (inventory != nullptr && cards > 0 && cards <= std::ssize(inventory->cards()))
      card_needs_.push_back({use.chip, &use.ask, cards});
  }
}

ResourceMask NodeCover::lacking() const {
  ResourceMask mask = footprint_->lacking(room_);
  for (const CardNeed& need : card_needs_) {
    if (cards_free({}, need) < need.cards)
      mask |= cluster_.resources.mask_of(cluster_.chips[need.chip].count);
  }
  const Shape& shape = *footprint_->shapes().front();
  if (mask != 0 && !shape.is_volatile) return mask;
  return mask | no_resource | cluster_.resources.accelerator_mask(shape.request);
}

const Cover* NodeCover::find(std::span<const VictimUnit> units, int64_t most_accelerators) {
  most_accelerators_ = most_accelerators;
  cover_.units.clear();
  cover_.harm = {};
  if (!cover_node(cover_, units)) return nullptr;
  const auto met = [this](const CardNeed& need) { return cards_free(cover_, need) >= need.cards; };
  if (std::ranges::all_of(card_needs_, met)) return &cover_;

  // The room that the sums found lies on too many cards. This is only an estimate, so the sums stay a
  // fallback.
  Cover by_cards;
  const auto covered = [&](const CardNeed& need) { return cover_cards(by_cards, need, units); };
  if (std::ranges::all_of(card_needs_, covered) && cover_node(by_cards, units)) cover_ = std::move(by_cards);
  return &cover_;
}

/// Adds to the cover the least that this room lacks with it.
template <typename Freed>
bool NodeCover::complete(Cover& cover, Room room, std::span<const VictimUnit> units, const Freed& freed_by) {
  for (const VictimUnit& taken : cover.units) room.add(freed_by(taken));
  if (room.copies() > 0) return true;
  // The units come in order of harm, so nothing beats the first alone.
  if (cover.units.empty() && !units.empty() && units.front().harm.accelerators <= most_accelerators_) {
    Room without_first = room;
    without_first.add(freed_by(units.front()));
    if (without_first.copies() > 0) {
      cover.units.push_back(units.front());
      cover.harm = units.front().harm;
      return true;
    }
  }
  search_.clear();
  search_.add_room(room);
  for (const VictimUnit& unit : units) {
    if (std::ranges::any_of(cover.units, [&](const VictimUnit& taken) { return overlap(taken, unit); }))
      continue;
    const Sums freed = freed_by(unit);
    room.add(freed);
    search_.add_unit(unit, likeness_of(unit));
    search_.add_part(0, freed);
  }
  if (room.copies() == 0) return false;

  best_.units.clear();
  const CoverSearch::Judge keep = [this](std::span<const VictimUnit> found, const Harm& harm) {
    best_.units.assign(found.begin(), found.end());
    best_.harm = harm;
    return CoverSearch::Verdict{harm};
  };
  search_.run({.most_accelerators = most_accelerators_ - cover.harm.accelerators,
               .steps = spare_steps + 2 * std::ssize(units)},
              keep);
  cover.units.insert(cover.units.end(), best_.units.begin(), best_.units.end());
  if (!best_.units.empty()) cover.harm.add(best_.harm);
  return !best_.units.empty();
}

bool NodeCover::cover_node(Cover& cover, std::span<const VictimUnit> units) {
  return complete(cover, room_, units, [this](const VictimUnit& unit) {
    Sums freed{};
    if (unit.harm.pods <= 1) {
      footprint_->add_freed(*unit.pod, freed);
      return freed;
    }
    for (const Pod* pod : node_->pods) {
      if (unit.includes(*pod)) footprint_->add_freed(*pod, freed);
    }
    return freed;
  });
}

/// Takes the cards that cost least on their own.
bool NodeCover::cover_cards(Cover& cover, const CardNeed& need, std::span<const VictimUnit> units) {
  const auto cover_card = [&](Cover& growing, uint32_t card) {
    return complete(growing, room_on_card(need, card), units,
                    [&](const VictimUnit& unit) { return freed_on_card(unit, need.chip, card); });
  };
  std::vector<std::pair<Harm, uint32_t>> by_harm;
  for (uint32_t card = 0; card < node_->inventory(need.chip)->cards().size(); ++card) {
    if (Cover alone = cover; cover_card(alone, card)) by_harm.emplace_back(alone.harm, card);
  }
  std::ranges::sort(by_harm);
  for (const auto& [harm, card] : by_harm) {
    if (cards_free(cover, need) < need.cards) cover_card(cover, card);
  }
  return cards_free(cover, need) >= need.cards;
}

int64_t NodeCover::cards_free(const Cover& cover, const CardNeed& need) const {
  int64_t count = 0;
  for (uint32_t card = 0; card < node_->inventory(need.chip)->cards().size(); ++card) {
    Room room = room_on_card(need, card);
    for (const VictimUnit& unit : cover.units) room.add(freed_on_card(unit, need.chip, card));
    count += room.copies() > 0 ? 1 : 0;
  }
  return count;
}

Room NodeCover::room_on_card(const CardNeed& need, uint32_t card) const {
  const Inventory& inventory = *node_->inventory(need.chip);
  const scoria_card& state = inventory.cards()[card];
  const CardSpec& spec = inventory.specs()[card];
  if (state.healthy == 0) return {.free = {std::numeric_limits<int32_t>::min()}, .need = {1}};
  Room room{.free = {int64_t{state.slots} - state.used_slots, int64_t{state.memory} - state.used_memory,
                     int64_t{state.cores} - state.used_cores}};
  const Ask& ask = *need.ask;
  room.need[Slots] = takes_whole_cards(ask, Quantity(need.cards)) ? state.slots : 1;
  room.need[Memory] =
      (Quantity(in_card_units(ask.memory.units() / need.cards, state.memory, spec.memory_worth)) +
       Quantity((Quantity(ask.memory_percent / need.cards) * state.memory).units() / 100))
          .units();
  room.need[Cores] = in_card_units(ask.cores.units() / need.cards, state.cores, spec.cores_worth);
  for (const Pod* pod : has_leaving_pods_ ? std::span(node_->pods) : std::span<Pod* const>()) {
    if (pod->allocation.leaves_soon) add_tenant(*pod, need.chip, card, room.free);
  }
  return room;
}

Sums NodeCover::freed_on_card(const VictimUnit& unit, ChipIndex chip, uint32_t card) const {
  Sums freed{};
  if (unit.harm.pods <= 1) {
    add_tenant(*unit.pod, chip, card, freed);
    return freed;
  }
  for (const Pod* pod : node_->pods) {
    if (unit.includes(*pod)) add_tenant(*pod, chip, card, freed);
  }
  return freed;
}

}  // namespace scoria::host

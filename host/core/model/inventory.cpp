#include "core/model/inventory.hpp"

namespace scoria::host {
namespace {

int32_t capped_sum(int32_t a, int32_t b) {
  return static_cast<int32_t>(std::min<int64_t>(int64_t{a} + b, std::numeric_limits<int32_t>::max()));
}

/// Asking for nothing fits even a card that is overfull.
bool room_for(int32_t wanted, int32_t used, int32_t capacity) {
  return wanted == 0 || wanted <= int64_t{capacity} - used;
}

bool has_room(const scoria_card& card, const scoria_tenant& tenant) {
  return card.healthy != 0 && room_for(tenant.slots, card.used_slots, card.slots) &&
         room_for(tenant.memory, card.used_memory, card.memory) &&
         room_for(tenant.cores, card.used_cores, card.cores) &&
         (tenant.partitions & card.used_partitions) == 0;
}

/// Usage is derived from the tenants each time, so it cannot drift from them.
scoria_card shared_by(const scoria_card& card, std::span<const scoria_tenant> tenants) {
  scoria_card state = {card.slots, card.memory, card.cores, card.healthy};
  state.tenants = tenants.data();
  state.tenant_count = static_cast<uint32_t>(tenants.size());
  for (const scoria_tenant& tenant : tenants) {
    state.used_slots = capped_sum(state.used_slots, tenant.slots);
    state.used_memory = capped_sum(state.used_memory, tenant.memory);
    state.used_cores = capped_sum(state.used_cores, tenant.cores);
    state.used_partitions |= tenant.partitions;
  }
  return state;
}

}  // namespace

Inventory::Inventory(ChipIndex chip, Discovery found, const scoria_node& node, Resource count)
    : chip_(chip), found_(std::move(found)), tenants_(found_.cards.size()) {
  cards_.reserve(found_.cards.size());
  spec_views_.reserve(found_.cards.size());
  spec_list_.reserve(found_.cards.size());
  for (const CardSpec& spec : found_.cards) {
    const uint32_t healthy = spec.healthy ? 1 : 0;
    cards_.push_back({spec.slots, spec.memory, spec.cores, healthy});
    spec_list_.push_back(&spec_views_.emplace_back(
        scoria_card_spec{SCORIA_SIZE_THROUGH(scoria_card_spec, padding), healthy, to_abi(spec.id), spec.slots,
                         spec.memory, spec.cores, spec.memory_worth, spec.cores_worth, spec.index,
                         to_abi(spec.model), spec.cordoned ? 1U : 0U}));
  }
  view_ = {.struct_size = SCORIA_SIZE_THROUGH(scoria_inventory, idle_likeness),
           .card_count = static_cast<uint32_t>(cards_.size()),
           .cards = cards_.data(),
           .specs = spec_list_.data(),
           .node = &node,
           .detail = found_.detail.get(),
           .count_resource = count,
           .idle_likeness = found_.likeness};
}

bool Inventory::takes(uint32_t card, const scoria_tenant& tenant) const {
  return !closed() && has_room(cards_[card], tenant);
}

bool Inventory::takes_beside(uint32_t card, const scoria_tenant& tenant,
                             std::span<const scoria_tenant> others) const {
  return !closed() && has_room(shared_by(cards_[card], others), tenant);
}

bool Inventory::adopt_detail(const Inventory& other) {
  const bool alike = chip_ == other.chip_ && specs() == other.specs() && problem() == other.problem() &&
                     follows_pods() == other.follows_pods() && has_no_lock() == other.has_no_lock();
  if (!alike) return false;
  found_.detail = other.found_.detail;
  view_.detail = found_.detail.get();
  found_.likeness = other.found_.likeness;
  publish_likeness();
  return true;
}

void Inventory::add_tenant(uint32_t card, const scoria_tenant& tenant) {
  tenants_[card].push_back(tenant);
  cards_[card] = shared_by(cards_[card], tenants_[card]);
  view_.idle_likeness = 0;
}

void Inventory::publish_likeness() {
  const bool idle =
      std::ranges::all_of(cards_, [](const scoria_card& card) { return card.tenant_count == 0; });
  view_.idle_likeness = idle ? found_.likeness : 0;
}

void Inventory::remove_tenant(uint32_t card, const scoria_pod& pod) {
  std::erase_if(tenants_[card], [&pod](const scoria_tenant& tenant) { return tenant.pod == &pod; });
  cards_[card] = shared_by(cards_[card], tenants_[card]);
  publish_likeness();
}

}  // namespace scoria::host

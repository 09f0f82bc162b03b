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
  view_ = {.struct_size = SCORIA_SIZE_THROUGH(scoria_inventory, count_resource),
           .card_count = static_cast<uint32_t>(cards_.size()),
           .cards = cards_.data(),
           .specs = spec_list_.data(),
           .node = &node,
           .detail = found_.detail.get(),
           .count_resource = count};
}

bool Inventory::takes(uint32_t card, const scoria_tenant& tenant) const {
  const scoria_card& state = cards_[card];
  return state.healthy != 0 && !closed() && room_for(tenant.slots, state.used_slots, state.slots) &&
         room_for(tenant.memory, state.used_memory, state.memory) &&
         room_for(tenant.cores, state.used_cores, state.cores) &&
         (tenant.partitions & state.used_partitions) == 0;
}

void Inventory::add_tenant(uint32_t card, const scoria_tenant& tenant) {
  tenants_[card].push_back(tenant);
  recount(card);
}

void Inventory::remove_tenant(uint32_t card, const scoria_pod& pod) {
  std::erase_if(tenants_[card], [&pod](const scoria_tenant& tenant) { return tenant.pod == &pod; });
  recount(card);
}

// Usage is derived from the tenants each time, so it cannot drift from them.
void Inventory::recount(uint32_t card) {
  scoria_card& state = cards_[card];
  state = {state.slots, state.memory, state.cores, state.healthy};
  state.tenants = tenants_[card].data();
  state.tenant_count = static_cast<uint32_t>(tenants_[card].size());
  for (const scoria_tenant& tenant : tenants_[card]) {
    state.used_slots = capped_sum(state.used_slots, tenant.slots);
    state.used_memory = capped_sum(state.used_memory, tenant.memory);
    state.used_cores = capped_sum(state.used_cores, tenant.cores);
    state.used_partitions |= tenant.partitions;
  }
}

}  // namespace scoria::host

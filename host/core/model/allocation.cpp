#include "core/model/allocation.hpp"

#include "core/model/accelerators.hpp"

#include <ranges>

namespace scoria::host {
namespace {

struct Load {
  int64_t slots = 0;
  int64_t memory = 0;
  int64_t cores = 0;

  Load operator+(Load other) const {
    return {slots + other.slots, memory + other.memory, cores + other.cores};
  }
  Load or_at_least(Load other) const {
    return {std::max(slots, other.slots), std::max(memory, other.memory), std::max(cores, other.cores)};
  }
};

bool on_card(const Grant& grant, ChipIndex chip, uint32_t card) {
  return grant.chip == chip && grant.part.card == card;
}

/// Adds containers up as Kubernetes does: init containers run one at a time, beside the sidecars before them.
/// The grants are in the order of their containers.
Load peak_load(const Pod& pod, std::span<const Grant> grants, ChipIndex chip, uint32_t card,
               scoria_tenant& marks) {
  Load lasting;
  Load peak;
  Load own;
  uint32_t container = 0;
  for (const Grant& grant : grants) {
    const scoria_grant& part = grant.part;
    const bool passing = pod.object.containers[part.container] == ContainerKind::Init;
    if (!on_card(grant, chip, card) || (passing && pod.object.initialized)) continue;
    if (std::exchange(container, part.container) != part.container) own = {};
    Load& sum = passing ? own : lasting;
    sum = sum + Load{part.slots, part.memory, part.cores}.or_at_least({});
    peak = peak.or_at_least(lasting + own);
    marks.partitions |= part.partitions;
    marks.tag = part.tag;
  }
  return peak;
}

int32_t at_most(int64_t amount, int32_t capacity) {
  return static_cast<int32_t>(std::min<int64_t>(amount, std::max(capacity, 0)));
}

/// Returns what so much of a card's memory or cores is charged, or 0 if nothing is.
Quantity worth_of(std::optional<Resource> resource, int32_t held, int32_t capacity, int32_t worth) {
  return Quantity(resource && held > 0 ? (int64_t{held} * worth + capacity - 1) / capacity : 0);
}

Quantity part_by(std::optional<Resource> resource, int32_t held, int32_t capacity, int32_t worth) {
  const Quantity amount = worth_of(resource, held, capacity, worth);
  return amount.positive() ? part_of_card(amount, worth) : part_of_card(Quantity(held), capacity);
}

void charge_card(Resources& charge, const Chip& chip, const CardSpec& card, const scoria_tenant& tenant) {
  if (chip.memory)
    charge.add(*chip.memory, worth_of(chip.memory, tenant.memory, card.memory, card.memory_worth));
  if (chip.cores) charge.add(*chip.cores, worth_of(chip.cores, tenant.cores, card.cores, card.cores_worth));
  charge.add(chip.cards, card_part(chip, card, tenant));
}

/// Without grants, as from a plain device plugin, each card that a pod asks for is a whole one.
void charge_ungranted_cards(const Cluster& cluster, Amounts request, Allocation& allocation) {
  for (const auto [resource, count] : request) {
    if (cluster.resources.role(resource) != ResourceRole::CardCount) continue;
    const ChipIndex chip = *cluster.resources.chip(resource);
    if (std::ranges::find(allocation.grants, chip, &Grant::chip) == allocation.grants.end())
      allocation.charge.add(cluster.chips[chip].cards, count * SCORIA_WHOLE_CARD);
  }
}

std::optional<ChipIndex> chip_with_colliding_partitions(const Pod& pod, std::span<const Grant> grants) {
  const auto lasts = [&](const Grant& grant) {
    return pod.object.containers[grant.part.container] != ContainerKind::Init;
  };
  for (size_t i = 0; i < grants.size(); ++i) {
    for (size_t j = 0; j < i && grants[i].part.partitions != 0; ++j) {
      const bool together = lasts(grants[j]) || grants[i].part.container == grants[j].part.container;
      const bool overlap = (grants[i].part.partitions & grants[j].part.partitions) != 0;
      if (together && overlap && on_card(grants[j], grants[i].chip, grants[i].part.card))
        return grants[i].chip;
    }
  }
  return std::nullopt;
}

}  // namespace

void charge_without_cards(const ResourceTable& resources, Amounts request, Resources& charge) {
  charge = request;
  for (const Amount amount : request) {
    if (resources.may_be_unlisted(amount.resource)) charge.erase(amount.resource);
  }
}

Quantity card_part(const Chip& chip, const CardSpec& card, const scoria_tenant& tenant) {
  const Quantity memory = part_by(chip.memory, tenant.memory, card.memory, card.memory_worth);
  const Quantity cores = part_by(chip.cores, tenant.cores, card.cores, card.cores_worth);
  const bool by_slots = tenant.slots == card.slots || tenant.memory + int64_t{tenant.cores} == 0;
  const Quantity slots = by_slots ? part_of_card(Quantity(tenant.slots), card.slots) : Quantity();
  return std::max({memory, cores, slots, Quantity(1)});
}

void charge_models(const Cluster& cluster, const Pod& pod, Allocation& allocation) {
  if (cluster.resources.models().empty()) return;
  for (const Resource model : cluster.resources.models()) allocation.charge.erase(model);
  for (const auto [kind, amount] : accelerators_held(cluster, pod, allocation)) {
    for (const Resource model : cluster.resources.models_counting(kind->model))
      allocation.charge.add(model, amount);
  }
}

Quantity part_of_card(Quantity amount, int32_t size) {
  return Quantity(size > 0 ? (amount * SCORIA_WHOLE_CARD).units() / size : 0);
}

namespace {

/// Whether a pod of the job is never evicted, and so neither are those that the job needs.
bool has_pinned_core(const Job& job) {
  const auto has_minimum = [](const scoria_role& role) { return role.minimum > 0; };
  return job.unevictable_pods > 0 && (job.min_member > 1 || std::ranges::any_of(job.roles, has_minimum));
}

}  // namespace

bool is_pinned(const Pod& pod) {
  const Job* job = pod.job;
  if (job == nullptr) return false;
  if (!pod.object.preemptable || (job->group && !job->group->preemptable)) return true;
  const scoria_role& role = job->roles[pod.role];
  return has_pinned_core(*job) && (job->view.started < job->min_member || role.started < role.minimum);
}

std::vector<Pod*> unpinned_core(const Job& job) {
  std::vector<Pod*> pods;
  if (!has_pinned_core(job)) return pods;
  int32_t counted = 0;
  std::vector<int32_t> by_role(job.roles.size());
  for (Pod* pod : std::views::reverse(job.bound)) {
    const bool for_role = by_role[pod->role]++ < job.roles[pod->role].minimum;
    if ((counted++ < job.min_member || for_role) && !pod->allocation.pinned) pods.push_back(pod);
  }
  return pods;
}

Allocation make_allocation(const Cluster& cluster, const Pod& pod, PodState state, Node& node,
                           std::vector<Grant> grants, SuppliedRequest request) {
  const auto place = [](const Grant& grant) { return std::pair(grant.chip, grant.part.container); };
  if (!std::ranges::is_sorted(grants, {}, place)) std::ranges::stable_sort(grants, {}, place);
  Allocation allocation{.state = state,
                        .pinned = is_pinned(pod),
                        .node = &node,
                        .grants = std::move(grants),
                        .request = std::move(request)};
  charge_without_cards(cluster.resources, pod.request(allocation), allocation.charge);
  charge_ungranted_cards(cluster, pod.request(allocation), allocation);
  for (const Grant& grant : allocation.grants) {
    const auto same_card = [&](const CardHold& hold) { return on_card(grant, hold.chip, hold.card); };
    if (std::ranges::any_of(allocation.cards, same_card)) continue;

    const CardSpec& card = node.inventory(grant.chip)->specs()[grant.part.card];
    scoria_tenant tenant{.pod = &pod.view};
    const Load load = peak_load(pod, allocation.grants, grant.chip, grant.part.card, tenant);
    if (load.slots + load.memory + load.cores == 0 && tenant.partitions == 0) continue;
    tenant.slots = at_most(load.slots, card.slots);
    tenant.memory = at_most(load.memory, card.memory);
    tenant.cores = at_most(load.cores, card.cores);
    allocation.cards.push_back({grant.chip, grant.part.card, tenant});

    charge_card(allocation.charge, cluster.chips[grant.chip], card, tenant);
  }
  charge_models(cluster, pod, allocation);
  return allocation;
}

std::optional<ChipIndex> overcommitted_chip(const Pod& pod, const Allocation& allocation) {
  for (const CardHold& hold : allocation.cards) {
    scoria_tenant unused{};
    const Load load = peak_load(pod, allocation.grants, hold.chip, hold.card, unused);
    const bool clamped = load.slots != hold.tenant.slots || load.memory != hold.tenant.memory ||
                         load.cores != hold.tenant.cores;
    if (clamped || !allocation.node->inventory(hold.chip)->takes(hold.card, hold.tenant)) return hold.chip;
  }
  return chip_with_colliding_partitions(pod, allocation.grants);
}

}  // namespace scoria::host

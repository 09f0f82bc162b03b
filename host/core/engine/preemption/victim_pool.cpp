#include "core/engine/preemption/victim_pool.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_domain_nodes = 256;
/// So many kinds of victim, by class and size, are taken from the index.
constexpr int most_sampled_kinds = 24;
constexpr int most_relief_units = 256;
constexpr int relief_units_of_a_kind = 3;
/// With so few units, every set of them can be tried.
constexpr size_t few_units = 12;

auto kind_of(const Harm& harm) {
  return std::tuple(harm.lingers, harm.highest, harm.accelerators, harm.gone_in, harm.pods);
}

template <typename Visit>
void for_each_pod(const VictimUnit& unit, const Visit& visit) {
  if (unit.harm.pods <= 1) return visit(*unit.pod);
  for (const Pod* pod : unit.pod->job->pods) {
    if (unit.includes(*pod)) visit(*pod);
  }
}

}  // namespace

VictimPool::VictimPool(const Framework& framework, VictimSet& victims, const PodSet& pod_set,
                       const PreemptionPlan* best, std::span<const NodeIndex> domain)
    : framework_(framework),
      victims_(victims),
      pod_set_(pod_set),
      best_(best),
      footprint_(framework.context.cluster, framework.shapes, pod_set) {
  choose_nodes(domain);
}

void VictimPool::choose_nodes(std::span<const NodeIndex> domain) {
  const EngineContext& context = framework_.context;
  complete_ = context.cluster.nodes.present_count() <= small_cluster;
  if (complete_) {
    for (const NodeIndex node : context.nodes_of(nullptr)) nodes_.insert(node);
    return;
  }
  if (best_ != nullptr) {
    for (const auto& [pod, allocation] : best_->nominees) nodes_.insert(allocation.node->index);
    for (const auto [pod, policy] : best_->removals) {
      if (policy != nullptr && pod->allocation.node->present) nodes_.insert(pod->allocation.node->index);
    }
  }
  if (!pod_set_.job.confined()) return choose_by_harm();
  if (domain.size() <= most_domain_nodes) nodes_.insert(domain.begin(), domain.end());
}

/// Of each kind of victim that could beat the best plan, takes enough to stand in for all of that plan's.
void VictimPool::choose_by_harm() {
  if (footprint_.shapes().empty()) return;
  const std::shared_ptr<HarmIndex> index =
      framework_.indexes.harm(footprint_.shapes().front(), victims_.rights(), victims_.most_accelerators);
  const std::set<HarmIndex::Entry>& entries = index->entries();
  std::set<uint64_t> gangs;
  auto entry = entries.begin();
  for (int kinds = 0; entry != entries.end() && kinds < most_sampled_kinds; ++kinds) {
    const Harm first = entry->harm;
    if (first.highest > victims_.rights().highest || (best_ != nullptr && first > best_->harm)) return;
    int64_t pods_served = 0;
    int64_t accelerators = 0;
    const int64_t enough = best_ != nullptr ? best_->harm.accelerators : any_accelerators;
    for (; entry != entries.end() && kind_of(entry->harm) == kind_of(first) &&
           pods_served < footprint_.count() && accelerators <= enough;
         ++entry) {
      if (entry->gang != 0 && !gangs.insert(entry->gang).second) continue;
      nodes_.insert(entry->node);
      ++pods_served;
      accelerators += first.accelerators;
    }
    Harm last = first;
    last.highest_pods = std::numeric_limits<int32_t>::max();
    entry = entries.upper_bound({last, 0});
  }
}

/// Returns how much must be freed of the first limit that refuses the pods.
int64_t VictimPool::measure_limit() {
  const Pod& first = *pod_set_.pods.front();
  const Resources claim =
      pod_set_.least_sum([&](Pod& pod) -> Amounts { return framework_.shapes.of(pod)->least_charge; });
  objection_ = framework_.placer.charge(first, claim);
  if (objection_.kind == Status::No && !goes_by_queue_sums(objection_) && victims_.await_all_leaving_pods())
    objection_ = framework_.placer.charge(first, claim);
  if (objection_.kind != Status::No) return 0;
  victims_.limits_met |= framework_.context.cluster.resources.mask_of(objection_.short_of);
  int64_t allowed = 0;
  for (int64_t refused = claim[objection_.short_of].units(); refused - allowed > 1;) {
    Resources part;
    const int64_t middle = allowed + (refused - allowed) / 2;
    part.set(objection_.short_of, Quantity(middle));
    const QuotaStatus status = framework_.placer.charge(first, part);
    (status.ok() || status.full_queue != objection_.full_queue ? allowed : refused) = middle;
  }
  return claim[objection_.short_of].units() - allowed;
}

void VictimPool::add_relief(SearchBudget& budget) {
  LimitRelief relief(framework_.context, victims_, objection_);
  std::map<decltype(kind_of({})), int> taken;
  for (int seen = 0; seen < most_relief_units; ++seen) {
    const std::optional<VictimUnit> unit = relief.next(budget);
    if (!unit || (best_ != nullptr && unit->harm > best_->harm)) return;
    if (taken[kind_of(unit->harm)]++ < relief_units_of_a_kind) add(*unit);
  }
}

void VictimPool::add(const VictimUnit& unit) {
  if (unit.harm.highest > victims_.rights().highest) return;
  if (best_ != nullptr && Harm{unit.harm.lingers, unit.harm.highest} > best_->harm) return;
  const Pod& pod = *unit.pod;
  const void* owner = unit.extent == VictimUnit::OnePod ? static_cast<const void*>(&pod) : pod.job;
  if (!listed_.emplace(owner, unit.extent, unit.extent == VictimUnit::Subgroup ? pod.subgroup : 0).second)
    return;
  if (victims_.may_take(unit)) units_.push_back(unit);
}

std::optional<uint32_t> VictimPool::room_of(const Node& node, CoverSearch& search) {
  if (!of_use_.contains(node.index)) return std::nullopt;
  const auto [entry, added] = rooms_.try_emplace(node.index);
  if (added) entry->second = search.add_room(footprint_.room_on(node));
  return entry->second;
}

void VictimPool::find_nodes_of_use() {
  const std::shared_ptr<RoomIndex> possible = framework_.indexes.room(footprint_, victims_.rights());
  possible->copies();
  const auto note = [&](NodeIndex node) {
    if (possible->has_room_on(node)) of_use_.insert(node);
  };
  for (const NodeIndex node : nodes_) note(node);
  for (const VictimUnit& unit : units_)
    for_each_pod(unit, [&](const Pod& pod) { note(pod.allocation.node->index); });
}

CoverSearch::Goal VictimPool::fill(CoverSearch& search, SearchBudget& budget) {
  const NodeTable& nodes = framework_.context.cluster.nodes;
  CoverSearch::Goal goal{.copies = footprint_.count(), .relief = measure_limit()};
  std::vector<VictimUnit> on_node;
  for (const NodeIndex node : nodes_) {
    on_node.clear();
    victims_.units().list(*nodes.at(node), footprint_.resources() | victims_.limits_met | no_resource,
                          on_node);
    for (const VictimUnit& unit : on_node) add(unit);
  }
  if (goal.relief > 0 && !complete_) add_relief(budget);

  find_nodes_of_use();
  for (const NodeIndex node : of_use_) victims_.await_leaving_pods(*nodes.at(node));

  search.clear();
  for (const NodeIndex node : of_use_) room_of(*nodes.at(node), search);
  // Idle room outside the pool serves some pods too.
  if (!complete_ && !pod_set_.job.confined()) {
    const std::shared_ptr<RoomIndex> idle = framework_.indexes.room(footprint_);
    const int64_t outside = idle->copies() - idle->copies_in(std::vector(of_use_.begin(), of_use_.end()));
    goal.copies -= static_cast<int32_t>(std::min<int64_t>(outside, goal.copies));
  }
  for (const VictimUnit& unit : units_) {
    std::map<uint32_t, Sums> parts;
    Quantity relief;
    for_each_pod(unit, [&](const Pod& pod) {
      if (goal.relief > 0 && relieves(pod, objection_, pod_set_.job))
        relief = std::min(relief + pod.allocation.charge[objection_.short_of], Quantity(goal.relief));
      if (const std::optional<uint32_t> room = room_of(*pod.allocation.node, search))
        footprint_.add_freed(pod, parts[*room]);
    });
    // Slices that free the same are not alike, since they lie on different cards.
    const bool slice =
        unit.harm.accelerators % SCORIA_WHOLE_CARD != 0 ||
        unit.pod->allocation.cards.size() * SCORIA_WHOLE_CARD > static_cast<size_t>(unit.harm.accelerators);
    search.add_unit(unit, slice ? reinterpret_cast<uintptr_t>(unit.pod) : likeness_of(unit), relief.units());
    for (const auto& [room, freed] : parts) search.add_part(room, freed);
  }
  goal.tries_all = units_.size() <= few_units;
  return goal;
}

}  // namespace scoria::host

#include "core/engine/gang/backtracking.hpp"

#include "core/engine/gang/affinity_seeds.hpp"
#include "core/engine/placement/probe_pod.hpp"

namespace scoria::host {
namespace {

/// The search recurses once for each pod.
constexpr size_t most_pods = 2048;
constexpr size_t most_kinds = 64;
/// Looking at this many nodes costs one step.
constexpr size_t nodes_per_step = 64;

bool same_shape(const Pod& a, const Pod& b) {
  return a.shape == b.shape || a.shape->signature == b.shape->signature;
}

uint64_t mixed_with(uint64_t hash, uint64_t value) {
  constexpr uint64_t odd = 0x9E37'79B9'7F4A'7C15;
  constexpr int half = 32;
  hash = (hash ^ value) * odd + 1;
  return hash ^ (hash >> half);
}

uint64_t likeness_of(const scoria_card& card) {
  uint64_t likeness = card.used_partitions;
  for (const int32_t amount : {card.memory, card.used_memory, card.used_cores, card.used_slots})
    likeness = mixed_with(likeness, static_cast<uint64_t>(amount));
  return likeness;
}

/// It is equal for two ways that take as much of cards which are equally large and equally full.
uint64_t likeness_of_cards(const Allocation& way) {
  uint64_t likeness = 0;
  for (const CardHold& hold : way.cards) {
    const uint64_t card = likeness_of(way.node->inventory(hold.chip)->cards()[hold.card]);
    likeness +=
        mixed_with(mixed_with(card, static_cast<uint64_t>(hold.tenant.memory)), hold.tenant.partitions);
  }
  return likeness;
}

/// Sums of such amounts cannot overflow, whatever a tenant asks for.
int64_t capped(Quantity quantity) {
  constexpr int64_t largest = int64_t{1} << 46;
  return std::clamp<int64_t>(quantity.units(), 0, largest);
}

}  // namespace

bool Backtracking::could_help(const PodSet& pod_set) {
  const std::vector<Pod*>& pods = pod_set.pods;
  const auto differs = [&](const Pod* pod) {
    return !same_shape(*pod, *pods.front()) || pod->subgroup != pods.front()->subgroup ||
           pod->shape->is_volatile;
  };
  return pods.size() > 1 && pods.size() <= most_pods && std::ranges::any_of(pods, differs);
}

Backtracking::Result Backtracking::run() {
  find_kinds();
  if (kinds_.size() > most_kinds) return Result::Impossible;
  find_hosts();
  const int64_t spare = std::ssize(members_) - pod_set_.count;
  if (spare < 0 || (spare == 0 && !sums_allow_the_rest()) || !has_enough_places()) return Result::Impossible;
  note_domains();
  order_members();
  if (place_from(0, 0, spare)) return Result::Placed;
  return steps_left_ < 0 ? Result::OutOfBudget : Result::Impossible;
}

void Backtracking::find_kinds() {
  const ResourceTable& resources = framework_.context.cluster.resources;
  Resources named;
  for (Pod* pod : pod_set_.pods) {
    if (!framework_.placer.check_placeable(*pod).ok()) continue;
    const auto known =
        std::ranges::find_if(kinds_, [&](const Kind& kind) { return same_shape(*kind.example, *pod); });
    members_.push_back({pod, static_cast<size_t>(known - kinds_.begin())});
    if (known == kinds_.end()) kinds_.push_back({pod});
    if (kinds_.size() > most_kinds) return;
    ++kinds_[members_.back().kind].left;
    named.raise_to(pod->shape->request);
    has_inter_pod_rules_ |= pod->shape->is_volatile;
  }
  for (const Amount amount : named) {
    if (!resources.may_be_unlisted(amount.resource) && resources_.size() < Sums().size())
      resources_.push_back(amount.resource);
  }
  for (Kind& kind : kinds_) {
    for (size_t i = 0; i < resources_.size(); ++i)
      kind.need[i] = capped(kind.example->shape->request[resources_[i]]);
    const Shape& shape = *kind.example->shape;
    kind.shares_cards = std::ranges::any_of(shape.chips, [&](const Shape::ChipUse& use) {
      return !takes_whole_cards(use.ask, shape.request[framework_.context.cluster.chips[use.chip].count]);
    });
  }
}

/// The hosts come in the order of their scores, so that the first plan that is found follows those roughly.
void Backtracking::find_hosts() {
  std::unordered_map<const Node*, size_t> positions;
  for (size_t number = 0; number < kinds_.size(); ++number) {
    Kind& kind = kinds_[number];
    for (Node* node : framework_.placer.nodes_with_room(*kind.example)) {
      const auto [entry, added] = positions.try_emplace(node, hosts_.size());
      if (added) hosts_.push_back({node});
      kind.fits.resize(hosts_.size());
      kind.fits[entry->second] = true;
      hosts_[entry->second].likeness = mixed_with(hosts_[entry->second].likeness, number + 1);
    }
  }
  for (Kind& kind : kinds_) kind.fits.resize(hosts_.size());
  for (const Host& host : hosts_) free_.push_back(free_on(*host.node));
}

/// Gives each kind all the room for itself, on cards too. Even then, some domain must hold enough of the
/// pods.
bool Backtracking::has_enough_places() const {
  const Cluster& cluster = framework_.context.cluster;
  std::vector<std::vector<int32_t>> copies;
  for (const Kind& kind : kinds_) {
    const Footprint footprint(cluster, kind.example->shape);
    std::vector<int32_t>& by_node = copies.emplace_back(cluster.nodes.slots());
    for (size_t host = 0; host < hosts_.size(); ++host) {
      const Node& node = *hosts_[host].node;
      if (kind.fits[host]) by_node[node.index] = footprint.room_on(node).copies();
    }
  }
  const auto holds_enough = [&](const Domain& domain) {
    int64_t pods = 0;
    for (size_t kind = 0; kind < kinds_.size(); ++kind) {
      int64_t places = 0;
      for (const NodeIndex node : domain.nodes) places += copies[kind][node];
      pods += std::min<int64_t>(places, kinds_[kind].left);
    }
    return pods >= pod_set_.count;
  };
  if (pod_set_.job.confined()) {
    const DomainOffer offer = framework_.context.hooks.domains->domains({pod_set_.job, no_subgroup});
    if (offer.status.kind != Status::Skip) return std::ranges::any_of(offer.domains, holds_enough);
  }
  Domain everywhere;
  for (const Host& host : hosts_) everywhere.nodes.push_back(host.node->index);
  return holds_enough(everywhere);
}

/// Nodes are alike only within the same network domains.
void Backtracking::note_domains() {
  const Job& job = pod_set_.job;
  if (!job.confined()) return;
  std::unordered_map<NodeIndex, Host*> by_index;
  for (Host& host : hosts_) by_index.emplace(host.node->index, &host);
  std::set<uint32_t> policies;
  uint64_t domains = 0;
  const auto note = [&](uint32_t subgroup) {
    for (const Domain& domain : framework_.context.hooks.domains->domains({job, subgroup}).domains) {
      ++domains;
      for (const NodeIndex node : domain.nodes) {
        if (const auto host = by_index.find(node); host != by_index.end())
          host->second->likeness = mixed_with(host->second->likeness, most_kinds + domains);
      }
    }
  };
  note(no_subgroup);
  for (const Member& member : members_) {
    const uint32_t subgroup = member.pod->subgroup;
    if (subgroup != no_subgroup && policies.insert(job.subgroups[subgroup].policy).second) note(subgroup);
  }
}

/// The largest subgroups and pods go first, since they have the fewest places. Pods that seek peers go last.
void Backtracking::order_members() {
  std::array<double, Sums().size()> all_free{};
  for (const Sums& free : free_) {
    for (size_t i = 0; i < free.size(); ++i) all_free[i] += static_cast<double>(free[i]);
  }
  std::vector<double> sizes;
  for (const Kind& kind : kinds_) {
    // Sums know only a slice's slot, while its part of a card says how hard it is to place.
    const Quantity cards =
        framework_.context.cluster.resources.accelerators_in(kind.example->shape->least_charge);
    double& size = sizes.emplace_back(kind.shares_cards ? cards.fraction_of(Quantity(SCORIA_WHOLE_CARD)) : 0);
    for (size_t i = 0; i < resources_.size(); ++i)
      size += static_cast<double>(kind.need[i]) / std::max(all_free[i], 1.0);
  }
  std::map<uint32_t, double> subgroup_sizes;
  for (const Member& member : members_) {
    if (member.pod->subgroup != no_subgroup) subgroup_sizes[member.pod->subgroup] += sizes[member.kind];
  }
  std::ranges::stable_sort(members_, {}, [&](const Member& member) {
    const Pod& pod = *member.pod;
    const double together = pod.subgroup != no_subgroup ? subgroup_sizes[pod.subgroup] : sizes[member.kind];
    return std::tuple(seeks_peers(pod), -together, pod.subgroup, -sizes[member.kind], member.kind, pod.role);
  });
  for (size_t i = 1; i < members_.size(); ++i) {
    const Member& previous = members_[i - 1];
    members_[i].like_previous = previous.kind == members_[i].kind &&
                                previous.pod->role == members_[i].pod->role &&
                                previous.pod->subgroup == members_[i].pod->subgroup;
  }
}

Sums Backtracking::free_on(const Node& node) const {
  Sums free{};
  for (size_t i = 0; i < resources_.size(); ++i)
    free[i] = capped(node.object.allocatable[resources_[i]] - node.used[resources_[i]]);
  return free;
}

bool Backtracking::has_room(const Kind& kind, size_t host) const {
  return kind.fits[host] && std::ranges::equal(kind.need, free_[host], std::less_equal());
}

/// Each kind must have enough places, and room that no remaining pod can use is lost.
bool Backtracking::sums_allow_the_rest() {
  steps_left_ -= static_cast<int64_t>(hosts_.size() * kinds_.size() / nodes_per_step);
  std::vector<bool> usable(hosts_.size());
  std::array<Quantity, Sums().size()> lack;
  for (const Kind& kind : kinds_) {
    int64_t places = 0;
    for (size_t host = 0; host < hosts_.size() && kind.left > 0; ++host) {
      if (!has_room(kind, host)) continue;
      usable[host] = true;
      places += Room{free_[host], kind.need}.copies();
    }
    if (places < kind.left) return false;
    for (size_t i = 0; i < lack.size(); ++i) lack[i] += Quantity(kind.need[i]) * kind.left;
  }
  for (size_t host = 0; host < hosts_.size(); ++host) {
    for (size_t i = 0; i < lack.size() && usable[host]; ++i) lack[i] -= Quantity(free_[host][i]);
  }
  return std::ranges::none_of(lack, &Quantity::positive);
}

bool Backtracking::done() const {
  if (std::ssize(placed_) < pod_set_.count) return false;
  const auto complete = [&](const Pod* pod) { return pod_set_.job.lack_of(pod->subgroup) == 0; };
  return (!pod_set_.until_whole || framework_.context.gangs.whole(pod_set_.job)) &&
         std::ranges::all_of(placed_, complete);
}

/// Leaves out each host that is like an earlier one.
std::vector<size_t> Backtracking::hosts_to_try(const Kind& kind, size_t first_host) {
  steps_left_ -= static_cast<int64_t>((hosts_.size() - first_host) / nodes_per_step);
  std::vector<size_t> hosts;
  std::unordered_set<uint64_t> seen;
  for (size_t host = first_host; host < hosts_.size(); ++host) {
    if (!has_room(kind, host)) continue;
    uint64_t likeness = hosts_[host].likeness;
    for (const int64_t free : free_[host]) likeness = mixed_with(likeness, static_cast<uint64_t>(free));
    for (const auto& inventory : hosts_[host].node->inventories) {
      for (const scoria_card& card : inventory->cards()) likeness = mixed_with(likeness, likeness_of(card));
    }
    if (has_inter_pod_rules_ || seen.insert(likeness).second) hosts.push_back(host);
  }
  return hosts;
}

bool Backtracking::try_host(size_t position, size_t host, int64_t spare) {
  Pod& pod = *members_[position].pod;
  Node& node = *hosts_[host].node;
  // A backend's own search grows steeply with the containers.
  const int64_t containers = std::max<int64_t>(std::ssize(pod.shape->containers), 1);
  // A rule that looks beyond one node may need its pods in another order.
  const bool any_order =
      has_inter_pod_rules_ && (seeks_peers(pod) || pod.object.rules.has(Rule::TopologySpread));
  const Transaction::Mark start = transaction_.mark();
  const auto go_on = [&] {
    placed_.push_back(&pod);
    const Sums before = std::exchange(free_[host], free_on(node));
    if (place_from(position + 1, any_order ? 0 : host, spare)) return true;
    free_[host] = before;
    placed_.pop_back();
    transaction_.undo_to(start);
    return false;
  };
  steps_left_ -= containers * containers;
  if (steps_left_ < 0) return false;
  if (!kinds_[members_[position].kind].shares_cards)
    return framework_.placer.place_on(pod, node, transaction_).ok() && go_on();

  std::unordered_set<uint64_t> seen;
  for (Allocation& way : framework_.placer.ways_on(pod, node)) {
    if (!seen.insert(likeness_of_cards(way)).second) continue;
    if (--steps_left_ < 0) break;
    transaction_.set(pod, std::move(way));
    if (go_on()) return true;
  }
  return false;
}

/// Alike pods take hosts in ascending order, so no set of hosts is tried twice.
bool Backtracking::place_from(size_t position, size_t first_host, int64_t spare) {
  if (done()) return true;
  if (position == members_.size() || (spare == 0 && !sums_allow_the_rest())) return false;
  const Member& member = members_[position];
  Pod& pod = *member.pod;
  Kind& kind = kinds_[member.kind];
  const bool needed = !pod_set_.until_whole || framework_.context.gangs.need(pod) != Need::Surplus;
  --kind.left;
  for (const size_t host :
       needed ? hosts_to_try(kind, member.like_previous ? first_host : 0) : std::vector<size_t>()) {
    if (steps_left_ < 0) break;
    if (try_host(position, host, spare)) return true;
  }
  // A pod that is left out takes the alike pods after it along.
  if (spare > 0 && --steps_left_ >= 0 && place_from(position + 1, hosts_.size(), spare - 1)) return true;
  ++kind.left;
  return false;
}

}  // namespace scoria::host

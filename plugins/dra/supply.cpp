#include "supply.hpp"

#include <functional>
#include <numeric>

#include "physical_cards.hpp"

namespace scoria::dra {
namespace {

/// A device whose shares may be of any size needs some count all the same.
constexpr int64_t most_shares = 1024;

/// Returns how many shares the device has room for, if each takes this much of a capacity.
template <typename Size>
int64_t count_shares(const Device& device, const Size& size_of) {
  if (!device.shareable()) return 1;
  Nanos shares = most_shares;
  for (const Capacity& capacity : device.capacities) {
    if (const Nanos size = size_of(capacity); size > 0) shares = std::min(shares, capacity.value / size);
  }
  return static_cast<int64_t>(std::max<Nanos>(shares, 1));
}

Nanos smallest_share(const Capacity& capacity) {
  return std::min(capacity.unasked, capacity.rounded(0).value_or(0));
}

struct Listed {
  const Pool* pool;
  const PoolLayout::Member* member;
};

/// Counts default shares, and of the partitions that overlap as many as can be in use at once.
int64_t count_usable(std::vector<Listed> matches) {
  std::ranges::stable_sort(matches, {}, [](const Listed& match) {
    const std::vector<Draw>& draws = match.member->draws;
    return std::accumulate(draws.begin(), draws.end(), Nanos{0},
                           [](Nanos sum, const Draw& draw) { return sum + draw.amount; });
  });
  std::map<std::pair<const Pool*, size_t>, Nanos> drawn;
  int64_t count = 0;
  for (const Listed& match : matches) {
    const auto is_short = [&](const Draw& draw) {
      return drawn[{match.pool, draw.counter}] + draw.amount > match.pool->layout().counters[draw.counter];
    };
    if (std::ranges::any_of(match.member->draws, is_short)) continue;
    for (const Draw& draw : match.member->draws) drawn[{match.pool, draw.counter}] += draw.amount;
    count += count_shares(*match.member->device, std::mem_fn(&Capacity::unasked));
  }
  return count;
}

struct Counts {
  int64_t allocatable = 0;
  int64_t total = 0;
  std::vector<PhysicalCards::Listed> own;
};

/// A device that several nodes can use is allocatable on each, and in the total of none of them.
Counts count_devices(const DeviceClass& device_class, const Inventory::Listings& listings, const Node* node) {
  const Option any;
  Counts counts;
  std::vector<Listed> own;
  for (const auto& listing : listings) {
    const Slice& slice = listing->slice;
    for (size_t i = 0; i < slice.devices.size(); ++i) {
      const Device& device = slice.devices[i];
      if (node != nullptr && device.location && !device.location->has(*node)) continue;
      if (judge(any, device_class, slice, i).first == Slice::Match::No) continue;
      counts.allocatable += count_shares(device, smallest_share);
      if (slice.location_of(device).node_name.empty() == (node == nullptr)) {
        own.push_back({listing->pool.get(), &listing->pool->layout().member(device)});
        counts.own.emplace_back(&slice, &device);
      }
    }
  }
  counts.total = count_usable(std::move(own));
  return counts;
}

}  // namespace

std::vector<Resource> Supply::resources_of(const std::string& class_name, const Node* node) const {
  // A tenant's claim can name any class, and the host never frees the number of a resource.
  if (!world_.classes.contains(class_name)) return {};
  const Host host = world_.host;
  std::vector<Resource> resources = {host.resource(concat(class_prefix, class_name))};
  const std::string_view name = world_.extended.name_of(class_name);
  if (!name.empty() && (node == nullptr || !lists_itself(host, *node, name)))
    resources.push_back(host.resource(name));
  return resources;
}

void Supply::provide(const scoria_provide_args& question) const {
  if (world_.classes.empty()) return;
  const Node* node = question.node;
  const Inventory::Listings listings =
      node != nullptr ? world_.inventory.listings_of(*node) : world_.inventory.shared_listings();
  if (listings.empty()) return;
  ClassCounts unlisted = node != nullptr ? held_but_unlisted(*node) : ClassCounts();
  PhysicalCards cards(world_.inventory);
  for (const auto& [name, device_class] : world_.classes) {
    const Counts counts = count_devices(device_class, listings, node);
    if (counts.allocatable == 0) continue;
    for (const Resource resource : resources_of(name, node))
      question.add(question.sink, resource, counts.allocatable + unlisted[name],
                   counts.total + unlisted[name]);
    if (node != nullptr) cards.add_class(name, counts.own);
  }
  if (question.struct_size < SCORIA_SIZE_THROUGH(scoria_provide_args, name_model)) return;
  for (const auto& [name, model] : cards.models_by_class()) {
    for (const Resource resource : resources_of(name, node))
      question.name_model(question.sink, resource, &model);
  }
}

/// A pod is charged for a device that has left its slice or its class, which must not hide a device that is
/// free.
ClassCounts Supply::held_but_unlisted(const Node& node) const {
  std::set<std::string> keys;
  for (const Pod* pod : pods_on(node)) {
    if (!Claimant::has_claims(world_, *pod)) continue;
    for (std::string& key : Claimant(world_, *pod).on(&node).keys()) keys.insert(std::move(key));
  }
  ClassCounts counts;
  for (const std::string& key : keys) {
    const std::shared_ptr<const Claim>& claim = world_.book[key].claim;
    if (claim && claim->allocation) add_unlisted(world_, *claim->allocation, counts);
  }
  return counts;
}

void Supply::consume(const scoria_consume_args& question) const {
  Resources taken;
  if (question.node != nullptr) {
    taken = taken_on(*question.pod, *question.node);
  } else {
    for (const auto& [name, count] : plain_.least_of(*question.pod))
      taken.add(world_.host.resource(concat(class_prefix, name)), Quantity(count));
  }
  for (const auto [resource, quantity] : taken) question.add(question.sink, resource, quantity.units());
}

Resources Supply::taken_on(const Pod& pod, const Node& node) const {
  const Claimant claimant = Claimant(world_, pod).on(&node);
  const bool has_costs = world_.inventory.has_node_costs();
  const Holdings holdings = holdings_on(world_, claimant, node, has_costs);
  ClassCounts counts;
  for (const auto& [reference, allocation] : holdings) {
    const ClaimState& state = world_.book[reference->key];
    if (state.is_charged_to_other_than(claimant.uid)) continue;
    const std::shared_ptr<const Claim>& claim = reference->claim(state);
    if (allocation) {
      for (const auto& [name, count] : allocation->by_class) counts[name] += count;
    } else if (claim && (!claimant.bound || state.is_vacated())) {
      add_fewest(*claim, counts);
    }
  }
  Resources taken;
  for (const auto& [name, count] : counts) {
    // The devices of its extended resources are in the request already.
    for (const Resource resource : resources_of(name, &node))
      taken.add(resource, Quantity(count).beyond(Amounts(pod.request)[resource]));
  }
  const Value recorded = Value(pod.object)["status"][node_costs_status];
  if (claimant.bound ? !recorded : !has_costs) return taken;
  const NodeCosts costs(world_, pod);
  taken.add(costs.added_by(claimant.bound ? recorded : world_.host.parse_json(costs.record(holdings))));
  return taken;
}

}  // namespace scoria::dra

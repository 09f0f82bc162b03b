#include "node_costs.hpp"

#include "json.hpp"

namespace scoria::dra {
namespace {

struct Sums {
  NamedAmounts mapped;
  bool as_in_1_36 = false;
  std::map<std::string, std::pair<Nanos, Nanos>> overhead;  ///< It is for the pod, and for each container.
};

Nanos mapped_amount(const NodeCost& cost, const Device& device, const Holding& holding) {
  if (cost.capacity.empty()) return cost.multiplier;
  const auto capacity = std::ranges::find(device.capacities, cost.capacity, &Capacity::name);
  Nanos consumed = capacity != device.capacities.end() ? capacity->value : 0;
  if (holding.share && holding.share->contains(cost.capacity)) consumed = holding.share->at(cost.capacity);
  constexpr Nanos one = 1'000'000'000;
  constexpr Nanos more_than_any_node_has = Nanos{1} << 96;
  Nanos product = 0;
  return __builtin_mul_overflow(consumed, cost.multiplier, &product) ? more_than_any_node_has : product / one;
}

Sums sums_of(const Inventory& inventory, const Allocation& allocation) {
  Sums sums;
  for (const Holding& holding : allocation.taken) {
    const PoolLayout::Member* member = inventory.member_of(holding);
    if (member == nullptr) continue;
    for (const NodeCost& cost : member->device->node_costs) {
      sums.as_in_1_36 |= cost.as_in_1_36;
      if (cost.is_mapped) sums.mapped[cost.resource] += mapped_amount(cost, *member->device, holding);
      if (cost.per_pod + cost.per_container == 0) continue;
      sums.overhead[cost.resource].first += cost.per_pod;
      sums.overhead[cost.resource].second += cost.per_container;
    }
  }
  return sums;
}

std::string member_text(std::string_view key, Nanos amount) {
  return concat(",\"", key, "\":\"", amount_text(amount), "\"");
}

std::string resources_text(const NamedAmounts& amounts) {
  std::string members;
  for (const auto& [name, amount] : amounts)
    device::add_item(members, concat(json_string(name), ":\"", amount_text(amount), "\""));
  return concat(R"(,"resources":{)", members, "}");
}

/// The server drops an empty list, and the record would then never read as it was written.
std::string list_text(std::string_view key, std::span<const std::string> items) {
  return items.empty() ? "" : concat(",\"", key, "\":", json_array(items));
}

}  // namespace

NodeCosts::NodeCosts(World& world, const Pod& pod) : world_(world) {
  const Value spec = pod.spec;
  const Host host = world.host;
  Resources of_containers;
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : spec[list]) {
      for (const Value claim : container["resources"]["claims"]) {
        std::vector<std::string>& names = containers_[std::string(claim["name"].text())];
        if (std::string name = json_string(container["name"].text()); names.empty() || names.back() != name)
          names.push_back(std::move(name));
      }
      if (list != "containers" && container["restartPolicy"].text() != "Always") continue;
      for (const auto& [resource, name] :
           {std::pair(SCORIA_CPU, "cpu"), std::pair(SCORIA_MEMORY, "memory")}) {
        const Value amount = container["resources"]["requests"][name];
        of_containers.add(resource, host.parse_quantity(resource, amount.text()).value_or(Quantity()));
      }
    }
  }
  for (const auto [resource, quantity] : Amounts(pod.request)) {
    if (const Value amount = spec["resources"]["requests"][host.name_of(resource)])
      spare_.set(
          resource,
          host.parse_quantity(resource, amount.text()).value_or(Quantity()).beyond(of_containers[resource]));
  }
}

std::string NodeCosts::record(const Holdings& holdings) const {
  std::vector<std::string> entries;
  for (const auto& [reference, allocation] : holdings) {
    const Sums sums = allocation ? sums_of(world_.inventory, *allocation) : Sums();
    std::vector<std::string> mapping;
    mapping.reserve(sums.mapped.size());
    for (const auto& [name, amount] : sums.mapped)
      mapping.push_back(concat(R"({"name":)", json_string(name), member_text("quantity", amount), "}"));
    std::vector<std::string> overhead;
    overhead.reserve(sums.overhead.size());
    for (const auto& [name, amounts] : sums.overhead) {
      overhead.push_back(concat(R"({"name":)", json_string(name), member_text("perPod", amounts.first),
                                member_text("perContainer", amounts.second), "}"));
    }
    if (mapping.empty() && overhead.empty()) continue;
    const auto users = containers_.find(reference->name);
    entries.push_back(concat(R"({"resourceClaimName":)",
                             json_string(reference->key.substr(reference->key.find('/') + 1)),
                             users != containers_.end() ? list_text("containers", users->second) : "",
                             sums.as_in_1_36 ? resources_text(sums.mapped) : list_text("mapping", mapping),
                             list_text("overhead", overhead), "}"));
  }
  std::ranges::sort(entries);
  return entries.empty() ? "" : json_array(entries);
}

Resources NodeCosts::sum_of(Value record) const {
  Resources sum;
  const auto add = [&](std::string_view name, Value amount, size_t times) {
    if (!amount) return;
    const Resource resource = world_.host.resource(name);
    const Quantity each = world_.host.parse_quantity(resource, amount.text()).value_or(Quantity::unlimited());
    sum.add(resource, std::max(each, Quantity()) * static_cast<int64_t>(times));
  };
  for (const Value entry : record) {
    for (const Value amount : entry["resources"])
      add(amount.key(), amount, 1);  // This is the layout of 1.36.
    for (const Value mapped : entry["mapping"]) add(mapped["name"].text(), mapped["quantity"], 1);
    for (const Value overhead : entry["overhead"]) {
      add(overhead["name"].text(), overhead["perPod"], 1);
      add(overhead["name"].text(), overhead["perContainer"], entry["containers"].size());
    }
  }
  return sum;
}

Resources NodeCosts::added_by(Value record) const {
  Resources sum = sum_of(record);
  for (const Amount included : spare_) sum.erase(included.resource);
  return sum;
}

bool NodeCosts::shares_a_mapped_device(const Claimant& pod, const Holdings& holdings) const {
  return std::ranges::any_of(holdings, [&](const auto& holding) {
    const ClaimState& state = world_.book[holding.first->key];
    const bool has_others = state.users.size() > state.users.count(pod.uid) ||
                            (state.claim && state.claim->reserved_for_others_than(pod.uid));
    return has_others && holding.second && !sums_of(world_.inventory, *holding.second).mapped.empty();
  });
}

Reason NodeCosts::refusal(const Claimant& pod, Amounts request, const Holdings& holdings,
                          const Node& node) const {
  const Host host = world_.host;
  const std::string json = record(holdings);
  if (json.empty()) return 0;
  if (shares_a_mapped_device(pod, holdings))
    return host.pod_reason("on which it would share a device that stands for the node's cpu or memory");
  const Resources costs = sum_of(host.parse_json(json));
  const Cluster& cluster = host.cluster();
  for (const auto [resource, cost] : costs) {
    const std::string_view name = host.name_of(resource);
    const Quantity free =
        Quantity(cluster.allocatable[resource][node.index]) - Quantity(cluster.used[resource][node.index]);
    if (!spare_.find(resource) && request[resource] + cost > free)
      return host.crowding_reason(concat("with too little ", name, " for the pod and its devices"));
    if (cost > spare_.find(resource).value_or(cost))
      return host.pod_reason(concat("whose devices take more ", name, " than its pod-level request leaves"));
  }
  return 0;
}

}  // namespace scoria::dra

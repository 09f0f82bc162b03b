// What MindCluster's whole chips and its slices have in common: a node's chips, and the handover.
#pragma once

#include "device_info.hpp"

namespace scoria::ascend {

/// The plugin adds this once it has seen what a pod really has.
constexpr std::string_view real_chips_key = "huawei.com/AscendReal";
constexpr std::string_view turn_key = "predicate-time";
/// What the plugin puts under that key when it serves the pod.
constexpr std::string_view turn_taken = "18446744073709551615";

/// A node under MindCluster. Card::index is the physical id.
struct Server : device::Board {
  struct State {
    /// False for a chip that is neither listed as free nor named by a pod, which something else must hold.
    bool accounted_for = false;
    bool network_healthy = true;
  };

  std::vector<State> states;  ///< One for each card.

  /// Whether a pod could have the card if no other pod did.
  bool offers(const device::Trial& trial, uint32_t card) const {
    return trial.cards[card].healthy != 0 && states[card].accounted_for;
  }

  std::optional<uint32_t> card_with(int32_t id) const {
    for (uint32_t card = 0; card < cards.size(); ++card) {
      if (cards[card].index == id) return card;
    }
    return std::nullopt;
  }
};

/// The chips that the node's pods hold. `chips_of` reads those of a bound pod, and may refuse.
template <typename Reader>
Ids chips_in_use(const Node& node, Resource resource, const Reader& chips_of) {
  const auto is_bound = [](const Pod& pod) { return static_cast<bool>(Value(pod.spec)["nodeName"]); };
  Ids ids;
  // A pod that is placed but not bound yet has no annotations, so the last inventory must tell.
  for (const scoria_inventory* last : inventories_of(node)) {
    for (uint32_t card = 0; last->count_resource == resource && card < last->card_count; ++card) {
      for (const scoria_tenant& tenant : device::tenants_of(last->cards[card])) {
        if (!is_bound(*tenant.pod)) ids.push_back(last->specs[card]->index);
      }
    }
  }
  for (const Pod* pod : pods_on(node)) {
    if (!is_bound(*pod) || !Amounts(pod->request)[resource].positive()) continue;
    try {
      for (const int32_t id : chips_of(*pod)) ids.push_back(id);
    } catch (const Refusal&) {
      continue;  // The host reports the pod when it decodes it.
    }
  }
  return ids;
}

/// Newer plugins note the address of each chip or slice on the node, under a name that ends in the chip's id.
inline std::set<int32_t> chips_with_addresses(Host host, const Node& node) {
  std::set<int32_t> ids;
  for (const Value entry : host.parse_json(Value(node.annotations)["baseDeviceInfos"].text())) {
    if (const auto id = parse_integer<uint8_t>(entry.key().substr(entry.key().rfind('-') + 1)))
      ids.insert(*id);
  }
  return ids;
}

/// The ConfigMap leaves out the chips that are in use. So a node's chips are those that anything names, and
/// unless those show that the ids do not run from 0, the others up to `count`.
inline void add_chips(Host host, const Node& node, Server& server, const DeviceInfo& info, int32_t count,
                      const Ids& in_use, device::Card sample) {
  constexpr int32_t most = 1024;
  if (count < 1 || count > most) device::refuse("its capacity comes to ", count, " chips");
  std::set<int32_t> ids = chips_with_addresses(host, node);
  for (const auto* listed : {&info.free, &info.unhealthy, &info.network_unhealthy, &info.draining})
    ids.insert(listed->begin(), listed->end());
  for (const int32_t id : in_use) {
    if (std::ssize(ids) < count + std::ssize(info.unhealthy)) ids.insert(id);
  }
  if (ids.empty() || *ids.rbegin() < count) {
    for (int32_t id = 0; id < count; ++id) ids.insert(id);
  }
  sample.model = chip_name_of(node);
  for (const int32_t id : ids) {
    device::Card& card = server.cards.emplace_back(sample);
    card.id = concat(info.kind, '-', id);
    card.index = id;
    card.healthy = !info.unhealthy.contains(id) && !info.switch_failed;
    card.cordoned = info.draining.contains(id);
    const bool named = std::find(in_use.begin(), in_use.end(), id) != in_use.end();
    server.states.push_back({named || info.free.contains(id), !info.network_unhealthy.contains(id)});
  }
  server.has_own_rules = server.follows_pods = server.has_no_lock = true;
}

/// A label or an annotation, which MindCluster takes from the pod's group if the pod lacks it.
inline std::string_view job_setting(const Pod& pod, std::string_view map, std::string_view key) {
  const Value own = Value(pod.object)["metadata"][map][key];
  return (own || pod.job == nullptr ? own : Value(pod.job->object)["metadata"][map][key]).text();
}

/// The container that a record is for: the last that asks for the resource.
inline uint32_t asking_container(Host host, const Pod& pod, std::string_view resource) {
  uint32_t index = std::max(device::container_count(pod), 1U) - 1;
  while (index > 0 && !device::container_at(host, pod, index).wants(resource)) --index;
  return index;
}

/// Why the plugin could not serve the pod, in words that follow "whose plugin". Empty if it could.
inline std::string_view handover_obstacle(const Pod& pod, const device::Request& request) {
  // The annotation is the pod's and is used once, and the plugin looks for limits in app containers only.
  if (request.demands.size() > 1 || request.demands[0].container < device::init_count(pod))
    return "serves one container of a pod, and no init container or sidecar";
  // The plugin would never correct it, and the pod would be booked on the chips that it names.
  if (Value(pod.annotations)[real_chips_key]) return "must be the first to set huawei.com/AscendReal";
  return "";
}

inline void write_chips(const device::Writer& writer, std::string_view resource, std::string_view chips) {
  writer.annotate(resource, chips);
  writer.annotate(turn_key, writer.nanoseconds());
}

}  // namespace scoria::ascend

#include "core/engine/network.hpp"

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr int wired_nodes = 5;
constexpr int rack_count = 3;
constexpr int spine_count = 2;

/// -1 for a tier that does not exist.
std::optional<int64_t> hard_tier(Value topology) {
  if (!topology || topology["mode"].text() == "soft") return std::nullopt;
  if (const Value name = topology["highestTierName"]) return name.text() == "tier-1" ? 1 : -1;
  return topology["highestTierAllowed"].integer();
}

std::string_view part_of(const Pod& pod) {
  return Value(pod.view.labels)["part"].text();
}

}  // namespace

std::string Network::rewire() {
  if (!hypernodes_.empty() && below(25) != 0) return "";
  hypernodes_.clear();
  std::map<std::string, std::string> members;
  const auto link = [&](std::string_view type, const std::string& child, const std::string& parent) {
    members[parent] += member_yaml(type, child) + ", ";
    const std::set<std::string> nodes = type == "Node" ? std::set{child} : hypernodes_[child].second;
    hypernodes_[parent].second.insert(nodes.begin(), nodes.end());
  };
  for (int rack = 0; rack < rack_count; ++rack) hypernodes_[concat("rack", rack)].first = 1;
  for (int spine = 0; spine < spine_count; ++spine) hypernodes_[concat("spine", spine)].first = 2;
  for (int node = 0; node < wired_nodes; ++node) {
    for (int links = below(12) == 0 ? 2 : 1; links > 0; --links)
      link("Node", concat("n", node), concat("rack", below(rack_count)));
  }
  for (int rack = 0; rack < rack_count; ++rack) {
    for (int links = below(12) == 0 ? 2 : 1; links > 0; --links)
      link("HyperNode", concat("rack", rack), concat("spine", below(spine_count)));
  }
  std::string yaml;
  for (const auto& [name, content] : hypernodes_) yaml += hypernode_yaml(name, content.first, members[name]);
  return yaml;
}

std::string Network::topology() {
  constexpr auto choices = std::to_array<std::string_view>(
      {"highestTierAllowed: 1", "highestTierAllowed: 2", "highestTierName: tier-1", "mode: soft"});
  return concat("networkTopology: {",
                below(30) == 0 ? "highestTierName: unknown" : choices.at(static_cast<size_t>(below(4))), "}");
}

std::string Network::group_spec() {
  std::string spec = below(3) != 0 ? ", " + topology() : "";
  if (below(2) == 0) return spec;
  const int size = 1 + below(2);
  const int needed = below(3);
  return concat(spec, ", subGroupPolicy: [{name: s, matchLabelKeys: [part], subGroupSize: ", size,
                ", minSubGroups: ", needed, ", ", below(3) != 0 ? topology() : "", "}]");
}

std::string Network::annotations() {
  return below(4) == 0 ? concat(", volcano.sh/network-topology-highest-tier: '", 1 + below(2), "'") : "";
}

bool Network::within(int64_t tier, const std::vector<const Pod*>& pods) const {
  return std::ranges::any_of(hypernodes_, [&](const auto& entry) {
    return entry.second.first <= tier && std::ranges::all_of(pods, [&](const Pod* pod) {
             const Node* node = pod->allocation.node;
             return node == nullptr || !node->present || entry.second.second.contains(node->name);
           });
  });
}

std::vector<std::string> Network::audit(const Cluster& cluster, const Decision& decision) {
  std::vector<std::string> lines;
  for (const Bind& bind : decision.binds) audit(cluster.pods.at(bind.pod.uid), lines);
  return lines;
}

void Network::audit(const Pod& pod, std::vector<std::string>& lines) {
  const Value spec = Value(pod.job->view.object)["spec"];
  std::vector<const Pod*> started;
  std::ranges::copy_if(pod.job->pods, std::back_inserter(started), [](const Pod* each) {
    return each->state() == PodState::Binding || each->state() == PodState::Bound ||
           each->state() == PodState::Succeeded;
  });
  const auto check = [&](std::optional<int64_t> tier, std::string_view whose) {
    confined_binds += tier ? 1 : 0;
    if (tier && !within(*tier, started))
      lines.push_back(concat(pod.full_name(), " takes its ", whose, " beyond tier ", *tier));
  };
  check(hard_tier(spec["networkTopology"]), "job");
  check(Value(pod.view.annotations)["volcano.sh/network-topology-highest-tier"].integer(), "job");

  const Value policy = spec["subGroupPolicy"].at(0);
  if (!policy) return;
  ++subgroup_binds;
  const int64_t size = policy["subGroupSize"].integer().value();
  std::map<std::string_view, int64_t> sizes;
  for (const Pod* each : started) ++sizes[part_of(*each)];
  for (const Pod* each : pod.job->held) ++sizes[part_of(*each)];
  const auto complete = std::ranges::count_if(sizes, [&](const auto& entry) { return entry.second >= size; });
  if (complete < policy["minSubGroups"].integer())
    lines.push_back(concat(pod.full_name(), " starts with too few subgroups"));
  std::erase_if(started, [&](const Pod* each) { return part_of(*each) != part_of(pod); });
  if (std::ssize(started) < size) lines.push_back(concat(pod.full_name(), " starts without its subgroup"));
  check(hard_tier(policy["networkTopology"]), "subgroup");
}

}  // namespace scoria::host

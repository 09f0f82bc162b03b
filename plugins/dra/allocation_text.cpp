#include "allocation_text.hpp"

#include <random>

#include "json.hpp"
#include "scoria/timestamp.hpp"

namespace scoria::dra {
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

/// Equal calls must give equal decisions, so the UUID is drawn from a seed that no other share has.
std::string share_id(std::string_view seed) {
  std::seed_seq source(seed.begin(), seed.end());
  std::array<uint32_t, 4> words{};
  source.generate(words.begin(), words.end());
  std::string id = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
  size_t used = 0;
  for (char& letter : id) {
    if (letter != 'x') continue;
    letter = std::string_view("0123456789abcdef")[(words[used / 8] >> (used % 8 * 4)) & 15U];
    ++used;
  }
  return id;
}

std::string share_members(const Pick& pick, std::string_view seed) {
  const std::vector<Capacity>& capacities = pick.item->device().capacities;
  const Share share = share_of(capacities, pick.option->capacity).value();
  std::string amounts;
  for (size_t i = 0; i < share.size(); ++i)
    device::add_item(amounts, concat(json_string(capacities[i].name), ":\"", amount_text(share[i]), "\""));
  return concat(R"(,"shareID":")", share_id(seed), "\"",
                amounts.empty() ? "" : concat(R"(,"consumedCapacity":{)", amounts, "}"));
}

std::string result_text(const Claim& claim, const Pick& pick, int64_t now) {
  const Slice& slice = *pick.item->slice;
  const Device& device = pick.item->device();
  const Option& option = *pick.option;
  std::string members =
      concat(R"("request":)", json_string(option.name), R"(,"driver":)", json_string(slice.driver),
             R"(,"pool":)", json_string(slice.pool), R"(,"device":)", json_string(device.name));
  if (device.shareable()) members += share_members(pick, concat(claim.uid, claim.name, members, now));
  if (option.admin) members += R"(,"adminAccess":true)";
  // The controller that evicts for NoExecute reads the tolerations from here.
  if (!option.tolerations.empty()) members += concat(R"(,"tolerations":)", option.tolerations_json);
  if (!device.binding_conditions.empty())
    members += concat(R"(,"bindingConditions":)", json_strings(device.binding_conditions));
  if (!device.failure_conditions.empty())
    members += concat(R"(,"bindingFailureConditions":)", json_strings(device.failure_conditions));
  return concat("{", members, "}");
}

std::string config_text(std::string_view source, const std::vector<std::string>& requests,
                        std::string_view opaque) {
  return concat(R"({"source":")", source, "\",",
                requests.empty() ? "" : concat(R"("requests":)", json_strings(requests), ","), R"("opaque":)",
                opaque, "}");
}

/// Drivers let later entries override earlier ones, so the claim's come last.
std::vector<std::string> configs_of(const Claim& claim, std::span<const Pick> picks,
                                    const DeviceClasses& classes) {
  std::vector<std::string> class_names;
  std::map<std::string, std::vector<std::string>> requests_by_class;
  for (const Pick& pick : picks) {
    add_once(class_names, pick.option->class_name);
    add_once(requests_by_class[pick.option->class_name], pick.option->name);
  }
  std::vector<std::string> configs;
  for (const std::string& name : class_names) {
    for (const std::string& opaque : classes.find(name)->second.configs)
      configs.push_back(config_text("FromClass", requests_by_class[name], opaque));
  }
  for (const Claim::Config& config : claim.configs) {
    const auto applies = [&](const Pick& pick) { return pick.option->named_in(config.requests); };
    if (config.requests.empty() || std::ranges::any_of(picks, applies))
      configs.push_back(config_text("FromClaim", config.requests, config.opaque));
  }
  return configs;
}

/// The members of the one term that all the devices' nodes match. Empty if every node does.
std::string node_term_of(std::span<const Pick> picks, const Node& node) {
  if (ties_to_node(picks)) {
    return concat(R"("matchFields":[{"key":"metadata.name","operator":"In","values":[)",
                  json_string(text(node.name)), "]}]");
  }
  std::map<std::string, std::vector<std::string>> requirements;
  for (const Pick& pick : picks) {
    for (const auto& [field, list] : pick.item->slice->location_of(pick.item->device()).requirements) {
      for (const std::string& requirement : list) add_once(requirements[field], requirement);
    }
  }
  std::string members;
  for (const auto& [field, list] : requirements)
    device::add_item(members, concat(json_string(field), ":", json_array(list)));
  return members;
}

}  // namespace

bool ties_to_node(std::span<const Pick> picks) {
  return std::ranges::any_of(picks, [](const Pick& pick) {
    const Device& device = pick.item->device();
    return device.binds_to_node || !pick.item->slice->location_of(device).node_name.empty();
  });
}

std::string allocation_text(const Claim& claim, std::span<const Pick> picks, const DeviceClasses& classes,
                            const Node& node, int64_t now) {
  std::vector<std::string> results;
  for (const Pick& pick : picks) results.push_back(result_text(claim, pick, now));
  const std::vector<std::string> configs = configs_of(claim, picks, classes);
  const std::string term = node_term_of(picks, node);
  const bool waits = std::ranges::any_of(
      picks, [](const Pick& pick) { return !pick.item->device().binding_conditions.empty(); });
  return concat(R"({"devices":{"results":)", json_array(results),
                configs.empty() ? "" : concat(R"(,"config":)", json_array(configs)), "}",
                term.empty() ? "" : concat(R"(,"nodeSelector":{"nodeSelectorTerms":[{)", term, "}]}"),
                waits ? concat(R"(,"allocationTimestamp":")", timestamp_text(now), "\"") : "", "}");
}

}  // namespace scoria::dra

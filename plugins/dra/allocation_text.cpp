#include "allocation_text.hpp"

#include "json.hpp"

namespace scoria::dra {
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

std::string result_text(const Pick& pick) {
  const Slice& slice = *pick.item->slice;
  return concat(R"({"request":)", json_string(pick.option->name), R"(,"driver":)", json_string(slice.driver),
                R"(,"pool":)", json_string(slice.pool), R"(,"device":)",
                json_string(pick.item->device().name), pick.option->admin ? R"(,"adminAccess":true})" : "}");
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
std::string node_term_of(std::span<const Pick> picks) {
  std::map<std::string, std::vector<std::string>> requirements;
  for (const Pick& pick : picks) {
    const Slice& slice = *pick.item->slice;
    if (!slice.node_name.empty()) {
      return concat(R"("matchFields":[{"key":"metadata.name","operator":"In","values":[)",
                    json_string(slice.node_name), "]}]");
    }
    for (const auto& [field, list] : slice.requirements) {
      for (const std::string& requirement : list) add_once(requirements[field], requirement);
    }
  }
  std::string members;
  for (const auto& [field, list] : requirements)
    device::add_item(members, concat(json_string(field), ":", json_array(list)));
  return members;
}

}  // namespace

std::string allocation_text(const Claim& claim, std::span<const Pick> picks, const DeviceClasses& classes) {
  std::vector<std::string> results;
  for (const Pick& pick : picks) results.push_back(result_text(pick));
  const std::vector<std::string> configs = configs_of(claim, picks, classes);
  const std::string term = node_term_of(picks);
  return concat(R"({"devices":{"results":)", json_array(results),
                configs.empty() ? "" : concat(R"(,"config":)", json_array(configs)), "}",
                term.empty() ? "" : concat(R"(,"nodeSelector":{"nodeSelectorTerms":[{)", term, "}]}"), "}");
}

}  // namespace scoria::dra

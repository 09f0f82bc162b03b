#include "core/config/config_text.hpp"

#include "base/json/writer.hpp"
#include "base/text.hpp"

namespace scoria::host {
namespace {

/// TOML takes JSON's strings, except for a bare DEL.
std::string toml_string(std::string_view words) {
  return respelled(json_string(words), "\x7F", {"\\u007F"});
}

std::string toml_value(Value value) {
  if (value.is_array()) return json_array(value, toml_value);
  if (!value.is_object())
    return value.kind() == SCORIA_STRING ? toml_string(value.text()) : std::string(value.text());
  std::vector<std::string> members;
  members.reserve(value.size());
  for (const Value member : value)
    members.push_back(concat(toml_string(member.key()), " = ", toml_value(member)));
  return concat("{", listed(members), "}");
}

std::string label_text(const std::pair<std::string, std::string>& label) {
  return concat(label.first, "=", label.second);
}

std::string maintenance_text(const LabelMaintenance& entry) {
  std::vector<std::string> windows;
  windows.reserve(entry.windows.size());
  for (const MaintenanceWindow& window : entry.windows) {
    const auto spell = [&](Millis time) {
      return window.daily ? format_time(time).substr(std::string_view("1970-01-01T").size(), 5)
                          : format_time(time);
    };
    windows.push_back(concat(spell(window.start), "/", spell(window.end)));
  }
  return toml_string(concat(label_text(entry.label), " ", listed(windows, ",")));
}

std::string actions_text(const Actions& actions) {
  const auto& [enqueue, allocate, backfill, preempt, reclaim] = actions;
  std::vector<std::string_view> names;
  for (const auto& [name, is_on] : {std::pair{"enqueue", enqueue},
                                    {"allocate", allocate},
                                    {"backfill", backfill},
                                    {"preempt", preempt},
                                    {"reclaim", reclaim}}) {
    if (is_on) names.emplace_back(name);
  }
  return json_array(names, toml_string);
}

std::string scheduler_text(const Settings& settings) {
  // A new setting breaks this binding, so that it cannot be forgotten below.
  const auto& [names, actions, default_queue, autoscaling, node_selector, trial, owner_wait, hold_timeout,
               longest_grace_wait, admission_timeout, starvation_timeout, gang_timeout, replacement_timeout,
               maintenance_lead, maintenance, proposals_per_minute, prebind_timeout, eviction_budget,
               search_budget, cache_bytes, slow] = settings;
  const auto duration = [](Millis time) {
    return time % 1000 == 0 ? concat('"', time / 1000, "s\"") : concat('"', time, "ms\"");
  };
  const std::vector<std::pair<std::string_view, std::string>> values = {
      {"names", json_array(names, toml_string)},
      {"actions", actions_text(actions)},
      {"default_queue", toml_string(default_queue)},
      {"autoscaling", autoscaling ? "true" : "false"},
      {"node_selector",
       json_array(node_selector, [](const auto& label) { return toml_string(label_text(label)); })},
      {"trial", trial ? "true" : "false"},
      {"owner_wait", duration(owner_wait)},
      {"hold_timeout", duration(hold_timeout)},
      {"longest_grace_wait", duration(longest_grace_wait)},
      {"admission_timeout", duration(admission_timeout)},
      {"starvation_timeout", duration(starvation_timeout)},
      {"gang_timeout", duration(gang_timeout)},
      {"replacement_timeout", duration(replacement_timeout)},
      {"maintenance_lead", duration(maintenance_lead)},
      {"maintenance", json_array(maintenance, maintenance_text)},
      {"proposals_per_minute", concat(proposals_per_minute)},
      {"prebind_timeout", duration(prebind_timeout)},
      {"eviction_budget", concat(eviction_budget)},
      {"search_budget", concat(search_budget)},
      {"cache_mib", concat(cache_bytes >> 20)}};
  std::string toml = "[scheduler]\n";
  for (const auto& [key, value] : values) toml += concat(key, " = ", value, "\n");
  return toml;
}

std::string entry_text(std::string_view section, const PluginEntry& entry) {
  std::string toml = concat("\n[[", section, "]]\nname = ", toml_string(entry.name), "\n");
  if (!entry.path.empty()) toml += concat("path = ", toml_string(entry.path.filename().string()), "\n");
  if (entry.weight != 1) toml += concat("weight = ", entry.weight, "\n");
  if (!entry.arguments.root().empty()) toml += concat("args = ", toml_value(entry.arguments.root()), "\n");
  return toml;
}

}  // namespace

std::string portable_text(const Config& config) {
  std::string toml = scheduler_text(config.settings);
  for (const PluginEntry& entry : config.plugins) toml += entry_text("plugin", entry);
  for (const PluginEntry& entry : config.devices) toml += entry_text("device", entry);
  return toml;
}

}  // namespace scoria::host

#include "core/engine/state_keeper.hpp"

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "core/engine/saved_holds.hpp"
#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

constexpr int64_t section_version = 1;
constexpr size_t most_usage_bytes = 300'000;
constexpr std::string_view usage_section = "usage";
constexpr std::string_view holds_section = "holds";

std::string section_of(const UpkeepHook& plugin) {
  std::string id = plugin.state_name();
  std::ranges::replace_if(
      id,
      [](char each) {
        return std::isalnum(static_cast<unsigned char>(each)) == 0 && each != '.' && each != '-';
      },
      '_');
  return id.empty() ? id : "plugin." + id;
}

}  // namespace

SavedState StateKeeper::save() {
  const auto store = [this](std::string_view name, std::string_view state) {
    if (refused_.contains(std::string(name))) return;
    stored_[std::string(name)] = JsonObject()
                                     .number("version", section_version)
                                     .number("saved", context_.now())
                                     .raw("state", state)
                                     .json();
  };
  store(usage_section, to_json(context_.accounting.usage(), most_usage_bytes));
  store(holds_section, holds_to_json(context_));
  for (const auto& plugin : context_.hooks.upkeeps) {
    if (const std::optional<std::string> state = plugin->save()) store(section_of(*plugin), *state);
  }
  return stored_;
}

std::vector<std::string> StateKeeper::restore(const SavedState& state) {
  std::vector<std::string> problems;
  stored_ = state;
  refused_.clear();
  for (const auto& [name, json] : state) {
    const Status status = restore_section(name, json);
    if (status.ok()) continue;
    refused_.insert(name);
    problems.push_back(concat("its section ", name, " is left as it is, and not used: ", status.message));
  }
  return problems;
}

Status StateKeeper::restore_section(const std::string& name, const std::string& json) {
  const auto plugin =
      std::ranges::find(context_.hooks.upkeeps, name, [](const auto& each) { return section_of(*each); });
  if (name != usage_section && name != holds_section && plugin == context_.hooks.upkeeps.end())
    return {Status::Skip};
  const Document document = parse_json(json).value_or(Document());
  const Value root = document.root();
  const int64_t version = root["version"].integer().value_or(0);
  const Millis saved = root["saved"].integer().value_or(-1);
  if (version > section_version)
    return Status::no(concat("it has version ", version, ", and this Scoria reads up to ", section_version));
  Status damaged = Status::no("it is damaged");
  if (version < 1 || saved < 0 || root["state"].raw() == nullptr) return damaged;
  if (name == holds_section) return restore_holds(context_, root["state"]) ? Status() : damaged;
  if (name != usage_section) return (*plugin)->restore(root["state"], std::min(saved, context_.now()));
  const std::optional<Usage> usage = usage_from(root["state"]);
  if (!usage) return damaged;
  context_.accounting.restore(*usage, saved, past_allocation_);
  return {};
}

}  // namespace scoria::host

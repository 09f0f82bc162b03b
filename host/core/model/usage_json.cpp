#include "core/model/usage_json.hpp"

#include <algorithm>
#include <limits>

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

using AccountEntry = std::pair<UsageKey, Usage::Account>;

std::string account_row(const AccountEntry& entry) {
  const auto& [key, sums] = entry;
  return concat('[', json_string(key.queue), ',', json_string(key.namespace_name), ',',
                json_string(key.model), ',', sums.used, ',', sums.lost, ']');
}

std::string whole_usage_json(const Usage& usage) {
  JsonObject idle;
  for (size_t cause = 0; cause < usage.idle.size(); ++cause)
    idle.number(idle_cause_names[cause], usage.idle[cause]);
  return JsonObject()
      .raw("accounts", json_array(usage.accounts, account_row))
      .object("idle", idle)
      .number("gaps", usage.gaps)
      .json();
}

/// The largest accounts stay as they are, as far as their rows fit in `kept_bytes`.
void merge_smallest(Usage& usage, size_t kept_bytes, bool keeps_queue_and_model) {
  std::vector<AccountEntry> entries(usage.accounts.begin(), usage.accounts.end());
  std::ranges::stable_sort(entries, std::greater(),
                           [](const AccountEntry& each) { return each.second.used; });
  usage.accounts.clear();
  size_t bytes = 0;
  for (AccountEntry& entry : entries) {
    auto& [key, sums] = entry;
    bytes += account_row(entry).size() + 1;
    if (bytes > kept_bytes) key.namespace_name = merged_name;
    if (bytes > kept_bytes && !keeps_queue_and_model) key.queue = key.model = merged_name;
    usage.accounts[key].used += sums.used;
    usage.accounts[key].lost += sums.lost;
  }
}

}  // namespace

std::string to_json(Usage usage, size_t most_bytes) {
  std::string json = whole_usage_json(usage);
  for (const bool keeps_queue_and_model : {true, false}) {
    if (json.size() <= most_bytes) break;
    merge_smallest(usage, most_bytes / 4 * 3, keeps_queue_and_model);
    json = whole_usage_json(usage);
  }
  return json;
}

std::optional<Usage> usage_from(Value json) {
  bool sound = json["accounts"].is_array();
  int64_t room = std::numeric_limits<int64_t>::max() / 2;
  const auto sum = [&](Value field) {
    // Whoever adds the sums up must not overflow. The limit is a million cards for a hundred years.
    const int64_t number = field.integer().value_or(-1);
    sound &= number >= 0 && number < room;
    if (sound) room -= number;
    return number;
  };
  Usage usage{.gaps = sum(json["gaps"])};
  for (size_t cause = 0; cause < usage.idle.size(); ++cause)
    usage.idle[cause] = sum(json["idle"][idle_cause_names[cause]]);
  for (const Value row : json["accounts"]) {
    usage.accounts[{concat(row.at(0).text()), concat(row.at(1).text()), concat(row.at(2).text())}] = {
        sum(row.at(3)), sum(row.at(4))};
  }
  return sound ? std::optional(std::move(usage)) : std::nullopt;
}

}  // namespace scoria::host

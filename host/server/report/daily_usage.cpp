#include "server/report/daily_usage.hpp"

#include "base/json/reader.hpp"
#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

/// Sums of a year of days must not overflow either.
std::optional<Usage> day_from(Value json) {
  constexpr int64_t most_in_a_day = 100'000'000 * one_day;
  std::optional<Usage> usage = usage_from(json);
  if (!usage) return usage;
  int64_t total = usage->gaps;
  for (const int64_t idle : usage->idle) total += idle;
  for (const auto& [key, sums] : usage->accounts) total += sums.used + sums.lost;
  return total <= most_in_a_day ? usage : std::nullopt;
}

Status read_month(Value config_map, DailyUsage& days) {
  Status status;
  for (const Value entry : config_map["data"]) {
    if (!is_date(entry.key())) continue;
    std::optional<Usage> usage = day_from(parse_json(entry.text()).value_or(Document()).root());
    // The state's own copy of a day is the later one, so it is not replaced.
    if (usage) days.try_emplace(std::string(entry.key()), std::move(*usage));
    if (!usage) status = Status::no(concat("its day ", entry.key(), " is damaged"));
  }
  return status;
}

}  // namespace

std::string date_of(Millis time) {
  const std::string spelling = format_time(time);
  return spelling.substr(0, spelling.find('T'));
}

bool is_date(std::string_view key) {
  return key.size() == date_of(0).size() && parse_time(concat(key, "T00:00:00Z"));
}

void add_usage(Usage& sum, const Usage& more) {
  for (const auto& [key, sums] : more.accounts) {
    sum.accounts[key].used += sums.used;
    sum.accounts[key].lost += sums.lost;
  }
  for (size_t cause = 0; cause < sum.idle.size(); ++cause) sum.idle[cause] += more.idle[cause];
  sum.gaps += more.gaps;
}

Status read_open_days(Value state_config_map, DailyUsage& days) {
  const Value text = state_config_map["data"][open_days_key];
  if (!text) return {Status::Skip};
  const Document section = parse_json(text.text()).value_or(Document());
  Status status = check_section(section.root());
  DailyUsage found;
  for (const Value entry : status.ok() ? section.root()["state"] : Value()) {
    std::optional<Usage> usage = is_date(entry.key()) ? day_from(entry) : std::nullopt;
    if (usage) found.emplace(entry.key(), std::move(*usage));
    if (!usage) status = Status::no("it is damaged");
  }
  if (!status.ok())
    return Status::no(
        concat("its section ", open_days_key, " is left as it is, and not used: ", status.message));
  for (auto& [date, usage] : found) days[date] = std::move(usage);
  return {};
}

DailyUsage read_daily_usage(std::span<const Value> config_maps, std::vector<std::string>& problems) {
  DailyUsage days;
  for (const Value config_map : config_maps) {
    const Value metadata = config_map["metadata"];
    const bool is_state = metadata["labels"][stored_label].text() == state_role;
    Status status = check_stored(config_map);
    if (status.ok()) status = is_state ? read_open_days(config_map, days) : read_month(config_map, days);
    if (status.ok()) continue;
    problems.push_back(concat("ConfigMap ", metadata["namespace"].text(), "/", metadata["name"].text(), ": ",
                              status.message));
  }
  return days;
}

}  // namespace scoria::host

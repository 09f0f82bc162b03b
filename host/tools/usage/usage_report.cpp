#include "tools/usage/usage_report.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/csv_text.hpp"
#include "base/table.hpp"

namespace scoria::host {
namespace {

Usage total_of(const DailyUsage& days) {
  Usage total;
  for (const auto& [date, usage] : days) add_usage(total, usage);
  return total;
}

/// Seven decimals keep every millisecond apart.
std::string exact_hours(Millis amount) {
  std::string digits = fmt::format("{:.7f}", in_hours(amount));
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return digits;
}

std::string rounded_hours(Millis amount) {
  return fmt::format("{:.2f}", in_hours(amount));
}

JsonObject& add_sums(JsonObject& object, const Usage& usage) {
  const std::string accounts = json_array(usage.accounts, [](const auto& entry) {
    const auto& [key, sums] = entry;
    return JsonObject()
        .text("queue", key.queue)
        .text("namespace", key.namespace_name)
        .text("model", key.model)
        .raw("hours", exact_hours(sums.used))
        .raw("lostHours", exact_hours(sums.lost))
        .json();
  });
  JsonObject idle;
  for (size_t cause = 0; cause < usage.idle.size(); ++cause)
    idle.raw(idle_cause_names[cause], exact_hours(usage.idle[cause]));
  return object.raw("used", accounts).object("idleHours", idle).raw("gapHours", exact_hours(usage.gaps));
}

/// A spreadsheet would also turn the namespaces 007, 1e5, 2026-03 and true into other values.
std::string name_field(std::string_view name) {
  const bool is_numeric =
      name.find_first_of("0123456789") == 0 && name.find_first_not_of("0123456789.-/:eE") == name.npos;
  return csv_field(concat(is_numeric || name == "true" || name == "false" ? "'" : "", name));
}

}  // namespace

std::string usage_table(const UsageReport& report) {
  if (report.days.empty()) return "No usage has been stored for this time.\n";
  const Usage total = total_of(report.days);
  std::vector<std::pair<UsageKey, Usage::Account>> accounts(total.accounts.begin(), total.accounts.end());
  std::ranges::stable_sort(accounts, std::greater(), [](const auto& entry) { return entry.second.used; });
  Millis used = 0;
  for (const auto& [key, sums] : accounts) used += sums.used;
  const Millis capacity = std::accumulate(total.idle.begin(), total.idle.end(), used);
  const auto share = [capacity](Millis amount) {
    return fmt::format("{:.1f}%", 100 * in_hours(amount) / in_hours(std::max<Millis>(capacity, 1)));
  };

  Table users({"QUEUE", "NAMESPACE", "MODEL", "HOURS", "SHARE", "LOST"});
  for (const auto& [key, sums] : accounts) {
    users.add({key.queue.empty() ? std::string("(none)") : key.queue, key.namespace_name, key.model,
               rounded_hours(sums.used), share(sums.used), sums.lost > 0 ? rounded_hours(sums.lost) : ""});
  }
  Table causes({"IDLE", "HOURS", "SHARE"});
  for (size_t cause = 0; cause < total.idle.size(); ++cause) {
    if (total.idle[cause] > 0)
      causes.add({idle_cause_names[cause], rounded_hours(total.idle[cause]), share(total.idle[cause])});
  }
  std::string text = concat("From ", report.days.begin()->first, " to ",
                            report.saved ? format_time(*report.saved) : report.days.rbegin()->first,
                            ", pods used ", rounded_hours(used), " of ", rounded_hours(capacity),
                            " accelerator-hours (", share(used), ").\n");
  if (rounded_hours(total.gaps) != rounded_hours(0))
    text += concat("No scheduler was counting for ", rounded_hours(total.gaps), " hours.\n");
  for (const std::string& table : {users.render(), causes.render()})
    text += concat(table.empty() ? "" : "\n", table);
  return text;
}

std::string usage_json(const UsageReport& report) {
  JsonObject object;
  object.raw("from", report.days.empty() ? "null" : json_string(report.days.begin()->first));
  object.raw("saved", report.saved ? json_string(format_time(*report.saved)) : "null");
  add_sums(object, total_of(report.days))
      .raw("days", json_array(report.days, [](const auto& day) {
             return add_sums(JsonObject().text("date", day.first), day.second).json();
           }));
  return indented(object.json());
}

std::string usage_csv(const UsageReport& report) {
  std::string csv = "date,queue,namespace,model,idle_cause,hours,lost_hours\n";
  for (const auto& [date, usage] : report.days) {
    for (const auto& [key, sums] : usage.accounts) {
      csv += fmt::format("{},{},{},{},,{},{}\n", date, name_field(key.queue), name_field(key.namespace_name),
                         name_field(key.model), exact_hours(sums.used), exact_hours(sums.lost));
    }
    for (size_t cause = 0; cause < usage.idle.size(); ++cause) {
      if (usage.idle[cause] > 0)
        csv += fmt::format("{},,,,{},{},\n", date, idle_cause_names[cause], exact_hours(usage.idle[cause]));
    }
  }
  return csv;
}

}  // namespace scoria::host

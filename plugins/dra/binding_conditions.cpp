#include "binding_conditions.hpp"

#include "scoria/timestamp.hpp"

namespace scoria::dra {
namespace {

constexpr int64_t minutes_to_wait = 10;

/// A driver may report on each share of a device, or on the device as a whole.
bool is_reported(Value reports, Value result, std::string_view type) {
  const auto is_met = [&](Value condition) {
    return condition["type"].text() == type && condition["status"].text() == "True";
  };
  return std::any_of(reports.begin(), reports.end(), [&](Value report) {
    const auto agrees = [&](std::string_view field) { return report[field].text() == result[field].text(); };
    const Value conditions = report["conditions"];
    return agrees("device") && agrees("pool") && agrees("driver") &&
           (!report["shareID"] || agrees("shareID")) &&
           std::any_of(conditions.begin(), conditions.end(), is_met);
  });
}

}  // namespace

BindingConditions::BindingConditions(Value status) {
  const Value reports = status["devices"];
  for (const Value result : status["allocation"]["devices"]["results"]) {
    const auto title = [&](Value type) {
      return concat("condition ", type.text(), " of device ", result["device"].text());
    };
    for (const Value type : result["bindingConditions"]) {
      if (awaited_.empty() && !is_reported(reports, result, type.text())) awaited_ = title(type);
    }
    for (const Value type : result["bindingFailureConditions"]) {
      if (failure_.empty() && is_reported(reports, result, type.text()))
        failure_ = concat("has the failure ", title(type));
    }
  }
  if (!awaited_.empty()) allocated_at_ = parse_timestamp(status["allocation"]["allocationTimestamp"].text());
}

std::string BindingConditions::failure(int64_t now) const {
  if (!failure_.empty() || !allocated_at_ || now < *allocated_at_ + minutes_to_wait * 60'000) return failure_;
  return concat("has waited ", minutes_to_wait, " minutes for ", awaited_);
}

}  // namespace scoria::dra

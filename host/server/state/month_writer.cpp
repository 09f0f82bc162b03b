#include "server/state/month_writer.hpp"

#include <spdlog/spdlog.h>

#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

constexpr std::chrono::hours between_month_failures(1);

std::string month_of(const std::string& date) {
  return date.substr(0, date.rfind('-'));
}

}  // namespace

void MonthWriter::write_days_before(Millis time) {
  if (busy() || context_.env.now() < next_try_) return;
  time_ = time;
  for (const auto& [date, usage] : days_) {
    if (date < date_of(time) && (months_.empty() || months_.back() != month_of(date)))
      months_.push_back(month_of(date));
  }
  if (busy()) read_month();
}

bool MonthWriter::is_due(std::string_view date) const {
  return date.starts_with(months_.front()) && date < date_of(time_);
}

void MonthWriter::read_month() {
  const std::string& month = months_.front();
  const int number = parse_integer<int>(month.substr(month.rfind('-') + 1)).value_or(1);
  config_map_ = std::make_unique<StoredConfigMap>(context_, context_.place.month_name(number), month_role);
  config_map_->read([this](const Status& status) { status.ok() ? write_month() : end_month(status); });
}

void MonthWriter::write_month() {
  const Value old = config_map_->object()["data"];
  const std::string oldest = date_of(time_ - days_kept_for);
  JsonObject data(old);
  for (const Value entry : old) {
    if (entry.key() < oldest) data.omit(entry.key());
  }
  for (const auto& [date, usage] : days_) {
    if (is_due(date)) data.text(date, to_json(usage, most_day_bytes));
  }
  config_map_->write(std::move(data), {}, [this](const Status& status) { end_month(status); });
}

void MonthWriter::end_month(const Status& status) {
  if (status.kind == Status::Yes) {
    std::erase_if(days_, [this](const auto& day) { return is_due(day.first); });
  } else {
    spdlog::warn("the daily sums of {} stay out of {} for now: {}", months_.front(), config_map_->title(),
                 status.message);
    next_try_ = context_.env.now() + between_month_failures;
  }
  months_.pop_front();
  if (busy()) read_month();
}

}  // namespace scoria::host

#include "server/state/daily_sums.hpp"

#include "core/model/tally.hpp"
#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

/// A sum that has fallen was started afresh.
int64_t growth_of(int64_t before, int64_t after) {
  return after >= before ? after - before : after;
}

/// Accounts may have been closed or merged in between, so one field is followed at each level of merging.
/// What no named account explains goes to the merged one, and the total is exact.
void add_growth(const Usage& before, const Usage& after, int64_t Usage::Account::*field, Usage& growth) {
  const std::string merged(merged_name);
  const UsageKey all_merged{merged, merged, merged};
  std::map<UsageKey, int64_t> unexplained;
  for (const auto& [key, sums] : before.accounts) unexplained[{key.queue, merged, key.model}] -= sums.*field;
  for (const auto& [key, sums] : after.accounts) {
    const auto old = before.accounts.find(key);
    const int64_t own = key.namespace_name == merged
                            ? 0
                            : growth_of(old != before.accounts.end() ? old->second.*field : 0, sums.*field);
    if (own > 0) growth.accounts[key].*field = own;
    unexplained[{key.queue, merged, key.model}] += sums.*field - own;
  }
  int64_t rest = 0;
  for (const auto& [key, amount] : unexplained) {
    if (amount > 0 && key != all_merged) {
      growth.accounts[key].*field = amount;
    } else {
      rest += amount;
    }
  }
  if (rest > 0) growth.accounts[all_merged].*field = rest;
}

Usage growth_between(const Usage& before, const Usage& after) {
  Usage growth{.gaps = growth_of(before.gaps, after.gaps)};
  add_growth(before, after, &Usage::Account::used, growth);
  add_growth(before, after, &Usage::Account::lost, growth);
  std::ranges::transform(before.idle, after.idle, growth.idle.begin(), growth_of);
  return growth;
}

/// The parts of adjoining stretches add up to the whole, whatever the rounding.
Usage part_of(Usage whole, Millis length, Millis begin, Millis end) {
  const auto cut = [=](int64_t& amount) {
    amount = static_cast<int64_t>(Wide{amount} * end / length - Wide{amount} * begin / length);
  };
  for (auto& [key, sums] : whole.accounts) {
    cut(sums.used);
    cut(sums.lost);
  }
  std::ranges::for_each(whole.idle, cut);
  cut(whole.gaps);
  return whole;
}

}  // namespace

void DailySums::start_from(Usage totals, Millis time) {
  totals_ = std::move(totals);
  time_ = time;
}

void DailySums::add_until(const Usage& totals, Millis time) {
  const Usage growth = growth_between(totals_, totals);
  // A clock that is behind the last leader's must not reopen a day.
  if (time <= time_) add_usage(days[date_of(time_)], growth);
  for (Millis begin = std::max(time_, time - days_kept_for); begin < time;) {
    const Millis end = std::min((begin / one_day + 1) * one_day, time);
    add_usage(days[date_of(begin)], part_of(growth, time - time_, begin - time_, end - time_));
    begin = end;
  }
  start_from(totals, std::max(time, time_));
  days.erase(days.begin(), days.lower_bound(date_of(time_ - days_kept_for)));
}

}  // namespace scoria::host

#include "core/model/reasons.hpp"

#include <utility>

namespace scoria::host {
namespace {

constexpr Reason catch_all = 1;

}  // namespace

ReasonTable::ReasonTable() : entries_{{"that fit", true}, {"refused by a plugin", true}} {}

Reason ReasonTable::code(std::string_view words, bool eviction_helps, bool holds_for_any_node) {
  if (const Reason* known = find_in(codes_, words)) {
    entries_[*known].eviction_helps |= eviction_helps;
    return *known;
  }
  if (entries_.size() >= limit) return catch_all;
  const auto reason = static_cast<Reason>(entries_.size());
  entries_.push_back({std::string(words), eviction_helps, holds_for_any_node});
  codes_.emplace(words, reason);
  return reason;
}

Reason ReasonTable::passing_code(std::string_view words) {
  if (const auto* known = find_in(passing_codes_, words)) {
    passing_.splice(passing_.end(), passing_, *known);
    return passing_.back();
  }
  if (passing_.size() == SCORIA_PASSING_REASONS) {
    passing_.splice(passing_.end(), passing_, passing_.begin());
    passing_codes_.erase(std::exchange(entries_[passing_.back()].words, words));
  } else {
    if (entries_.size() >= limit) return catch_all;
    passing_.push_back(static_cast<Reason>(entries_.size()));
    entries_.push_back({std::string(words), false, true});
  }
  passing_codes_.emplace(words, std::prev(passing_.end()));
  return passing_.back();
}

}  // namespace scoria::host

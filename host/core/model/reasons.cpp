#include "core/model/reasons.hpp"

#include <utility>

namespace scoria::host {
namespace {

constexpr Reason catch_all = 1;

uint32_t hints_in(uint32_t flags) {
  const uint32_t hints = flags & (SCORIA_CURED_BY_NODE | SCORIA_CURED_BY_DEPARTURE |
                                  SCORIA_CURED_BY_PLACEMENT | SCORIA_CURED_BY_OBJECT);
  return hints != 0 ? hints : ReasonTable::any_cure;
}

}  // namespace

ReasonTable::ReasonTable() : entries_{{"that fit", true}, {"refused by a plugin", true}} {}

Reason ReasonTable::code(std::string_view words, bool eviction_helps, bool holds_for_any_node,
                         uint32_t cures) {
  if (const Reason* known = find_in(codes_, words)) {
    entries_[*known].eviction_helps |= eviction_helps;
    entries_[*known].cures |= hints_in(cures);
    return *known;
  }
  if (entries_.size() >= limit) return catch_all;
  const auto reason = static_cast<Reason>(entries_.size());
  entries_.push_back({std::string(words), eviction_helps, holds_for_any_node, hints_in(cures)});
  codes_.emplace(words, reason);
  return reason;
}

Reason ReasonTable::passing_code(std::string_view words, uint32_t cures) {
  if (const auto* known = find_in(passing_codes_, words)) {
    passing_.splice(passing_.end(), passing_, *known);
    entries_[passing_.back()].cures |= hints_in(cures);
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
  entries_[passing_.back()].cures = hints_in(cures);
  passing_codes_.emplace(words, std::prev(passing_.end()));
  return passing_.back();
}

}  // namespace scoria::host

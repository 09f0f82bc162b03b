#include "model/reasons.hpp"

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

}  // namespace scoria::host

#include "capacity.hpp"

namespace scoria::dra {

std::optional<Nanos> amount_of(Value quantity) {
  constexpr Nanos largest = Nanos{1} << 96;
  const std::optional<cel::ExactQuantity> parsed = cel::ExactQuantity::parse(quantity.text());
  if (!parsed || parsed->nanos < 0 || parsed->nanos > largest) return std::nullopt;
  return parsed->nanos;
}

std::string amount_text(Nanos amount) {
  std::string_view suffix = "n";
  for (const std::string_view larger : {"u", "m", ""}) {
    if (amount % 1000 != 0) break;
    amount /= 1000;
    suffix = larger;
  }
  const bool whole = suffix.empty() && amount > 0;
  for (const std::string_view larger : {"Ki", "Mi", "Gi", "Ti", "Pi"}) {
    if (!whole || amount % 1024 != 0) break;
    amount /= 1024;
    suffix = larger;
  }
  // The server would respell it in this way.
  const bool decimal = whole && suffix.empty();
  for (const std::string_view larger : {"k", "M", "G", "T", "P"}) {
    if (!decimal || amount % 1000 != 0) break;
    amount /= 1000;
    suffix = larger;
  }
  std::string spelling(suffix);
  do {
    spelling.insert(spelling.begin(), static_cast<char>('0' + amount % 10));
    amount /= 10;
  } while (amount > 0);
  return spelling;
}

std::optional<Nanos> Capacity::rounded(Nanos asked) const {
  if (!valid_values.empty()) {
    const auto next = std::lower_bound(valid_values.begin(), valid_values.end(), asked);
    return next != valid_values.end() ? std::optional(*next) : std::nullopt;
  }
  Nanos amount = std::max(asked, least);
  if (step > 0) amount = least + (amount - least + step - 1) / step * step;
  return amount <= most ? std::optional(amount) : std::nullopt;
}

std::optional<Share> share_of(std::span<const Capacity> capacities, const NamedAmounts& asked) {
  Share share;
  size_t named = 0;
  for (const Capacity& capacity : capacities) {
    std::optional<Nanos> amount = capacity.unasked;
    if (const auto found = asked.find(capacity.name); found != asked.end()) {
      ++named;
      amount = capacity.rounded(found->second);
    }
    if (!amount || *amount > capacity.value) return std::nullopt;
    share.push_back(*amount);
  }
  if (named < asked.size()) return std::nullopt;
  return share;
}

}  // namespace scoria::dra

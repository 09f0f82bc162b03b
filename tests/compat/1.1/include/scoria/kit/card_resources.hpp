// A chip's count resource counts requests, and a card that is shared serves several. So guarantees and shares
// go by a second resource, which counts the cards themselves.
#pragma once

#include <algorithm>

#include "scoria/host.hpp"

namespace scoria {

/// Empty under a host of the ABI 1.0.
inline std::span<const scoria_card_resource> card_resources(Host host) {
  const Cluster& cluster = host.cluster();
  if (cluster.struct_size < SCORIA_SIZE_THROUGH(scoria_cluster, card_resource_count)) return {};
  return {cluster.card_resources, cluster.card_resource_count};
}

inline bool wants_cards(Host host, const Pod& pod) {
  return std::ranges::any_of(card_resources(host), [&pod](const scoria_card_resource& pair) {
    return Amounts(pod.request)[pair.count].positive();
  });
}

/// The resource that counts the cards of this count resource, in thousandths.
inline std::optional<Resource> cards_resource_of(Host host, Resource count) {
  for (const scoria_card_resource& pair : card_resources(host)) {
    if (pair.count == count) return pair.cards;
  }
  return std::nullopt;
}

/// The reverse. People know a chip's cards by this resource's name.
inline std::optional<Resource> count_resource_of(Host host, Resource cards) {
  for (const scoria_card_resource& pair : card_resources(host)) {
    if (pair.cards == cards) return pair.count;
  }
  return std::nullopt;
}

/// Card memory and cores limit nobody unless a queue names them, since a plain device plugin offers none.
inline bool limited_by_cluster(Host host, Resource resource) {
  return !host.on_card(resource) || count_resource_of(host, resource);
}

/// Reads each count in the list as so many whole cards, and lists those too, unless it has them already.
inline void add_cards(Host host, Resources& amounts) {
  for (const scoria_card_resource& pair : card_resources(host)) {
    const std::optional<Quantity> count = amounts.find(pair.count);
    if (count && !amounts.find(pair.cards)) amounts.set(pair.cards, *count * SCORIA_WHOLE_CARD);
  }
}

/// The same, with the cards in place of the counts.
inline void convert_to_cards(Host host, Resources& amounts) {
  add_cards(host, amounts);
  for (const scoria_card_resource& pair : card_resources(host)) {
    if (amounts.find(pair.count)) amounts.erase(pair.count);
  }
}

}  // namespace scoria

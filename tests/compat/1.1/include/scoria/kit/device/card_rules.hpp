// What one card must meet to serve a container, and what it then holds.
#pragma once

#include "scoria/kit/device/chip.hpp"

namespace scoria::device {

/// Every rule that one card must meet.
inline Verdict make_offer(const Chip& chip, const Trial& trial, const Demand& demand, uint32_t index,
                          const Usage& card, Offer& offer) {
  const Request& request = trial.request;
  if (card.healthy == 0) return trial.board.cards[index].cordoned ? Verdict::Cordoned : Verdict::Unhealthy;
  if (!request.selector.empty() && !request.selector.admits(trial.board.cards[index]))
    return Verdict::Unselected;
  if (request.plain_plugin_only) return Verdict::WrongShape;

  offer.reluctance = 0;
  offer.grant = {.container = demand.container,
                 .card = index,
                 .slots = 1,
                 .memory = demand.memory_on(card),
                 .cores = demand.cores};
  const Verdict vendors = chip.adjust(trial, demand, card, offer);
  if (is_incurable(vendors)) return vendors;
  if (const Verdict room = room_for(offer.grant, card); room != Verdict::Fits) return room;
  if (vendors != Verdict::Fits) return vendors;
  const Model& model = chip.model();
  if (!trial.grants.empty() && !model.serves.different_cards &&
      std::none_of(trial.grants.begin(), trial.grants.end(),
                   [index](const Grant& earlier) { return earlier.card == index; })) {
    return Verdict::NoSlot;
  }
  if (request.policies.card.idle_only() && card.used_slots > 0) return Verdict::Taken;
  const bool shares_time = demand.shares_time && offer.grant.partitions == 0;
  const int32_t all_cores =
      model.oversubscribes_cores ? std::max(model.all_cores, card.cores) : model.all_cores;
  return shares_time ? time_for(offer.grant, card, all_cores) : Verdict::Fits;
}

/// Leaves the card as the pod's later containers find it.
inline void hold(const Board& board, const Demand& demand, const Grant& grant, Usage& card) {
  if (!demand.transient) {
    occupy(card, grant);
  } else if (board.carves_partitions) {
    card.used_partitions |= grant.partitions;
  }
}

/// The order in which offers are taken.
inline bool goes_before(const Offer& a, const Offer& b) {
  if (a.reluctance != b.reluctance) return a.reluctance < b.reluctance;
  return a.rank != b.rank ? a.rank < b.rank : a.grant.card < b.grant.card;
}

}  // namespace scoria::device

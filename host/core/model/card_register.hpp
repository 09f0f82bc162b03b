// Reads the cards that a sharing device plugin registers on its node, for when no backend is loaded for them.
// It serves only to count them, so it reads what all those plugins have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/node.hpp"

namespace scoria::host {

struct RegisteredCard {
  std::string id;
  std::string model;
  int64_t slots = 0;
  int64_t memory = 0;
  int64_t cores = 0;
  bool healthy = false;
};

using CardRegister = std::vector<RegisteredCard>;

/// Returns the node's registers that can be read and have cards.
std::vector<CardRegister> card_registers_of(const Node& node);

int64_t slots_of(const CardRegister& cards);

/// Returns the annotations that may record a pod's cards.
std::vector<std::string_view> card_records_in(Value annotations);

/// How much of these cards a record grants, each by the larger of its memory and its cores.
double cards_granted(std::string_view record, const CardRegister& cards);

}  // namespace scoria::host

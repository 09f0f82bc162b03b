// The node annotation in which a device plugin lists its cards, as JSON or in the legacy form.
#pragma once

#include "scoria/kit/device/board.hpp"

namespace scoria::device {

constexpr int32_t any_integer = std::numeric_limits<int32_t>::min();

inline Card read_json_card(const Fields& entry) {
  const std::string_view mode = entry.string("mode");
  return {.id = std::string(entry.string("id")),
          .slots = entry.integer("count"),
          .memory = entry.integer("devmem"),
          .cores = entry.integer("devcore"),
          .model = std::string(entry.string("type")),
          .numa = entry.integer("numa", any_integer),
          .healthy = entry.boolean("health"),
          .index = entry.integer("index"),
          .mode = std::string(mode.empty() ? software_mode : mode)};
}

inline int32_t read_number(std::string_view name, std::string_view digits, int32_t lowest = 0) {
  const std::optional<int32_t> number = parse_integer<int32_t>(digits);
  if (!number || *number < lowest) refuse(name, " cannot be ", excerpt(digits));
  return *number;
}

/// "id,count,devmem,devcore,type,numa,health", and optionally ",index,mode".
inline Card read_legacy_card(std::string_view entry) {
  const std::vector<std::string_view> fields = split(entry, ',');
  if (fields.size() != 7 && fields.size() != 9) refuse(excerpt(entry), " does not have 7 or 9 fields");
  const std::optional<bool> healthy = parse_boolean(fields[6]);
  if (!healthy) refuse("health cannot be ", excerpt(fields[6]));
  Card card{.id = std::string(fields[0]),
            .slots = read_number("count", fields[1]),
            .memory = read_number("devmem", fields[2]),
            .cores = read_number("devcore", fields[3]),
            .model = std::string(fields[4]),
            .numa = read_number("numa", fields[5], any_integer),
            .healthy = *healthy};
  if (fields.size() == 9) {
    card.index = read_number("index", fields[7]);
    if (!fields[8].empty()) card.mode = fields[8];
  }
  return card;
}

/// Adds the cards to the board. Returns the JSON entries, in the same order, if the text has that form.
inline Value read_register(Host host, std::string_view annotation, Board& board) {
  Value entries;
  if (trim(annotation).starts_with('[')) {
    entries = parse_array(host, annotation);
    for (const Value entry : entries) board.cards.push_back(read_json_card(Fields(entry)));
  } else {
    if (annotation.find(':') == std::string_view::npos)
      refuse(excerpt(annotation), " is not a list of cards");
    for (const std::string_view entry : split(annotation, ':')) {
      if (!entry.empty()) board.cards.push_back(read_legacy_card(entry));
    }
  }
  // Older plugins give no index.
  if (board.cards.size() > 1 && board.cards[0].index == board.cards[1].index) {
    int32_t position = 0;
    for (Card& card : board.cards) card.index = position++;
  }
  return entries;
}

/// Pod annotations name cards by id, and have no escaping.
inline void check_ids(const Board& board) {
  if (board.cards.empty()) refuse("it lists no cards");
  for (uint32_t i = 0; i < board.cards.size(); ++i) {
    const std::string& id = board.cards[i].id;
    if (id.empty() || id.find_first_of(",:;[") != std::string::npos)
      refuse("a card's id cannot be ", excerpt(id));
    if (board.find(id) != i) refuse("two cards have the id ", excerpt(id));
  }
}

inline void mark_cordoned(const Node& node, Board& board) {
  for (const std::string_view id : items_of(Value(node.annotations)["hami.io/device-cordon"].text())) {
    if (const std::optional<uint32_t> card = board.find(id)) board.cards[*card].cordoned = true;
  }
}

}  // namespace scoria::device

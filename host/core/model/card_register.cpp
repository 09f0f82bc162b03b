#include "core/model/card_register.hpp"

#include <algorithm>

#include "base/json/reader.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

bool is_sharing_key(std::string_view key) {
  return key.starts_with("hami.io/") || key.starts_with("volcano.sh/");
}

int64_t register_number(std::string_view digits) {
  return std::max(parse_integer<int32_t>(trim(digits)).value_or(0), 0);
}

CardRegister register_from_json(Value list) {
  CardRegister cards;
  cards.reserve(list.size());
  for (const Value card : list) {
    cards.push_back({std::string(card["id"].text()), std::string(card["type"].text()),
                     register_number(card["count"].text()), register_number(card["devmem"].text()),
                     register_number(card["devcore"].text()), card["health"].text() == "true"});
  }
  return cards;
}

/// HAMi writes id, slots, memory, cores, model, NUMA node and health. Volcano leaves out the cores and the
/// NUMA node.
CardRegister register_from_commas(std::string_view list) {
  CardRegister cards;
  for (const std::string_view entry : split(list, ':')) {
    const std::vector<std::string_view> fields = split(entry, ',');
    if (fields.size() < 5) continue;
    const bool has_cores = fields.size() >= 7;
    cards.push_back({std::string(fields[0]), std::string(fields[has_cores ? 4 : 3]),
                     register_number(fields[1]), register_number(fields[2]),
                     has_cores ? register_number(fields[3]) : 100, fields[has_cores ? 6 : 4] == "true"});
  }
  return cards;
}

}  // namespace

std::vector<CardRegister> card_registers_of(const Node& node) {
  std::vector<CardRegister> registers;
  for (const Value annotation : Value(node.view.object)["metadata"]["annotations"]) {
    const std::string_view key = annotation.key();
    if (!is_sharing_key(key) || key.find("register") == std::string_view::npos) continue;
    const std::string_view list = trim(annotation.text());
    CardRegister cards = list.starts_with('[')
                             ? register_from_json(parse_json(list).value_or(Document()).root())
                             : register_from_commas(list);
    if (slots_of(cards) > 0) registers.push_back(std::move(cards));
  }
  return registers;
}

int64_t slots_of(const CardRegister& cards) {
  int64_t slots = 0;
  for (const RegisteredCard& card : cards) slots += card.slots;
  return slots;
}

std::vector<std::string_view> card_records_in(Value annotations) {
  std::vector<std::string_view> records;
  for (const Value annotation : annotations) {
    const std::string_view key = annotation.key();
    if (is_sharing_key(key) && (key.ends_with("-devices-allocated") || key.ends_with("/vgpu-ids-new")))
      records.push_back(annotation.text());
  }
  return records;
}

double cards_granted(std::string_view record, const CardRegister& cards) {
  std::vector<double> parts(cards.size());
  for (const std::string_view container : split(record, ';')) {
    for (const std::string_view grant : split(container, ':')) {
      const std::vector<std::string_view> fields = split(grant, ',');
      const auto card =
          fields.size() < 4 ? cards.end() : std::ranges::find(cards, fields[0], &RegisteredCard::id);
      if (card == cards.end()) continue;
      const auto part = [](std::string_view digits, int64_t size) {
        return size > 0 ? Quantity(register_number(digits)).fraction_of(Quantity(size)) : 0;
      };
      parts[static_cast<size_t>(card - cards.begin())] +=
          std::max(part(fields[2], card->memory), part(fields[3], card->cores));
    }
  }
  double granted = 0;
  for (const double part : parts) granted += std::min(part, 1.0);
  return granted;
}

}  // namespace scoria::host

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// In die mode each entry is a die, and those of one card form a group.
class VastaiChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& /*node*/, std::string_view annotation) const override {
    auto board = std::make_unique<Board>();
    const Value entries = read_register(host(), annotation, *board);
    count_slots_only(*board);
    std::vector<std::string_view> parents;
    for (size_t i = 0; i < entries.size(); ++i) {
      const Value extras = Fields(entries.at(i))["custominfo"];
      if (extras["DeviceStrategy"].text() != "die" || !extras["AIC"]) continue;
      parents.push_back(extras["AIC"].text());
      const auto first = std::find(parents.begin(), parents.end(), parents.back());
      board->cards[i].group = static_cast<int32_t>(first - parents.begin());
    }
    return board;
  }

  void complete(const Pod& /*pod*/, Request& request) const override {
    if (request.has_several_cards_in_a_container()) request.rating_weight = 0.03;
  }

  Verdict adjust(const Trial& trial, const Demand& /*demand*/, const Usage& /*card*/,
                 Offer& offer) const override {
    if (!trial.request.policies.card.idle_only()) return Verdict::Fits;
    const int32_t group = trial.card_of(offer.grant).group;
    for (size_t i = 0; group != no_group && i < trial.cards.size(); ++i) {
      if (trial.board.cards[i].group == group && trial.cards[i].used_slots > 0) return Verdict::Taken;
    }
    return Verdict::Fits;
  }

  bool choose(const Trial& trial, const Demand& demand, std::span<Offer> offers) const override {
    if (demand.count > 1) largest_group_first(trial, offers);
    return true;
  }

  double rate(const Trial& trial) const override { return cohesion(trial); }
};

class Vastai : public Backend {
 public:
  static Description describe() {
    return description("vastai", "Vastai cards or their dies, by count",
                       {count_argument("vastaitech.com/va", "vastai")});
  }

  Vastai(Host host, Value arguments) : Backend(host, arguments) {
    add<VastaiChip>({.word = "Vastai",
                     .count_resource = resource_from(arguments, "count_resource"),
                     .register_key = "hami.io/node-va-register",
                     .lists = both_lists("Vastai"),
                     .selectors = uuid_selectors("vastaitech.com/")});
  }
};

}  // namespace

SCORIA_EXPORT(Vastai)

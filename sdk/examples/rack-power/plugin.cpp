// Keeps the cards in use in each rack within a power budget. A card draws its watts once, however many pods
// share it, so the answer depends on the node and on the very cards that a pod is about to get.
#include <map>
#include <set>

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::string_view rack_label = "example.com/rack";
constexpr int64_t most_watts = 100'000'000;

std::string_view rack_of(const Node& node) {
  return Value(node.labels)[rack_label].text();
}

class RackPower : public Quota, public MetricReporter {
 public:
  static Description describe() {
    return {
        .id = "com.example.rack-power",
        .summary = "Keeps the cards in use in each rack within a power budget",
        .arguments = {{"rack_watts", SCORIA_ARGUMENT_INTEGER, "12000", "What the cards of one rack may draw"},
                      {"card_watts", SCORIA_ARGUMENT_INTEGER, "400", "What a card in use draws"},
                      {"model_watts", SCORIA_ARGUMENT_TABLE, R"({"H100": 700})",
                       "The same for the cards whose model contains a key"}}};
  }

  RackPower(Host host, Value arguments)
      : host_(host),
        rack_watts_(static_cast<int64_t>(number_between(arguments, "rack_watts", 1, most_watts))),
        card_watts_(static_cast<int64_t>(number_between(arguments, "card_watts", 1, most_watts))) {
    if (!host.has_upkeep()) throw Refusal("it needs a host of the ABI 1.1");
    for (const Value model : arguments["model_watts"]) {
      const int64_t watts = model.integer().value_or(0);
      if (watts < 1 || watts > most_watts)
        throw BadArgument("model_watts", concat(model.key(), " must be a number from 1 to ", most_watts));
      model_watts_.emplace(model.key(), watts);
    }
  }

  bool wants_placement() const override { return true; }
  Objection admit(Request& /*request*/) override { return std::nullopt; }

  Objection charge(Request& request) override {
    // The host first asks about the amounts alone.
    if (request.node == nullptr || rack_of(*request.node).empty()) return std::nullopt;
    Quantity added;
    for (const scoria_offer& offer : std::span(request.offers, request.offer_count))
      added += added_by(offer, request.amounts);
    if (!added.positive()) return std::nullopt;
    const std::string_view rack = rack_of(*request.node);
    const Quantity drawn = draw_by_rack()[rack];
    if (drawn + added <= Quantity(rack_watts_)) return std::nullopt;
    request.more_nodes_help = 1;
    return concat("rack ", rack, " draws ", drawn.units(), " of its ", rack_watts_,
                  " W, and the pod would add ", added.units());
  }

  void report_metrics(MetricWriter metrics) override {
    for (const auto& [rack, watts] : draw_by_rack()) {
      metrics.gauge("rack_watts", "What the cards in use in a rack draw", static_cast<double>(watts.units()),
                    {{"rack", rack}});
    }
  }

 private:
  Quantity watts_of(const scoria_card_spec& card) const {
    for (const auto& [word, watts] : model_watts_) {
      if (text(card.model).find(word) != std::string_view::npos) return Quantity(watts);
    }
    return Quantity(card_watts_);
  }

  /// A plain device plugin lists no cards, and hands out whole ones by count.
  Quantity added_by(const scoria_offer& offer, Amounts amounts) const {
    const scoria_inventory& inventory = *offer.inventory;
    if (inventory.card_count == 0) return amounts[inventory.count_resource] * card_watts_;
    std::set<uint32_t> woken;
    Quantity watts;
    for (const scoria_grant& grant : std::span(offer.grants, offer.grant_count)) {
      if (inventory.cards[grant.card].tenant_count == 0 && woken.insert(grant.card).second)
        watts += watts_of(*inventory.specs[grant.card]);
    }
    return watts;
  }

  Quantity drawn_by(const scoria_inventory& inventory) const {
    if (inventory.card_count == 0)
      return Quantity(host_.cluster().used[inventory.count_resource][inventory.node->index]) * card_watts_;
    Quantity watts;
    for (uint32_t card = 0; card < inventory.card_count; ++card) {
      if (inventory.cards[card].tenant_count > 0) watts += watts_of(*inventory.specs[card]);
    }
    return watts;
  }

  /// The host's figures include trial placements, so the members of a gang count against each other.
  std::map<std::string_view, Quantity> draw_by_rack() const {
    std::map<std::string_view, Quantity> racks;
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      if (node == nullptr || rack_of(*node).empty()) continue;
      Quantity& watts = racks[rack_of(*node)];
      for (const scoria_inventory* inventory : inventories_of(*node)) watts += drawn_by(*inventory);
    }
    return racks;
  }

  Host host_;
  int64_t rack_watts_;
  int64_t card_watts_;
  std::map<std::string, int64_t> model_watts_;
};

}  // namespace

SCORIA_EXPORT(RackPower)

#include "lifetimes.hpp"
#include "workload.hpp"

namespace {

using namespace scoria;
using namespace scoria::packing;

/// One node's cards of one model, and what they are worth before the pod comes.
class Site {
 public:
  Site(const Cluster& cluster, const Forecast& forecast, const scoria_inventory& inventory, Support free)
      : inventory_(inventory),
        valuation_(forecast.valuation(inventory)),
        price_(forecast.price(inventory)),
        free_(free) {
    room_.add(valuation_.remainders(), whole, static_cast<double>(free_plain_cards(cluster, inventory)));
    for (const scoria_card& card : cards_of(inventory))
      room_.add(valuation_.remainders(), free_parts(card), 1);
    value_ = valuation_.of(room_, free_);
  }

  /// The worth, in cards, that is lost to a pod with these grants, or so many of a plain device plugin's
  /// cards.
  double cost(Support support, std::span<const scoria_grant> grants, double plain_cards) const {
    const Remainders& remainders = valuation_.remainders();
    Room room = room_;
    room.add(remainders, whole, -plain_cards);
    double taken = plain_cards;
    for (const scoria_grant& grant : grants) {
      if (&*std::ranges::find(grants, grant.card, &scoria_grant::card) != &grant) continue;  // Once a card.
      const int before = free_parts(inventory_.cards[grant.card]);
      const int after = free_parts(with_grants(grant.card, grants));
      room.add(remainders, before, -1);
      room.add(remainders, after, 1);
      taken += in_cards(before - after);
    }
    return value_ - valuation_.of(room, free_ - support) + price_ * taken;
  }

 private:
  scoria_card with_grants(uint32_t index, std::span<const scoria_grant> grants) const {
    scoria_card card = inventory_.cards[index];
    // The host has not checked yet that the card has room for them.
    const auto add = [](int32_t& used, int32_t more, int32_t all) { used += std::min(more, all - used); };
    for (const scoria_grant& grant : grants) {
      if (grant.card != index) continue;
      add(card.used_slots, grant.slots, card.slots);
      add(card.used_memory, grant.memory, card.memory);
      add(card.used_cores, grant.cores, card.cores);
    }
    return card;
  }

  const scoria_inventory& inventory_;
  const Valuation& valuation_;
  double price_;
  Support free_;
  Room room_;
  double value_;
};

Resources device_classes_in(Host host, Amounts request) {
  Resources classes;
  for (const auto [resource, quantity] : request) {
    if (host.name_of(resource).starts_with("deviceclass/")) classes.add(resource, quantity);
  }
  return classes;
}

class LeastCost : public CardScore {
 public:
  LeastCost(Host host, const Workload& workload, Amounts request, std::optional<int> lifetime_class)
      : cluster_(host.cluster()),
        workload_(workload),
        request_(request),
        support_(support_of(request)),
        lifetime_class_(lifetime_class),
        classes_(device_classes_in(host, request)),
        requests_nothing_(
            std::ranges::all_of(request, [](Amount each) { return each.resource == SCORIA_PODS; })) {}

  /// A pod without cards can only strand them, also for pods of a sort that has not been seen yet.
  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto inventories = inventories_of(*cluster_.nodes[nodes[i]]);
      const auto offers_cards = [&](const scoria_inventory* inventory) {
        return cluster_.allocatable[inventory->count_resource][nodes[i]] > 0;
      };
      double cost = std::ranges::any_of(inventories, offers_cards) ? beside_cards : 0;
      for (const scoria_inventory* inventory : inventories) cost += site_of(*inventory).cost(support_, {}, 0);
      scores[i] = score_of(cost + class_cost(nodes[i]) + slack_cost(nodes[i]));
    }
  }

  void rank(std::span<const scoria_offer> offers, std::span<int32_t> scores) const override {
    std::optional<size_t> last_idle;
    for (size_t i = 0; i < offers.size();) {
      const scoria_inventory& inventory = *offers[i].inventory;
      if (last_idle && costs_the_same(offers[*last_idle], offers[i])) {
        scores[i++] = scores[*last_idle];
        continue;
      }
      if (likeness_of(inventory) != 0) last_idle = i;
      const Site site = site_of(inventory);
      const auto cards = static_cast<double>(request_[inventory.count_resource].units());
      const double slack = slack_cost(inventory.node->index);
      const double misfit =
          lifetime_class_ ? lifetime_weight * lifetime_misfit(*lifetime_class_, inventory) : 0;
      for (; i < offers.size() && offers[i].inventory == &inventory; ++i) {
        const double cost = site.cost(support_, {offers[i].grants, offers[i].grant_count},
                                      inventory.card_count == 0 ? cards : 0);
        scores[i] = score_of((cost + slack + misfit) / std::max(cards, 1.0));
      }
    }
  }

 private:
  /// Among nodes that are otherwise equal, the one with the least cpu to spare is best.
  static constexpr double slack_weight = 0.003;
  static constexpr double lifetime_weight = 0.05;
  static constexpr double beside_cards = 0.25;
  static constexpr double class_weight = 0.25;
  // The costs, for each of the pod's cards, that get the highest score and the lowest.
  static constexpr double least_cost = -1;
  static constexpr double most_cost = 4;

  static int32_t score_of(double cost) { return to_score((most_cost - cost) / (most_cost - least_cost)); }

  double free(Resource resource, uint32_t node) const {
    return static_cast<double>(cluster_.allocatable[resource][node]) -
           static_cast<double>(cluster_.used[resource][node]);
  }

  static uint64_t likeness_of(const scoria_inventory& inventory) {
    return inventory.struct_size >= SCORIA_SIZE_THROUGH(scoria_inventory, idle_likeness)
               ? inventory.idle_likeness
               : 0;
  }

  /// The host gives the offers of idle inventories that are alike the very same grants.
  bool costs_the_same(const scoria_offer& idle, const scoria_offer& offer) const {
    if (offer.grants != idle.grants || offer.grant_count != idle.grant_count ||
        likeness_of(*offer.inventory) != likeness_of(*idle.inventory))
      return false;
    const uint32_t a = idle.inventory->node->index;
    const uint32_t b = offer.inventory->node->index;
    const auto has_the_same = [&](Resource resource) {
      return cluster_.allocatable[resource][a] == cluster_.allocatable[resource][b] &&
             cluster_.used[resource][a] == cluster_.used[resource][b];
    };
    const Forecast& forecast = workload_.forecast();
    return has_the_same(SCORIA_CPU) && has_the_same(SCORIA_MEMORY) &&
           forecast.price(*idle.inventory) == forecast.price(*offer.inventory);
  }

  Site site_of(const scoria_inventory& inventory) const {
    const uint32_t node = inventory.node->index;
    return {cluster_, workload_.forecast(), inventory, {free(SCORIA_CPU, node), free(SCORIA_MEMORY, node)}};
  }

  /// DRA's devices are only counted. The best node is left with few of them, and with the cpu to use those.
  double class_cost(uint32_t node) const {
    const auto part_left = [&](Resource resource, Quantity taken) {
      const Quantity all(cluster_.allocatable[resource][node]);
      return all.beyond(Quantity(cluster_.used[resource][node]) + taken).fraction_of(all);
    };
    double cost = 0;
    for (const auto [resource, count] : classes_) {
      const double left = part_left(resource, count);
      cost = std::max(cost, left + std::max(left - part_left(SCORIA_CPU, request_[SCORIA_CPU]), 0.0));
    }
    return class_weight * cost;
  }

  double slack_cost(uint32_t node) const {
    // Nothing would stop pods that request nothing from piling up on the fullest node, so they spread out.
    if (requests_nothing_) {
      const Quantity pods(cluster_.used[SCORIA_PODS][node]);
      return slack_weight * pods.fraction_of(Quantity(cluster_.allocatable[SCORIA_PODS][node]));
    }
    const auto all = static_cast<double>(cluster_.allocatable[SCORIA_CPU][node]);
    return all > 0 ? slack_weight * (free(SCORIA_CPU, node) - support_.cpu) / all : 0;
  }

  const Cluster& cluster_;
  const Workload& workload_;
  Resources request_;
  Support support_;
  std::optional<int> lifetime_class_;
  Resources classes_;
  bool requests_nothing_;
};

class Packing : public CardScorer, public ArrivalObserver {
 public:
  static Description describe() {
    return {.id = "packing",
            .summary = "Chooses the node and cards that leave the most for pods like those it has seen",
            .arguments = {{"remembered_pods", SCORIA_ARGUMENT_INTEGER, "2000",
                           "About how many pods with cards it learns from; at least one for each node"}}};
  }

  Packing(Host host, Value arguments)
      : host_(host), workload_(host.cluster(), number_between(arguments, "remembered_pods", 1, 1'000'000)) {}

  void observe_arrival(const scoria_arrival_args& arrival) override {
    if (workload_.learn(arrival)) host_.score_again();
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    if (const std::optional<int> lifetime = stated_class_of(pod)) signature.add_text(concat(*lifetime));
    return true;
  }

  std::unique_ptr<CardScore> prepare_card_score(const Pod& pod) override {
    return std::make_unique<LeastCost>(host_, workload_, pod.request, stated_class_of(pod));
  }

 private:
  static std::optional<int> stated_class_of(const Pod& pod) {
    return likely_run_time(pod) > 0 ? std::optional(lifetime_class_of(pod)) : std::nullopt;
  }

  Host host_;
  Workload workload_;
};

}  // namespace

SCORIA_EXPORT(Packing)

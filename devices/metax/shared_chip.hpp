// MetaX sGPU: shared cards, whose tenants must agree on a quality of service and a class.
#pragma once

#include <cmath>

#include "scoria/device.hpp"

namespace scoria::metax {

using namespace scoria::device;

constexpr std::string_view qos_key = "metax-tech.com/sgpu-qos-policy";
constexpr std::string_view class_key = "metax-tech.com/sgpu-app-class";
constexpr std::string_view topology_key = "metax-tech.com/sgpu-topology-aware";

constexpr std::array<std::string_view, 4> qos_names{"", "best-effort", "fixed-share", "burst-share"};
constexpr std::array<std::string_view, 3> class_names{"", "online", "offline"};

/// The position of a word in one of these tables, or the table's size.
inline uint32_t position_in(std::span<const std::string_view> names, std::string_view word) {
  return static_cast<uint32_t>(std::find(names.begin(), names.end(), word) - names.begin());
}

/// A pod's terms, which travel as Demand::variant and as the tag of its grants.
struct Terms {
  enum : uint32_t { NoQos, BestEffort };
  enum : uint32_t { NoClass, Online, Offline };
  uint32_t qos = NoQos;
  uint32_t app_class = NoClass;

  static Terms from_tag(uint32_t tag) { return {tag & 0xFF, tag >> 8}; }
  static Terms from(Value annotations) {
    return {position_in(qos_names, annotations[qos_key].text()),
            position_in(class_names, annotations[class_key].text())};
  }
  uint32_t tag() const { return qos | app_class << 8; }
};

/// Who is on a card.
struct Company {
  int32_t online = 0;
  int32_t offline = 0;
  int32_t unclassed = 0;
  uint32_t qos = Terms::NoQos;

  explicit Company(const Usage& card) {
    for (const scoria_tenant& tenant : tenants_of(card)) {
      const Terms terms = Terms::from_tag(tenant.tag);
      if (terms.app_class == Terms::Online) {
        ++online;
        continue;
      }
      ++(terms.app_class == Terms::Offline ? offline : unclassed);
      qos = std::max(qos, terms.qos);
    }
  }

  /// How much an online pod minds it.
  int32_t nuisance() const { return online == 0 ? 100 * offline : 20 * online + 2 * offline; }
};

struct SharedBoard : Board {
  std::vector<uint32_t> qos;  ///< By card, as the node reports it.
};

class SharedChip : public Chip {
 public:
  SharedChip(Host host, Model model, bool topology_aware)
      : Chip(host, std::move(model)), topology_aware_(topology_aware) {}

  std::unique_ptr<Board> discover(const Node& /*node*/, std::string_view annotation) const override {
    auto board = std::make_unique<SharedBoard>();
    for (const Value item : parse_array(host(), annotation)) {
      const Fields entry(item);
      const int32_t zone = entry.integer("linkZone", any_integer);
      board->cards.push_back({.id = std::string(entry.string("uuid")),
                              .slots = entry.integer("totalDevCount"),
                              .memory = entry.integer("totalVRam"),
                              .cores = entry.integer("totalCompute"),
                              .numa = entry.integer("numa", any_integer),
                              .healthy = entry.boolean("healthy"),
                              .index = static_cast<int32_t>(board->cards.size()),
                              .group = zone > 0 ? zone : no_group});
      board->qos.push_back(position_in(qos_names, entry.string("qosPolicy")));
    }
    return board;
  }

  Demand read(const Pod& pod, const Container& container) const override {
    const Terms terms = terms_of(pod);
    Demand demand{
        .count = count_in(container),
        .memory = memory_in(container),
        .cores = std::min(container.amount(model().cores_resource).value_or(whole_percent), whole_percent),
        .variant = terms.tag()};
    if (demand.memory == 0) demand.percent = whole_percent;
    if (terms.app_class != Terms::NoClass && demand.count > 1) {
      container.reject(model().count_resource, concat("must be 1 with ", class_key));
    }
    if (terms.app_class == Terms::Online) {
      demand.cores = 0;
      demand.shares_time = false;
    }
    demand.whole = demand.memory == 0 && takes_idle_cards(demand);
    return demand;
  }

  void complete(const Pod& pod, Request& request) const override {
    const bool by_links = Value(pod.annotations)[topology_key].boolean().value_or(topology_aware_) &&
                          std::all_of(request.demands.begin(), request.demands.end(), takes_idle_cards);
    if (by_links || is_online(request.demands.front())) request.rating_weight = decisive;
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    if (!request.demands.empty()) annotate_qos(mutation, request);
  }

  Verdict adjust(const Trial& trial, const Demand& demand, const Usage& card, Offer& offer) const override {
    offer.grant.tag = demand.variant;
    if (card.tenant_count == 0) return Verdict::Fits;
    const Terms terms = Terms::from_tag(demand.variant);
    const Company company(card);
    const bool others_classed = company.online + company.offline > 0;
    if (terms.app_class == Terms::NoClass ? others_classed : company.unclassed > 0)
      return Verdict::WrongCompany;
    if (terms.app_class == Terms::Online) {
      // Fewer online tenants, then fewer offline ones, but cards with only offline ones last.
      constexpr int32_t many = 1 << 10;
      offer.reluctance = (company.online == 0 ? many : company.online) * many + company.offline;
      return Verdict::Fits;
    }
    const uint32_t reported = static_cast<const SharedBoard&>(trial.board).qos[offer.grant.card];
    const uint32_t qos = company.qos != Terms::NoQos ? company.qos : reported;
    return company.online == 0 && (qos == Terms::NoQos || qos == terms.qos) ? Verdict::Fits
                                                                            : Verdict::WrongCompany;
  }

  std::string wording(Verdict verdict) const override {
    if (verdict != Verdict::WrongCompany) return {};
    return concat(
        "with ", model().count_resource,
        " cards whose tenants this container may not join because of their QoS policy or app class");
  }

  /// The smallest link zone that suffices, or else zones from the smallest up.
  bool choose(const Trial& trial, const Demand& demand, std::span<Offer> offers) const override {
    if (!takes_idle_cards(demand)) return true;
    const int64_t head_start = std::ssize(offers);
    order_by_group(trial, offers,
                   [&](int32_t size) { return size >= demand.count ? size - head_start : size; });
    return true;
  }

  double rate(const Trial& trial) const override {
    double worth = 0;
    if (is_online(trial.request.demands.front())) {
      for (const Grant& grant : trial.grants) worth -= Company(trial.cards[grant.card]).nuisance();
    } else {
      worth = link_worth(trial);
    }
    constexpr double half_way = 200;
    return 0.5 + worth / (std::abs(worth) + half_way) / 2;
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    std::string containers;
    for (uint32_t container = 0, count = container_count(writer.pod()); container < count; ++container) {
      std::string devices;
      for (const Grant& grant : writer.grants) {
        if (grant.container != container) continue;
        add_item(devices,
                 concat("{\"uuid\":", json_string(writer.card_of(grant).id),
                        json_amount("compute", grant.cores), json_amount("vRam", grant.memory), '}'));
      }
      add_item(containers, concat('[', devices, ']'));
    }
    writer.annotate("metax-tech.com/gpu-devices-allocated", concat('[', containers, ']'));
    writer.annotate("metax-tech.com/predicate-time", writer.nanoseconds());
    annotate_qos(writer, writer.request);
  }

  void restore(const Record& record, std::span<Entry> entries) const override {
    Terms terms = Terms::from(record.annotations);
    if (terms.app_class == Terms::Online) terms.qos = Terms::NoQos;
    for (Entry& entry : entries) entry.grant.tag = terms.tag();
  }

 private:
  /// At admission, and again at the bind for a pod that missed the webhook.
  static void annotate_qos(const auto& target, const Request& request) {
    const uint32_t qos = Terms::from_tag(request.demands.front().variant).qos;
    if (qos != Terms::NoQos) target.annotate(qos_key, qos_names[qos]);
  }

  static bool is_online(const Demand& demand) {
    return Terms::from_tag(demand.variant).app_class == Terms::Online;
  }

  static bool takes_idle_cards(const Demand& demand) {
    return demand.cores == whole_percent && Terms::from_tag(demand.variant).app_class == Terms::NoClass;
  }

  static Terms terms_of(const Pod& pod) {
    const Value annotations(pod.annotations);
    Terms terms = Terms::from(annotations);
    if (terms.app_class == class_names.size()) {
      refuse(class_key, ' ', excerpt(annotations[class_key].text()), " is not online or offline");
    }
    if (terms.app_class == Terms::Online) return {Terms::NoQos, Terms::Online};
    if (terms.qos == qos_names.size()) {
      refuse(qos_key, ' ', excerpt(annotations[qos_key].text()),
             " is not best-effort, fixed-share or burst-share");
    }
    if (terms.qos == Terms::NoQos) terms.qos = Terms::BestEffort;
    return terms;
  }

  /// A bare number is GiB, and one with a suffix is bytes.
  int32_t memory_in(const Container& container) const {
    const std::string& resource = model().memory_resource;
    if (!container.wants(resource) || parse_integer(container.spelling(resource))) {
      return container.memory(resource, model().memory_unit);
    }
    const int64_t mebibytes = *container.large_amount(resource) >> 20;
    if (mebibytes < 1 || mebibytes > std::numeric_limits<int32_t>::max()) {
      container.reject(resource, "is no size for a card: write GiB as a plain number, or bytes like 512Mi");
    }
    return static_cast<int32_t>(mebibytes);
  }

  /// Links among the pod's cards count for much, and those that it cuts to idle cards a little against.
  static double link_worth(const Trial& trial) {
    const auto is_taken = [&trial](size_t card) {
      return std::any_of(trial.grants.begin(), trial.grants.end(),
                         [card](const Grant& g) { return g.card == card; });
    };
    double worth = 0;
    for (size_t a = 0; a < trial.cards.size(); ++a) {
      const int32_t zone = trial.board.cards[a].group;
      for (size_t b = 0; zone != no_group && is_taken(a) && b < trial.cards.size(); ++b) {
        if (a == b || trial.board.cards[b].group != zone || trial.cards[b].used_slots > 0) continue;
        worth += is_taken(b) ? 50 : -10;  // A pair of the pod's own comes up twice.
      }
    }
    return worth;
  }

  bool topology_aware_;
};

}  // namespace scoria::metax

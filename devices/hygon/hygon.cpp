#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// The node plugin limits a container only if it has one card. One with several can use all of each.
class HygonChip : public Chip {
 public:
  using Chip::Chip;

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    if (demand.count > 1) demand.cores = whole_percent;
    return demand;
  }

  Verdict adjust(const Trial& /*trial*/, const Demand& demand, const Usage& card,
                 Offer& offer) const override {
    if (demand.count > 1) offer.grant.memory = std::max(offer.grant.memory, card.memory);
    return Verdict::Fits;
  }

  /// HAMi's scheduler records only the part that such a container asked for.
  void restore(const Record& record, std::span<Entry> entries) const override {
    for (Entry& entry : entries) {
      const auto beside = [&entry](const Entry& other) { return other.slot == entry.slot; };
      if (std::count_if(entries.begin(), entries.end(), beside) == 1) continue;
      entry.grant.memory = record.board.cards[entry.grant.card].memory;
      entry.grant.cores = whole_percent;
    }
  }
};

class Hygon : public Backend {
 public:
  static Description describe() {
    return description(
        "hygon", "Hygon DCUs, whole or shared",
        {count_argument("hygon.com/dcunum", "hygon"), memory_argument("hygon.com/dcumem", "hygon"),
         cores_argument("hygon.com/dcucores", "hygon"), factor_argument("hygon.memoryFactor")});
  }

  Hygon(Host host, Value arguments) : Backend(host, arguments) {
    add<HygonChip>({.word = "DCU",
                    .count_resource = resource_from(arguments, "count_resource"),
                    .memory_resource = resource_from(arguments, "memory_resource"),
                    .cores_resource = resource_from(arguments, "cores_resource"),
                    .memory_unit = factor_from(arguments),
                    .default_cores = whole_percent,
                    .register_key = "hami.io/node-dcu-register",
                    .lists = both_lists("dcu"),
                    .selectors = uuid_selectors("hygon.com/") +
                                 use_and_nouse(SelectorKey::Model, "hygon.com/", "dcutype")});
  }
};

}  // namespace

SCORIA_EXPORT(Hygon)

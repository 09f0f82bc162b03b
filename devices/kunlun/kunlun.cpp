#include "scoria/device.hpp"
#include "wings.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

using namespace scoria::kunlun;

constexpr int32_t card_memory = 98304;
constexpr int32_t smallest_slice = card_memory / 4;

uint32_t bit_of(const Card& card) {
  return card.index < board_size ? 1U << card.index : 0;
}

/// What both kinds of card have in common: a container's must be linked.
class WingedChip : public Chip {
 public:
  using Chip::Chip;

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    if (demand.count > board_size || !std::has_single_bit(static_cast<uint32_t>(demand.count))) {
      container.reject(model().count_resource, "must be 1, 2, 4 or 8");
    }
    return demand;
  }

  bool choose(const Trial& trial, const Demand& demand, std::span<Offer> offers) const override {
    uint32_t free = 0;
    for (const Offer& offer : offers) {
      // For a single card, the wings only settle a tie.
      if (demand.count > 1 || offer.as_good_as(offers.front())) free |= bit_of(trial.card_of(offer.grant));
    }
    const uint32_t set = linked_set(free, demand.count);
    bring_forward(offers,
                  [&](const Offer& offer) { return (bit_of(trial.card_of(offer.grant)) & set) != 0; });
    return set != 0;
  }
};

class WholeChip : public WingedChip {
 public:
  using WingedChip::WingedChip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    std::unique_ptr<Board> board = cards_from_count(node, "-kunlun-", card_memory);
    for (Card& card : board->cards) card.numa = card.index < std::ssize(board->cards) / 2 ? 0 : 1;
    return board;
  }

  void complete(const Pod& /*pod*/, Request& request) const override { request.rating_weight = decisive; }

  double rate(const Trial& trial) const override {
    uint32_t taken = 0;
    uint32_t busy = 0;
    for (const Grant& grant : trial.grants) taken |= bit_of(trial.card_of(grant));
    for (size_t i = 0; i < trial.cards.size(); ++i) {
      if (trial.cards[i].used_slots > 0) busy |= bit_of(trial.board.cards[i]);
    }
    return suitability(taken, busy);
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    writer.annotate("BAIDU_COM_DEVICE_IDX", writer.last_indexes());
  }
};

/// A card is cut into equal quarters or halves, or not at all.
class VirtualChip : public WingedChip {
 public:
  using WingedChip::WingedChip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    std::unique_ptr<Board> board = Chip::discover(node, annotation);
    // Memory alone limits the number of tenants.
    for (Card& card : board->cards) card.slots = card.memory / smallest_slice;
    return board;
  }

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = WingedChip::read(pod, container);
    if (demand.memory > card_memory) {
      container.reject(model().memory_resource, concat("is more than the ", card_memory, " MiB of a card"));
    }
    int32_t size = demand.memory == 0 ? card_memory : smallest_slice;
    while (size < demand.memory) size *= 2;
    demand.memory = size;
    demand.cores = whole_percent * size / card_memory;
    demand.whole = size == card_memory;
    return demand;
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    for (const Demand& demand : request.demands) {
      const Container container = mutation.container_of(demand);
      if (container.wants(model().memory_resource))
        mutation.set_limit(container, {model().memory_resource, demand.memory});
    }
  }

  Verdict adjust(const Trial& /*trial*/, const Demand& demand, const Usage& card,
                 Offer& /*offer*/) const override {
    return card.used_memory == int64_t{card.used_slots} * demand.memory ? Verdict::Fits
                                                                        : Verdict::WrongCompany;
  }
};

class Kunlun : public Backend {
 public:
  static Description describe() {
    return description("kunlun", "Kunlunxin XPUs, whole or as vXPUs",
                       {count_argument("kunlunxin.com/xpu", "kunlun"),
                        text_argument("shared_count_resource", "kunlunxin.com/vxpu",
                                      "The resource that counts vXPUs", "kunlun.resourceVCountName"),
                        text_argument("memory_resource", "kunlunxin.com/vxpu-memory",
                                      "The resource for a vXPU's memory", "kunlun.resourceVMemoryName")});
  }

  Kunlun(Host host, Value arguments) : Backend(host, arguments) {
    const SelectorKeys selectors = hami_uuid_selectors("xpu") + uuid_selectors("baidu.com/");
    add<WholeChip>({.word = "kunlun",
                    .count_resource = resource_from(arguments, "count_resource"),
                    .default_cores = whole_percent,
                    .lists = {"hami.io/kunlun-allocated"},
                    .selectors = selectors,
                    .binding = without_lock()});
    add<VirtualChip>({.word = "XPU",
                      .count_resource = resource_from(arguments, "shared_count_resource"),
                      .memory_resource = resource_from(arguments, "memory_resource"),
                      .register_key = "hami.io/node-register-xpu",
                      .lists = both_lists("xpu"),
                      .selectors = selectors});
  }
};

}  // namespace

SCORIA_EXPORT(Kunlun)

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// A pod gets either memory on one card or a number of idle cards. Its record is their indexes. The node
/// plugin serves one app container, but Volcano also binds other pods, and their containers are added up.
class GpushareChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    const int32_t count = capacity_of(host(), node, model().count_resource);
    const int32_t memory = capacity_of(host(), node, model().memory_resource) / std::max(count, 1);
    // Memory alone limits the number of tenants.
    auto board =
        numbered_cards(concat(node.name, "-gpu-"), count, {.slots = std::max(memory, 1), .memory = memory});
    for (const std::string_view item :
         items_of(Value(node.annotations)["volcano.sh/gpu-unhealthy-ids"].text())) {
      const std::optional<size_t> index = parse_integer<size_t>(item);
      if (index && *index < board->cards.size()) board->cards[*index].healthy = false;
    }
    return board;
  }

  /// Until the containers are added up, the count is 0 for a request by memory.
  Demand read(const Pod& /*pod*/, const Container& container) const override {
    return {.count = container.amount(model().count_resource).value_or(0),
            .memory = container.memory(model().memory_resource, 1)};
  }

  void complete(const Pod& pod, Request& request) const override {
    const Demand sum = add_up(pod, request);
    if (sum.memory > 0 && sum.count > 0) {
      refuse("one pod cannot ask for both ", model().count_resource, " and ", model().memory_resource);
    }
    request.demands = {sum};
    if (sum.count == 0) request.demands.front().count = 1;
  }

  Verdict adjust(const Trial& /*trial*/, const Demand& demand, const Usage& card,
                 Offer& offer) const override {
    if (demand.memory == 0) offer.grant.slots = card.slots;
    return Verdict::Fits;
  }

  void encode(const Writer& writer) const override {
    writer.annotate(model().lists.allocated, writer.last_indexes());
    writer.annotate("volcano.sh/predicate-time", writer.nanoseconds());
  }

  std::vector<Entry> decode(const Record& record) const override {
    const Demand sum = add_up(record.pod, *read_request(*this, record.pod));
    std::vector<Entry> entries;
    for (const std::string_view item : items_of(record.annotations[model().lists.allocated].text())) {
      const auto index = static_cast<size_t>(read_number("an index", item));
      Entry& entry = entries.emplace_back(Entry{.id = item});
      if (index >= record.board.cards.size()) continue;
      const Card& card = record.board.cards[index];
      entry.id = card.id;
      entry.grant = {.container = sum.container,
                     .slots = sum.memory > 0 ? 1 : card.slots,
                     .memory = sum.memory > 0 ? sum.memory : card.memory};
    }
    return entries;
  }

  bool served(Value annotations) const override {
    return annotations["volcano.sh/gpu-assigned"].boolean() == true;
  }

 private:
  /// The first app container holds the pod's cards, so that they outlast the init containers.
  Demand add_up(const Pod& pod, const Request& request) const {
    const auto total = [&request](int32_t Demand::*amount) {
      return checked_amount("the pod's request",
                            Quantity(request.peak([amount](const Demand& one) { return one.*amount; })));
    };
    const int32_t memory = total(&Demand::memory);
    return {.count = total(&Demand::count),
            .memory = memory,
            .percent = whole_percent,
            .shares_time = false,
            .container = init_count(pod),
            .stated = memory > 0 ? concat(model().memory_resource, ' ', memory) : ""};
  }
};

class VolcanoGpushare : public Backend {
 public:
  static Description describe() {
    return description(
        "volcano-gpushare", "NVIDIA GPUs under Volcano's gpu-share and gpu-number device plugin",
        {text_argument("count_resource", "volcano.sh/gpu-number", "The resource that counts cards", ""),
         text_argument("memory_resource", "volcano.sh/gpu-memory", "The resource for a card's memory", "")},
        {.device_policy = "", .node_policy = "", .lock_seconds = ""});
  }

  VolcanoGpushare(Host host, Value arguments) : Backend(host, arguments) {
    add<GpushareChip>({.word = "gpu-share",
                       .count_resource = resource_from(arguments, "count_resource"),
                       .memory_resource = resource_from(arguments, "memory_resource"),
                       .lists = {"volcano.sh/gpu-index"},
                       .binding = {SCORIA_HANDOVER_IN_TURN, ""},
                       .serves = {.init_containers = false, .several_containers = false}});
  }
};

}  // namespace

SCORIA_EXPORT(VolcanoGpushare)

#include <bit>

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

constexpr int32_t card_cores = 16;
constexpr int32_t memory_unit = 512;

/// Whether a card of any model can be cut to so many units of memory.
bool is_slice(int32_t units) {
  constexpr int32_t largest_of_s4000 = 96;
  return units == largest_of_s4000 || (units > 1 && std::has_single_bit(static_cast<uint32_t>(units)));
}

/// Every model has a multiple of 8 GiB.
bool can_be_a_card(int64_t units) {
  return units > 0 && units % 16 == 0;
}

class MthreadsChip : public Chip {
 public:
  MthreadsChip(Host host, Model model, int32_t card_memory)
      : Chip(host, std::move(model)), card_memory_(card_memory) {}

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    return cards_from_sums(node, "-mthreads-");
  }

  /// Memory and cores are totals here. The node reads them from the limits, which only a webhook can fill in.
  Demand read(const Pod& /*pod*/, const Container& container) const override {
    const int32_t count = count_in(container);
    if (!missing_limits(container).empty())
      container.reject(model().count_resource,
                       "means whole cards, which need limits for all their memory and cores");
    const int32_t memory = container.memory(model().memory_resource, memory_unit) / count;
    if (!is_slice(memory / memory_unit) && !can_be_a_card(memory / memory_unit))
      container.reject(model().memory_resource, "must be 2, 4, 8, 16, 32, 64, 96, 128 or all of a card");
    return {.count = count,
            .memory = memory,
            .cores =
                count > 1 ? card_cores : container.amount(model().cores_resource, 0, card_cores).value_or(0)};
  }

  /// A container that has the totals for whole cards of some model keeps them.
  Limits needed_limits(const Container& container) const override {
    const int64_t count = container.amount(model().count_resource).value_or(0);
    if (count == 0 || (count == 1 && container.wants(model().memory_resource))) return {};
    const int64_t memory = container.large_amount(model().memory_resource).value_or(0);
    if (container.large_amount(model().cores_resource) == card_cores * count && memory % count == 0 &&
        can_be_a_card(memory / count)) {
      return {};
    }
    return {{model().memory_resource, card_memory_ * count}, {model().cores_resource, card_cores * count}};
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    mutation.deny_zero(model().count_resource);
    annotate_count(mutation, request);
  }

  Verdict adjust(const Trial& /*trial*/, const Demand& demand, const Usage& card,
                 Offer& /*offer*/) const override {
    return is_slice(demand.memory / memory_unit) || demand.memory >= card.memory ? Verdict::Fits
                                                                                 : Verdict::NoProfile;
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    writer.annotate("mthreads.com/gpu-index", writer.last_indexes());
    writer.annotate("mthreads.com/predicate-time", writer.nanoseconds());
    writer.annotate("mthreads.com/predicate-node", writer.node());
    annotate_count(writer, writer.request);
  }

 private:
  /// At admission, and again at the bind for a pod that missed the webhook.
  static void annotate_count(const auto& target, const Request& request) {
    if (request.demands.empty() || request.demands.back().count == 1) return;
    target.annotate("mthreads.com/request-gpu-num", std::to_string(request.demands.back().count));
  }

  int32_t card_memory_;  ///< In the resource's units. Only the webhook needs it, since it sees no node.
};

int32_t read_card_memory(Value arguments) {
  constexpr int32_t most = 1 << 16;
  const int32_t units = integer_from(arguments, "card_memory", 1, most);
  if (!can_be_a_card(units))
    throw BadArgument("card_memory", concat("must be a multiple of 16, not ", units));
  return units;
}

class Mthreads : public Backend {
 public:
  static Description describe() {
    return description("mthreads", "Moore Threads GPUs, whole or shared",
                       {count_argument("mthreads.com/vgpu", "mthreads"),
                        memory_argument("mthreads.com/sgpu-memory", "mthreads"),
                        cores_argument("mthreads.com/sgpu-core", "mthreads"),
                        {"card_memory", SCORIA_ARGUMENT_INTEGER, "96",
                         "Units of memory that the webhook writes for a whole card"}});
  }

  Mthreads(Host host, Value arguments) : Backend(host, arguments) {
    add<MthreadsChip>({.word = "Mthreads",
                       .count_resource = resource_from(arguments, "count_resource"),
                       .memory_resource = resource_from(arguments, "memory_resource"),
                       .cores_resource = resource_from(arguments, "cores_resource"),
                       .memory_unit = memory_unit,
                       .all_cores = card_cores,
                       .lists = record_only("mthreads-vgpu"),
                       .selectors = uuid_selectors("mthreads.ai/"),
                       .binding = without_lock(),
                       .serves = {.different_cards = false},
                       .count_may_be_unlisted = true},
                      read_card_memory(arguments));
  }
};

}  // namespace

SCORIA_EXPORT(Mthreads)

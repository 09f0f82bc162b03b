#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

constexpr int32_t card_cores = 16;
constexpr int32_t card_memory = 96;  // In the resource's units.

class MthreadsChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    return cards_from_sums(node, "-mthreads-");
  }

  /// Memory and cores are totals here. The node reads them from the limits, which only a webhook can fill in.
  Demand read(const Pod& /*pod*/, const Container& container) const override {
    const int32_t count = count_in(container);
    const std::string& memory_name = model().memory_resource;
    const int32_t memory = container.amount(memory_name).value_or(0);
    if (!missing_limits(container).empty())
      container.reject(model().count_resource,
                       "means whole cards, which need limits for all their memory and cores");
    if (count > 1) return {.count = count, .memory = card_memory * model().memory_unit, .cores = card_cores};
    constexpr std::array sizes{2, 4, 8, 16, 32, 64, card_memory};
    if (std::find(sizes.begin(), sizes.end(), memory) == sizes.end()) {
      container.reject(memory_name, "must be 2, 4, 8, 16, 32, 64 or 96");
    }
    return {.count = 1,
            .memory = memory * model().memory_unit,
            .cores = container.amount(model().cores_resource, 0, card_cores).value_or(0)};
  }

  Limits needed_limits(const Container& container) const override {
    const int64_t count = container.amount(model().count_resource).value_or(0);
    if (count == 0 || (count == 1 && container.wants(model().memory_resource))) return {};
    return {{model().memory_resource, card_memory * count}, {model().cores_resource, card_cores * count}};
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    mutation.deny_zero(model().count_resource);
    annotate_count(mutation, request);
  }

  /// One annotation names the cards of all the pod's containers.
  Verdict adjust(const Trial& trial, const Demand& /*demand*/, const Usage& /*card*/,
                 Offer& offer) const override {
    const auto same_card = [&offer](const Grant& earlier) { return earlier.card == offer.grant.card; };
    const bool together =
        trial.grants.empty() || std::any_of(trial.grants.begin(), trial.grants.end(), same_card);
    return together ? Verdict::Fits : Verdict::NoSlot;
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
};

class Mthreads : public Backend {
 public:
  static Description describe() {
    return description("mthreads", "Moore Threads GPUs, whole or shared",
                       {count_argument("mthreads.com/vgpu", "mthreads"),
                        memory_argument("mthreads.com/sgpu-memory", "mthreads"),
                        cores_argument("mthreads.com/sgpu-core", "mthreads")});
  }

  Mthreads(Host host, Value arguments) : Backend(host, arguments) {
    add<MthreadsChip>({.word = "Mthreads",
                       .count_resource = resource_from(arguments, "count_resource"),
                       .memory_resource = resource_from(arguments, "memory_resource"),
                       .cores_resource = resource_from(arguments, "cores_resource"),
                       .memory_unit = 512,
                       .all_cores = card_cores,
                       .lists = record_only("mthreads-vgpu"),
                       .selectors = uuid_selectors("mthreads.ai/"),
                       .binding = without_lock()});
  }
};

}  // namespace

SCORIA_EXPORT(Mthreads)

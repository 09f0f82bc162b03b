#include <bit>

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// The device list has a mask for two cores.
constexpr int32_t listed_cores = 2;

/// Demand::variant.
enum Unit : uint32_t { Devices, Cores };

struct NeuronBoard : Board {
  int32_t cores_per_device = 0;
  bool ring = false;  ///< Inferentia links any run of devices, and Trainium only aligned blocks.
};

const NeuronBoard& neuron_board(const Trial& trial) {
  return static_cast<const NeuronBoard&>(trial.board);
}

/// Each core is a slot and a partition.
class NeuronChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    auto board = std::make_unique<NeuronBoard>();
    board->cards = std::move(cards_from_count(node, "-AWSNeuron-", 0)->cards);
    const auto devices = static_cast<int32_t>(board->cards.size());
    board->cores_per_device = std::max(1, capacity_of(host(), node, model().cores_resource) / devices);
    board->ring =
        contains_ignoring_case(Value(node.labels)["node.kubernetes.io/instance-type"].text(), "inf");
    for (Card& card : board->cards) card.slots = card.cores = std::min(board->cores_per_device, listed_cores);
    return board;
  }

  Demand read(const Pod& /*pod*/, const Container& container) const override {
    if (container.wants(model().count_resource)) {
      return {.count = count_in(container), .shares_time = false, .variant = Devices};
    }
    const int32_t cores = *container.amount(model().cores_resource);
    if (cores > 1 && cores % listed_cores != 0) container.reject(model().cores_resource, "must be 1 or even");
    return {.count = std::max(1, cores / listed_cores),
            .cores = std::min(cores, listed_cores),
            .shares_time = false,
            .variant = Cores};
  }

  void complete(const Pod& /*pod*/, Request& request) const override {
    for (const Demand& demand : request.demands) {
      if (demand.variant == request.demands.front().variant) continue;
      refuse("one pod cannot ask for both ", model().count_resource, " and ", model().cores_resource);
    }
  }

  void mutate(const Mutation& mutation, const Request& /*request*/) const override {
    mutation.deny_zero(model().count_resource);
    mutation.deny_zero(model().cores_resource);
  }

  Verdict adjust(const Trial& trial, const Demand& demand, const Usage& card, Offer& offer) const override {
    const int32_t count = demand.count;
    if (count != 1 && count != 4 && count != 8 && count != 16 && !neuron_board(trial).ring)
      return Verdict::WrongCount;
    Grant& grant = offer.grant;
    if (demand.variant == Devices) grant.cores = card.cores;
    grant.slots = grant.cores;
    grant.partitions =
        partition_run(grant.cores == 1 ? std::countr_one(card.used_partitions & 1) : 0, grant.cores);
    return Verdict::Fits;
  }

  bool choose(const Trial& trial, const Demand& demand, std::span<Offer> offers) const override {
    if (demand.count == 1) return true;
    const auto count = static_cast<uint32_t>(demand.count);
    for (uint32_t start = 0; start + count <= trial.cards.size();
         start += neuron_board(trial).ring ? 1 : count) {
      const auto inside = [=](const Offer& offer) { return offer.grant.card - start < count; };
      if (std::count_if(offers.begin(), offers.end(), inside) < demand.count) continue;
      bring_forward(offers, inside);
      return true;
    }
    return false;
  }

  void append(std::string& list, const Writer& writer, const Grant& grant) const override {
    append_entry(list, writer.card_of(grant).id, model().word, 0, static_cast<int32_t>(grant.partitions));
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    const bool by_core = writer.request.demands.front().variant == Cores;
    std::string ids;
    for (const Grant& grant : writer.grants) {
      const int64_t index = writer.card_of(grant).index;
      if (!by_core) add_item(ids, std::to_string(index));
      for (uint64_t cores = by_core ? grant.partitions : 0; cores != 0; cores &= cores - 1) {
        add_item(ids,
                 std::to_string(index * neuron_board(writer).cores_per_device + std::countr_zero(cores)));
      }
    }
    writer.annotate("AWS_NEURON_IDS", ids);
    writer.annotate("NEURON_ALLOCATED", "false");
    writer.annotate("NEURON_ALLOC_TIME", writer.nanoseconds());
    writer.annotate("aws.amazon.com/predicate-node", writer.node());
    if (by_core) writer.annotate("NEURON_RESOURCE_TYPE", model().cores_resource);
  }

  void restore(const Record& /*record*/, std::span<Entry> entries) const override {
    for (Entry& entry : entries) {
      Grant& grant = entry.grant;
      grant.partitions = static_cast<uint64_t>(grant.cores) & partition_run(0, listed_cores);
      grant.slots = grant.cores = std::popcount(grant.partitions);
    }
  }
};

class AwsNeuron : public Backend {
 public:
  static Description describe() {
    return description("awsneuron", "AWS Inferentia and Trainium, by device or by core",
                       {count_argument("aws.amazon.com/neuron", "awsneuron"),
                        cores_argument("aws.amazon.com/neuroncore", "awsneuron")});
  }

  AwsNeuron(Host host, Value arguments) : Backend(host, arguments) {
    add<NeuronChip>({.word = "AWSNeuron",
                     .count_resource = resource_from(arguments, "count_resource"),
                     .cores_resource = resource_from(arguments, "cores_resource"),
                     .lists = record_only("aws-neuron"),
                     .selectors = use_and_nouse(SelectorKey::Id, "aws.amazon.com/", "neuron-uuid"),
                     .binding = without_lock()});
  }
};

}  // namespace

SCORIA_EXPORT(AwsNeuron)

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// Demand::variant.
enum Limited : uint32_t { ByCountAlone, BySize };

struct IluvatarBoard : Board {
  bool lists_count = false;
};

class IluvatarChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    auto board = std::make_unique<IluvatarBoard>();
    read_register(host(), annotation, *board);
    board->lists_count = capacity_of(host(), node, model().count_resource) > 0;
    return board;
  }

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    // A container with several cards has each to itself.
    if (demand.count > 1) demand.cores = whole_percent;
    const bool sized = container.wants(model().cores_resource) || container.wants(model().memory_resource);
    demand.variant = sized ? BySize : ByCountAlone;
    return demand;
  }

  /// The kubelet calls a node plugin only for a resource that it advertises.
  Verdict adjust(const Trial& trial, const Demand& demand, const Usage& /*card*/,
                 Offer& /*offer*/) const override {
    const bool called =
        demand.variant == BySize || static_cast<const IluvatarBoard&>(trial.board).lists_count;
    return called ? Verdict::Fits : Verdict::NotCalled;
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    for (const Demand& demand : request.demands) {
      const Container container = mutation.container_of(demand);
      mutation.set_env(container, "SOL_CONTINER_NAME", container.name());  // So the node spells it.
      if (demand.count > 1)
        mutation.set_limit(container, {model().cores_resource, int64_t{demand.cores} * demand.count});
    }
  }
};

class Iluvatar : public Backend {
 public:
  static Description describe() {
    return description("iluvatar", "Iluvatar GPUs, whole or shared",
                       {{"chips", SCORIA_ARGUMENT_LIST,
                         R"([{"commonWord":"MR-V100"},{"commonWord":"MR-V50"},)"
                         R"({"commonWord":"BI-V150"},{"commonWord":"BI-V100"}])",
                         "The chip models, with the keys of HAMi's table", "iluvatars"}});
  }

  Iluvatar(Host host, Value arguments) : Backend(host, arguments) {
    read_argument(arguments, "chips", [this](Value chips) {
      for (const Value chip : chips) add_chip(chip);
    });
  }

 private:
  void add_chip(Value chip) {
    const Fields row = table_with(
        chip, {"commonWord", "chipName", "resourceCountName", "resourceMemoryName", "resourceCoreName"});
    const std::string word = word_in(row);
    const std::string stem = "iluvatar.ai/" + word;
    add<IluvatarChip>({.word = word,
                       .count_resource = resource_in(row, "resourceCountName", stem + "-vgpu"),
                       .memory_resource = resource_in(row, "resourceMemoryName", stem + ".vMem"),
                       .cores_resource = resource_in(row, "resourceCoreName", stem + ".vCore"),
                       .memory_unit = 256,
                       .register_key = concat("hami.io/node-", word, "-register"),
                       .lists = both_lists(word),
                       .selectors = hami_uuid_selectors(word),
                       .count_may_be_unlisted = true});
  }
};

}  // namespace

SCORIA_EXPORT(Iluvatar)

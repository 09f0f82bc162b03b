#include "shared_chip.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

using namespace scoria::metax;

/// The node itself says, by number of cards, how well its free ones are linked and what taking them loses.
struct WholeBoard : Board {
  std::vector<std::optional<int64_t>> losses;
  std::vector<std::optional<int64_t>> scores;
};

class WholeChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    constexpr int32_t nominal_memory = 65536;
    auto board = std::make_unique<WholeBoard>();
    board->cards = std::move(cards_from_count(node, "-metax-", nominal_memory)->cards);
    const Value losses =
        host().parse_json(Value(node.annotations)["metax-tech.com/gpu.topology.losses"].text());
    const Value scores =
        host().parse_json(Value(node.annotations)["metax-tech.com/gpu.topology.scores"].text());
    for (size_t count = 0; count <= board->cards.size(); ++count) {
      board->losses.push_back(losses[std::to_string(count)].integer());
      board->scores.push_back(scores[std::to_string(count)].integer());
    }
    return board;
  }

  void complete(const Pod& /*pod*/, Request& request) const override { request.rating_weight = decisive; }

  /// Binpack keeps the node's best links for others, and spread takes them.
  double rate(const Trial& trial) const override {
    constexpr double scale = 2000;
    const auto& board = static_cast<const WholeBoard&>(trial.board);
    const auto count =
        static_cast<size_t>(trial.request.peak([](const Demand& demand) { return demand.count; }));
    const bool packs = trial.request.policies.node == NodePolicy::Binpack;
    const std::optional<int64_t> figure = (packs ? board.losses : board.scores).at(count);
    if (!figure) return 0;
    const double share = std::clamp(static_cast<double>(*figure) / scale, 0.0, 1.0);
    return packs ? 1 - share : share;
  }
};

class Metax : public Backend {
 public:
  static Description describe() {
    return description("metax", "MetaX GPUs, whole or as sGPUs",
                       {count_argument("metax-tech.com/gpu", "metax"),
                        text_argument("shared_count_resource", "metax-tech.com/sgpu",
                                      "The resource that counts sGPUs", "metax.resourceVCountName"),
                        text_argument("memory_resource", "metax-tech.com/vmemory",
                                      "The resource for an sGPU's memory", "metax.resourceVMemoryName"),
                        text_argument("cores_resource", "metax-tech.com/vcore",
                                      "The resource for an sGPU's cores", "metax.resourceVCoreName"),
                        {"topology_aware", SCORIA_ARGUMENT_BOOLEAN, "false",
                         "Whether link zones decide the node for whole sGPUs", "metax.sgpuTopologyAware"}});
  }

  Metax(Host host, Value arguments) : Backend(host, arguments) {
    add<WholeChip>({.word = "Metax-GPU",
                    .count_resource = resource_from(arguments, "count_resource"),
                    .default_cores = whole_percent,
                    .lists = both_lists("metax-gpu"),
                    .binding = without_lock()});
    add<SharedChip>({.word = "Metax-SGPU",
                     .count_resource = resource_from(arguments, "shared_count_resource"),
                     .memory_resource = resource_from(arguments, "memory_resource"),
                     .cores_resource = resource_from(arguments, "cores_resource"),
                     .memory_unit = 1024,
                     .register_key = "metax-tech.com/node-gpu-devices",
                     .lists = both_lists("metax-sgpu"),
                     .selectors = uuid_selectors("metax-tech.com/"),
                     .settings = {std::string(qos_key), std::string(class_key), std::string(topology_key)}},
                    arguments["topology_aware"].boolean() == true);
  }
};

}  // namespace

SCORIA_EXPORT(Metax)

#include "links.hpp"
#include "mig.hpp"

namespace {

using namespace scoria;
using namespace scoria::nvidia;

constexpr std::string_view numa_key = "nvidia.com/numa-bind";
constexpr std::string_view mig_mode = "mig";

struct NvidiaBoard : Board {
  /// By card. Nothing for a card that is not in MIG mode.
  std::vector<std::optional<std::vector<Profile>>> profiles;
  Links links;
};

const NvidiaBoard& nvidia_board(const Board& board) {
  return static_cast<const NvidiaBoard&>(board);
}

struct Options {
  int32_t default_memory;
  int32_t default_count;
  bool overwrite_env;
  std::string core_policy;
  std::string runtime_class;
};

Options read_options(Value arguments) {
  constexpr int32_t most = std::numeric_limits<int32_t>::max();
  const std::string_view policy = arguments["core_policy"].text();
  if (policy != "default" && policy != "force" && policy != "disable")
    throw BadArgument("core_policy", "must be default, force or disable, not " + excerpt(policy));
  return {.default_memory = integer_from(arguments, "default_memory", 0, most),
          .default_count = integer_from(arguments, "default_count", 0, most),
          .overwrite_env = arguments["overwrite_env"].boolean() == true,
          .core_policy = std::string(policy),
          .runtime_class = std::string(arguments["runtime_class"].text())};
}

class NvidiaChip : public Chip {
 public:
  NvidiaChip(Host host, Model model, Options options)
      : Chip(host, std::move(model)), options_(std::move(options)) {}

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    auto board = std::make_unique<NvidiaBoard>();
    const Value entries = read_register(host(), annotation, *board);
    board->profiles.resize(board->cards.size());
    for (size_t i = 0; i < board->cards.size(); ++i) {
      if (board->cards[i].mode != mig_mode) continue;
      board->profiles[i] = read_profiles(Fields(entries.at(i)).array("migProfiles"));
      board->carves_partitions = true;
      allow_for_rounding(board->cards[i]);
    }
    if (const Value links = Value(node.annotations)[links_key]) {
      board->links = reading(links_key, [&] { return Links(parse_array(host(), links.text()), *board); });
    }
    return board;
  }

  bool is_told_by_its_cards(const Board& board) const override {
    return !board.carves_partitions && nvidia_board(board).links.empty();
  }

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    // All of a card's memory, with no word on cores, means the whole card.
    if (demand.whole) demand.cores = whole_percent;
    if (demand.memory == 0 && !container.wants(model().percent_resource))
      demand.memory = options_.default_memory;
    return demand;
  }

  void complete(const Pod& pod, Request& request) const override {
    const Value bind = Value(pod.annotations)[numa_key];
    if (!bind.text().empty() && !bind.boolean())
      refuse(numa_key, ' ', excerpt(bind.text()), " is not true or false");
    request.one_numa_node = bind.boolean() == true;
  }

  Limits needed_limits(const Container& container) const override {
    if (options_.default_count == 0 || !container.spelling(model().count_resource).empty()) return {};
    return {{model().count_resource, options_.default_count}};
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    for (const Demand& demand : request.demands) {
      if (demand.whole)
        mutation.set_limit(mutation.container_of(demand), {model().cores_resource, demand.cores});
    }
    for (const Container& container : mutation.containers()) {
      if (const std::optional<int32_t> priority = container.amount(model().option_resources.front()))
        mutation.set_env(container, "CUDA_TASK_PRIORITY", std::to_string(*priority));
      if (options_.core_policy != "default")
        mutation.set_env(container, "GPU_CORE_UTILIZATION_POLICY", options_.core_policy);
    }
    if (options_.overwrite_env) {
      // Volcano's device plugins hand out GPUs through the same variable.
      const std::array<std::string, 4> gpus{model().count_resource, "volcano.sh/vgpu-number",
                                            "volcano.sh/gpu-number", "volcano.sh/gpu-memory"};
      mutation.hide_cards(gpus, "NVIDIA_VISIBLE_DEVICES", "none");
    }
    if (!request.demands.empty()) mutation.default_runtime_class(options_.runtime_class);
  }

  Verdict adjust(const Trial& trial, const Demand& /*demand*/, const Usage& card,
                 Offer& offer) const override {
    if (trial.board.carves_partitions) {
      const auto& profiles = nvidia_board(trial.board).profiles[offer.grant.card];
      if (profiles) return place_instance(*profiles, card, offer.grant);
    }
    // Instances that outlast MIG mode close the card.
    return card.used_partitions == 0 ? Verdict::Fits : Verdict::WrongCompany;
  }

  bool choose(const Trial& trial, const Demand& demand, std::span<Offer> offers) const override {
    if (trial.request.policies.card.follows_links()) {
      nvidia_board(trial.board).links.choose(offers, static_cast<size_t>(demand.count));
    }
    return true;
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    std::string instances;
    const Grant* previous = nullptr;
    uint32_t position = 0;
    for (const Grant& grant : writer.grants) {
      position = previous != nullptr && previous->container == grant.container ? position + 1 : 0;
      previous = &grant;
      if (grant.partitions == 0) continue;
      const Profile& profile = (*nvidia_board(writer.board).profiles[grant.card])[grant.tag];
      add_item(instances, write_instance({grant.container, position, writer.card_of(grant).id, profile.name,
                                          grant.partitions}));
    }
    // Records that the pod came with must not pass for the scheduler's.
    if (!instances.empty() || Value(writer.pod().annotations)[instances_key]) {
      writer.annotate(instances_key, concat('[', instances, ']'));
    }
  }

  void restore(const Record& record, std::span<Entry> entries) const override {
    const std::vector<Instance> instances = instances_of(record);
    for (Entry& entry : entries) {
      const auto& profiles = nvidia_board(record.board).profiles[entry.grant.card];
      const Instance* instance = find_instance(instances, entry.slot, entry.position);
      if (instance == nullptr || instance->card != entry.id) {
        // It could lie anywhere on the card.
        if (profiles) entry.grant.partitions = all_partitions;
        continue;
      }
      entry.grant.partitions = instance->partitions;
      for (uint32_t i = 0; profiles && i < profiles->size(); ++i) {
        if ((*profiles)[i].name == instance->profile) entry.grant.tag = i;
      }
    }
  }

 private:
  std::vector<Instance> instances_of(const Record& record) const {
    try {
      return read_instances(host(), record.annotations[instances_key].text());
    } catch (const Refusal& problem) {
      warn_about(host(), record.pod, concat(instances_key, ": ", problem.what()));
      return {};
    }
  }

  Options options_;
};

class Nvidia : public Backend {
 public:
  static Description describe() {
    return description(
        "nvidia", "NVIDIA GPUs: whole, shared in software or as MIG instances",
        {count_argument("nvidia.com/gpu", "hami:nvidia"),
         memory_argument("nvidia.com/gpumem", "hami:nvidia"),
         cores_argument("nvidia.com/gpucores", "hami:nvidia"),
         text_argument("percent_resource", "nvidia.com/gpumem-percentage",
                       "The resource for memory in per cent", "hami:nvidia.resourceMemoryPercentageName"),
         text_argument("priority_resource", "nvidia.com/priority",
                       "The resource for a container's priority on its card",
                       "hami:nvidia.resourcePriorityName"),
         factor_argument("hami:nvidia.memoryFactor"),
         {"default_memory", SCORIA_ARGUMENT_INTEGER, "0",
          "MiB for a container that names no memory; 0 means all", "hami:nvidia.defaultMemory"},
         {"default_cores", SCORIA_ARGUMENT_INTEGER, "0",
          "Cores for a container that names part of the memory only", "hami:nvidia.defaultCores"},
         {"default_count", SCORIA_ARGUMENT_INTEGER, "1",
          "GPUs that the webhook gives a container with memory or cores but no count",
          "hami:nvidia.defaultGPUNum"},
         text_argument("core_policy", "default",
                       "How the webhook has cores enforced: default, force or disable",
                       "hami:nvidia.gpuCorePolicy"),
         overwrite_env_argument("hami:nvidia.overwriteEnv"),
         runtime_class_argument("hami:nvidia.runtimeClassName")});
  }

  Nvidia(Host host, Value arguments) : Backend(host, arguments) {
    add<NvidiaChip>({.word = "NVIDIA",
                     .count_resource = resource_from(arguments, "count_resource"),
                     .memory_resource = resource_from(arguments, "memory_resource"),
                     .cores_resource = resource_from(arguments, "cores_resource"),
                     .percent_resource = resource_from(arguments, "percent_resource"),
                     .option_resources = {resource_from(arguments, "priority_resource")},
                     .memory_unit = factor_from(arguments),
                     .default_cores = integer_from(arguments, "default_cores", 0, whole_percent),
                     .register_key = "hami.io/node-nvidia-register",
                     .lists = both_lists("vgpu"),
                     .selectors = uuid_selectors("nvidia.com/") +
                                  use_and_nouse(SelectorKey::Model, "nvidia.com/", "gputype") +
                                  SelectorKeys{{"nvidia.com/vgpu-mode", SelectorKey::Mode, true}},
                     .settings = {std::string(numa_key)},
                     .oversubscribes_cores = true},
                    read_options(arguments));
  }
};

}  // namespace

SCORIA_EXPORT(Nvidia)

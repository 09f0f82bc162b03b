#include "chips.hpp"
#include "vnpu.hpp"
#include "whole_chips.hpp"

namespace {

using namespace scoria;
using namespace scoria::ascend;
using namespace scoria::device;

constexpr std::string_view mode_key = "huawei.com/vnpu-mode";
constexpr const char* resource_910 = "huawei.com/Ascend910";
constexpr const char* resource_310p = "huawei.com/Ascend310P";

/// Demand::variant.
enum Split : uint32_t { WholeCard, ByTemplate, Soft };

struct AscendBoard : Board {
  bool splits_softly = false;
};

struct Options {
  bool soft_by_default;
  bool overwrite_env;
  std::string runtime_class;
  std::vector<std::string> all_counts;  ///< The count resources of every model.
};

class AscendChip : public Chip {
 public:
  AscendChip(Host host, Model model, Hardware hardware, Options options)
      : Chip(host, std::move(model)),
        hardware_(std::move(hardware)),
        details_key_("huawei.com/" + this->model().word),
        options_(std::move(options)) {}

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    auto board = std::make_unique<AscendBoard>();
    const Value entries = read_register(host(), annotation, *board);
    const Value soft = Value(node.annotations)["hami-vnpu-core"];
    board->splits_softly = soft ? soft.text() == "true" : options_.soft_by_default;
    for (size_t i = 0; i < board->cards.size(); ++i) {
      Card& card = board->cards[i];
      // The registered number is of physical cores, which no request counts.
      card.cores = board->splits_softly ? whole_percent : 0;
      const Value network = Fields(entries.at(i))["custominfo"]["NetworkID"];
      card.group = parse_integer<int32_t>(network.text()).value_or(no_group);
    }
    return board;
  }

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    if (demand.memory > hardware_.capacity) {
      container.reject(model().memory_resource,
                       concat("is more than the ", hardware_.capacity, " MiB of a card"));
    }
    if (hardware_.paired && demand.count % 2 != 0 && (demand.count > 1 || needs_whole_module(container))) {
      container.reject(model().count_resource, "must be even, since these cards come in modules of two");
    }
    if (demand.memory == 0 || demand.memory > hardware_.allocatable) demand.memory = hardware_.allocatable;
    if (Value(pod.annotations)[mode_key].text() == software_mode) {
      demand.variant = Soft;
      demand.whole = false;
    } else {
      trim_to_template(container, demand);
    }
    return demand;
  }

  void complete(const Pod& /*pod*/, Request& request) const override {
    if (request.has_several_cards_in_a_container()) request.rating_weight = 0.25;
  }

  Limits needed_limits(const Container& container) const override {
    if (container.amount(model().count_resource) != 1 || !needs_whole_module(container)) return {};
    return {{model().count_resource, 2}};
  }

  void mutate(const Mutation& mutation, const Request& request) const override {
    for (const Demand& demand : request.demands) {
      mutation.set_limit(mutation.container_of(demand),
                         {model().memory_resource, demand.memory / model().memory_unit});
      mutation.default_runtime_class(options_.runtime_class);
    }
    // All models share the variable, so a container with any of them must keep it.
    if (options_.overwrite_env) mutation.hide_cards(options_.all_counts, "ASCEND_VISIBLE_DEVICES", "");
  }

  Verdict adjust(const Trial& trial, const Demand& demand, const Usage& /*card*/,
                 Offer& offer) const override {
    if (demand.variant == Soft && !static_cast<const AscendBoard&>(trial.board).splits_softly) {
      return Verdict::WrongMode;
    }
    // The node plugin looks a size up by card, not by container.
    const Grant& grant = offer.grant;
    for (const Grant& earlier : trial.grants) {
      if (earlier.card == grant.card && (earlier.memory != grant.memory || earlier.cores != grant.cores)) {
        return Verdict::WrongCompany;
      }
    }
    return Verdict::Fits;
  }

  bool choose(const Trial& trial, const Demand& demand, std::span<Offer> offers) const override {
    if (demand.count == 1) return true;
    largest_group_first(trial, offers);
    return !hardware_.paired || pair_up(trial, offers) >= demand.count;
  }

  double rate(const Trial& trial) const override { return cohesion(trial); }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    std::string details;
    for (const Grant& grant : writer.grants) {
      add_item(details, "{\"UUID\":" + json_string(writer.card_of(grant).id));
      if (writer.request.demand_of(grant).variant == ByTemplate) {
        details += ",\"temp\":" + json_string(hardware_.template_for(grant.memory)->name);
      }
      details += concat(json_amount("memory", grant.memory), json_amount("core", grant.cores), '}');
    }
    writer.annotate(details_key_, concat('[', details, ']'));
    writer.annotate("predicate-time", writer.seconds());
    // The node plugin releases the lock after the first container.
    if (writer.request.demands.size() > 1) writer.await_quiet_node();
  }

 private:
  /// A slice is cut from one die, and the container runtime refuses a template on two.
  bool needs_whole_module(const Container& container) const {
    if (!hardware_.whole_modules) return false;
    const int32_t memory = container.memory(model().memory_resource, model().memory_unit);
    return memory == 0 || hardware_.template_for(memory) == nullptr;
  }

  void trim_to_template(const Container& container, Demand& demand) const {
    if (demand.cores > 0) {
      container.reject(model().cores_resource,
                       concat("needs the annotation ", mode_key, ": ", software_mode));
    }
    const Template* slice = hardware_.template_for(demand.memory);
    if (slice != nullptr && demand.count > 1) {
      container.reject(model().memory_resource,
                       "is part of a card, but a container with several gets them whole");
    }
    demand.variant = slice != nullptr ? ByTemplate : WholeCard;
    demand.memory = slice != nullptr ? slice->memory : hardware_.allocatable;
    demand.whole = slice == nullptr;
  }

  /// Brings complete modules to the front. Returns the number of their cards.
  static int32_t pair_up(const Trial& trial, std::span<Offer> offers) {
    int32_t paired = 0;
    while (!offers.empty()) {
      const int32_t module = trial.card_of(offers.front().grant).index / 2;
      const auto inside = [&](const Offer& offer) { return trial.card_of(offer.grant).index / 2 == module; };
      if (bring_forward(offers, inside) >= 2) {
        paired += 2;
        offers = offers.subspan(2);
      } else {
        bring_forward(offers, [&](const Offer& offer) { return !inside(offer); });
        offers = offers.first(offers.size() - 1);
      }
    }
    return paired;
  }

  Hardware hardware_;
  std::string details_key_;
  Options options_;
};

class Ascend : public Backend, public ObjectObserver {
 public:
  static Description describe() {
    return description(
        "ascend", "Huawei Ascend NPUs: whole, by template or split in software, under HAMi or MindCluster",
        {{"chips", SCORIA_ARGUMENT_LIST, std::string(shipped_chips),
          "The chip models and their templates, with the keys of HAMi's table", "vnpus.configs|vnpus"},
         {"soft_split", SCORIA_ARGUMENT_BOOLEAN, "false",
          "Whether nodes without the annotation hami-vnpu-core split cards in software",
          "vnpus.hamiVnpuCore"},
         {"mindcluster", SCORIA_ARGUMENT_BOOLEAN, "true",
          "Whether to watch MindCluster's ConfigMaps, and name the chips on its nodes", ""},
         text_argument("vnpu_policy", "binpack", "Like device_policy, for the chip of a MindCluster vNPU",
                       ""),
         overwrite_env_argument(""),
         runtime_class_argument("")},
        {.device_policy = "--gpu-scheduler-policy|deviceshare.SchedulePolicy",
         .node_policy = "--node-scheduler-policy|deviceshare.SchedulePolicy"});
  }

  Ascend(Host host, Value arguments)
      : Backend(host, arguments), mindcluster_(arguments["mindcluster"].boolean() == true), infos_(host) {
    Options options{.soft_by_default = arguments["soft_split"].boolean() == true,
                    .overwrite_env = arguments["overwrite_env"].boolean() == true,
                    .runtime_class = std::string(arguments["runtime_class"].text())};
    read_argument(arguments, "chips", [&](Value chips) {
      for (const Value chip : chips) options.all_counts.push_back(count_resource_of(chip_row(chip)));
      if (mindcluster_)
        options.all_counts.insert(options.all_counts.end(),
                                  {resource_910, resource_310p, std::string(npu_core_resource)});
      for (const Value chip : chips) add_chip(chip_row(chip), options);
    });
    const std::optional<CardPolicy> vnpu_policy = CardPolicy::parse(arguments["vnpu_policy"].text());
    if (!vnpu_policy) throw BadArgument("vnpu_policy", "must list the words that device_policy takes");
    if (mindcluster_) add_mindcluster(*vnpu_policy);
  }

  std::span<const scoria_api_kind> kinds() const override {
    return std::span(DeviceInfos::kinds).first(mindcluster_ ? 1 : 0);
  }
  Selection selection(uint32_t /*kind*/) const override { return DeviceInfos::selection(); }
  void observe_object(const scoria_object_args& change) override { infos_.observe(change); }
  void observe_access(const scoria_access_args& access) override {
    infos_.set_forbidden(access.forbidden != 0);
  }

 private:
  static std::string count_resource_of(const Fields& row) {
    return resource_in(row, "resourceName", "huawei.com/" + word_in(row));
  }

  void add_chip(const Fields& row, Options options) {
    options.overwrite_env |= row.boolean("overwriteEnv");
    if (!row.string("runtimeClassName").empty()) options.runtime_class = row.string("runtimeClassName");
    const std::string word = word_in(row);
    const std::string count = count_resource_of(row);
    Model model{.word = word,
                .count_resource = count,
                .memory_resource = resource_in(row, "resourceMemoryName", count + "-memory"),
                .cores_resource = resource_in(row, "resourceCoreName", count + "-core"),
                .memory_unit = std::max(1, row.integer("memoryFactor")),
                .register_key = "hami.io/node-register-" + word,
                .lists = both_lists(word),
                .selectors = hami_uuid_selectors(word),
                .settings = {std::string(mode_key)}};
    Hardware hardware = read_hardware(row);
    taken_.insert(count);
    if (mindcluster_ && (count == resource_910 || count == resource_310p)) {
      const int32_t memory = hardware.allocatable;
      add<WholeChips<AscendChip>>(std::move(model), infos_, memory, std::move(hardware), std::move(options));
    } else {
      add<AscendChip>(std::move(model), std::move(hardware), std::move(options));
    }
  }

  /// Adds the resources of MindCluster that the table of chips has not taken.
  void add_mindcluster(const CardPolicy& vnpu_policy) {
    const auto model_for = [](const std::string& resource) {
      return Model{.word = resource.substr(huawei_domain.size()),
                   .count_resource = resource,
                   .binding = {SCORIA_HANDOVER_IN_TURN, ""}};
    };
    for (const std::string resource : {resource_910, resource_310p}) {
      if (!taken_.contains(resource)) add<WholeChips<Chip>>(model_for(resource), infos_, 0);
    }
    add<DynamicVnpu>(model_for(std::string(npu_core_resource)), infos_, vnpu_policy);
  }

  bool mindcluster_;
  DeviceInfos infos_;
  std::set<std::string> taken_;
};

}  // namespace

SCORIA_EXPORT(Ascend)

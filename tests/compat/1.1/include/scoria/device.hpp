// All that a device backend includes. Name the chip's resources and annotations, and override in a class
// derived from Chip whatever differs from the common protocol:
//
//   class Acme : public scoria::device::Backend {
//    public:
//     static scoria::Description describe() { return description("com.acme.npu", "Acme NPUs", {}); }
//     Acme(scoria::Host host, scoria::Value arguments) : Backend(host, arguments) {
//       add<scoria::device::Chip>({.word = "Acme",
//                                  .count_resource = "acme.com/npu",
//                                  .register_key = "hami.io/node-acme-register",
//                                  .lists = scoria::device::both_lists("acme")});
//     }
//   };
//   SCORIA_EXPORT(Acme)
#pragma once

#include "scoria/kit/device/arguments.hpp"
#include "scoria/kit/device/driver.hpp"
#include "scoria/kit/device/groups.hpp"
#include "scoria/kit/device/node_reports.hpp"

namespace scoria::device {

class Backend : public DeviceProvider {
 public:
  const scoria_device* device_table() override {
    table_.chip_count = static_cast<uint32_t>(chips_.size());
    table_.chips = chips_.data();
    return &table_;
  }

 protected:
  /// Where the arguments that every backend has are imported from.
  struct Origin {
    std::string_view device_policy = "--gpu-scheduler-policy";
    std::string_view node_policy = "--node-scheduler-policy";
    std::string_view lock_seconds = "--node-lock-timeout";
    std::string_view default_lock_seconds = "300";
  };

  static Description description(std::string_view id, std::string_view summary,
                                 std::vector<Argument> arguments) {
    return description(id, summary, std::move(arguments), Origin());
  }

  static Description description(std::string_view id, std::string_view summary,
                                 std::vector<Argument> arguments, const Origin& origin) {
    arguments.push_back(text_argument("device_policy", "",
                                      "Which card: a comma list of binpack, spread, numa, mutex and "
                                      "topology-aware. If empty, a plugin such "
                                      "as packing chooses, or else spread",
                                      origin.device_policy));
    arguments.push_back(text_argument(
        "node_policy", "",
        "Which node: binpack or spread. If empty, a plugin such as packing chooses, or else binpack",
        origin.node_policy));
    arguments.push_back({"lock_seconds", SCORIA_ARGUMENT_INTEGER, std::string(origin.default_lock_seconds),
                         "How long a node waits for its plugin to serve a pod, if pods bind one at a time",
                         std::string(origin.lock_seconds)});
    return {std::string(id), std::string(summary), std::move(arguments)};
  }

  Backend(Host host, Value arguments)
      : host_(host), lock_seconds_(integer_from(arguments, "lock_seconds", 1, 24 * 60 * 60)) {
    const std::string_view card_words = arguments["device_policy"].text();
    const std::string_view node_word = arguments["node_policy"].text();
    const std::optional<CardPolicy> card = CardPolicy::parse(card_words);
    const std::optional<NodePolicy> node =
        node_word.empty() ? NodePolicy::Binpack : parse_node_policy(node_word);
    if (!card) {
      throw BadArgument("device_policy", "must list binpack, spread, numa, mutex or topology-aware, not " +
                                             excerpt(card_words));
    }
    if (!node) throw BadArgument("node_policy", "must be binpack or spread, not " + excerpt(node_word));
    policies_ = {
        .card = *card, .node = *node, .card_stated = !card_words.empty(), .node_stated = !node_word.empty()};
    set_hooks();
  }

  /// Serves a chip of class C, made from the host, the model and any further arguments.
  template <std::derived_from<Chip> C, typename... Extras>
  void add(Model model, Extras&&... extras) {
    serve(std::make_unique<C>(host_, std::move(model), std::forward<Extras>(extras)...));
  }

 private:
  /// What the host passes back as a chip's `self`.
  struct Served {
    Served(Host services, std::unique_ptr<Chip> chip, const Policies& policies)
        : host(services), plugin(std::move(chip), policies) {}
    Host host;
    Driver plugin;
    std::vector<scoria_str> options;
    scoria_chip table{};
  };

  void serve(std::unique_ptr<Chip> chip) {
    Served& served = *served_.emplace_back(std::make_unique<Served>(host_, std::move(chip), policies_));
    const Model& model = served.plugin.model();
    if (!model.percent_resource.empty()) served.options.push_back(to_abi(model.percent_resource));
    for (const std::string& option : model.option_resources) served.options.push_back(to_abi(option));
    served.table = {.struct_size = SCORIA_SIZE_THROUGH(scoria_chip, stale_list_annotation),
                    .handover_protocol = model.binding.protocol,
                    .self = &served,
                    .name = to_abi(model.word),
                    .count_resource = to_abi(model.count_resource),
                    .memory_resource = to_abi(model.memory_resource),
                    .cores_resource = to_abi(model.cores_resource),
                    .option_resources = served.options.data(),
                    .option_count = served.options.size(),
                    .lock_annotation = to_abi(model.binding.lock),
                    .lock_seconds = lock_seconds_,
                    .register_annotation = to_abi(model.register_key),
                    .advertised_resource =
                        to_abi(model.count_may_be_unlisted ? std::string_view(model.cores_resource) : ""),
                    .stale_list_annotation = to_abi(
                        model.lists.read_in_any_phase ? std::string_view(model.lists.to_allocate) : "")};
    chips_.push_back(&served.table);
  }

  void set_hooks() {
    using detail::set_hook;
    set_hook<Served>(shaper_.sign, [](Driver& driver, auto& args) { driver.sign(args); });
    set_hook<Served>(shaper_.prepare, [](Driver& driver, auto& args) {
      return detail::hand_over(driver.prepare(*args.pod), args);
    });
    set_hook<Served>(table_.discover, [](Driver& driver, auto& args) { driver.discover(args); });
    set_hook<Served>(table_.least_charge, [](Driver& driver, auto& args) { driver.least_charge(args); });
    set_hook<Served>(table_.fit, [](Driver& driver, auto& args) { driver.fit(args); });
    set_hook<Served>(table_.propose, [](Driver& driver, auto& args) { driver.propose(args); });
    set_hook<Served>(table_.encode, [](Driver& driver, auto& args) { driver.encode(args); });
    set_hook<Served>(table_.decode, [](Driver& driver, auto& args) { driver.decode(args); });
    set_hook<Served>(table_.handover, [](Driver& driver, auto& args) { driver.handover(args); });
    set_hook<Served>(table_.mutate, [](Driver& driver, auto& args) { driver.mutate(args); });
    table_.release_detail = [](void* /*chip*/, void* board) { delete static_cast<Board*>(board); };
  }

  Host host_;
  int32_t lock_seconds_;
  Policies policies_;
  std::vector<std::unique_ptr<Served>> served_;
  std::vector<const scoria_chip*> chips_;
  scoria_shaper shaper_ = detail::empty_shaper();
  scoria_device table_{.struct_size = SCORIA_SIZE_THROUGH(scoria_device, mutate), .shaper = &shaper_};
};

}  // namespace scoria::device

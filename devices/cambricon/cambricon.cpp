#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// Cambricon's plugin reads the first spelling, and HAMi's scheduler writes the second.
constexpr std::array<std::string_view, 2> assigned_keys{"CAMBRICON_DSMLU_ASSIGHED",
                                                        "CAMBRICON_DSMLU_ASSIGNED"};

/// The webhook cannot know a card's size. For all of its memory it writes a limit of 1 and this annotation,
/// which is enough because the node plugin takes the size from the profile.
constexpr std::string_view all_memory_key = "scoria/all-card-memory";

class CambriconChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    return cards_from_sums(node, "-cambricon-mlu-");
  }

  /// The kubelet calls the node plugin once for memory and once for cores, and only the second call finishes
  /// the pod.
  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    for (const std::string* size : {&model().memory_resource, &model().cores_resource}) {
      if (container.amount(*size) == 0) container.reject(*size, "must be above zero");
      if (!container.wants(*size))
        container.reject(model().count_resource, concat("needs a limit for ", *size, " too"));
    }
    if (demand.memory == model().memory_unit && Value(pod.annotations)[all_memory_key].boolean() == true) {
      demand.memory = 0;
      demand.percent = whole_percent;
    }
    return demand;
  }

  Limits needed_limits(const Container& container) const override {
    if (!container.wants(model().count_resource)) return {};
    Limits limits{{model().cores_resource, whole_percent}, {model().memory_resource, 1, all_memory_key}};
    std::erase_if(limits, [&](const Limit& limit) { return !container.spelling(limit.resource).empty(); });
    return limits;
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    const Grant& first = writer.grants.front();
    writer.annotate("CAMBRICON_DSMLU_PROFILE", concat(writer.card_of(first).index, '_', first.cores, '_',
                                                      first.memory / model().memory_unit));
    for (const std::string_view key : assigned_keys) writer.annotate(key, "false");
  }

  bool served(Value annotations) const override {
    const auto is_true = [annotations](std::string_view key) { return annotations[key].boolean() == true; };
    return std::any_of(assigned_keys.begin(), assigned_keys.end(), is_true) || Chip::served(annotations);
  }
};

class Cambricon : public Backend {
 public:
  static Description describe() {
    return description("cambricon", "Cambricon MLUs, whole or shared",
                       {count_argument("cambricon.com/vmlu", "cambricon"),
                        memory_argument("cambricon.com/mlu.smlu.vmemory", "cambricon"),
                        cores_argument("cambricon.com/mlu.smlu.vcore", "cambricon")},
                       {.lock_seconds = "", .default_lock_seconds = "120"});
  }

  Cambricon(Host host, Value arguments) : Backend(host, arguments) {
    add<CambriconChip>(
        {.word = "MLU",
         .count_resource = resource_from(arguments, "count_resource"),
         .memory_resource = resource_from(arguments, "memory_resource"),
         .cores_resource = resource_from(arguments, "cores_resource"),
         .memory_unit = 256,
         .default_cores = whole_percent,
         .lists = both_lists("cambricon-mlu"),
         .selectors = uuid_selectors("cambricon.com/"),
         .settings = {std::string(all_memory_key)},
         .binding = {SCORIA_HANDOVER_TIME_LOCK, "cambricon.com/dsmlu.lock"},
         .serves = {.init_containers = false, .several_containers = false, .several_cards = false},
         .count_may_be_unlisted = true});
  }
};

}  // namespace

SCORIA_EXPORT(Cambricon)

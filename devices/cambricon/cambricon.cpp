#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

constexpr std::string_view assigned_key = "CAMBRICON_DSMLU_ASSIGNED";

class CambriconChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    return cards_from_sums(node, "-cambricon-mlu-");
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    // The format has room for one device.
    const Grant& first = writer.grants.front();
    writer.annotate("CAMBRICON_DSMLU_PROFILE", concat(writer.card_of(first).index, '_', first.cores, '_',
                                                      first.memory / model().memory_unit));
    writer.annotate(assigned_key, "false");
  }

  bool served(Value annotations) const override {
    return annotations[assigned_key].boolean() == true || Chip::served(annotations);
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
    add<CambriconChip>({.word = "MLU",
                        .count_resource = resource_from(arguments, "count_resource"),
                        .memory_resource = resource_from(arguments, "memory_resource"),
                        .cores_resource = resource_from(arguments, "cores_resource"),
                        .memory_unit = 256,
                        .default_cores = whole_percent,
                        .lists = both_lists("cambricon-mlu"),
                        .selectors = uuid_selectors("cambricon.com/"),
                        .binding = {SCORIA_HANDOVER_TIME_LOCK, "cambricon.com/dsmlu.lock"}});
  }
};

}  // namespace

SCORIA_EXPORT(Cambricon)

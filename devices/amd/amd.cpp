#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

struct AmdRequest : Request {
  uint32_t asker = 0;  ///< The one container that has cards.
};

/// The node plugin keeps an init container's compute units until the pod ends. So they are booked on the
/// first app container, which lasts as long.
uint32_t lasting_container(const Pod& pod, uint32_t container) {
  return std::max(container, init_count(pod));
}

/// A pod asks for cores in per cent, and gets compute units.
class AmdChip : public Chip {
 public:
  using Chip::Chip;

  int32_t cores_worth(const Card& /*card*/) const override { return whole_percent; }

  std::unique_ptr<Request> new_request(const Pod& /*pod*/) const override {
    return std::make_unique<AmdRequest>();
  }

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    demand.cores = container.amount(model().cores_resource, 1, whole_percent).value_or(whole_percent);
    demand.shares_time = false;
    return demand;
  }

  void complete(const Pod& pod, Request& request) const override {
    if (request.plain_plugin_only) return;
    Demand& demand = request.demands.front();
    static_cast<AmdRequest&>(request).asker = demand.container;
    demand.container = lasting_container(pod, demand.container);
    demand.transient = false;
  }

  Verdict adjust(const Trial& /*trial*/, const Demand& demand, const Usage& card,
                 Offer& offer) const override {
    offer.grant.cores = std::max(1, static_cast<int32_t>(int64_t{card.cores} * demand.cores / whole_percent));
    return Verdict::Fits;
  }

  void encode(const Writer& writer) const override {
    std::vector<Grant> grants(writer.grants.begin(), writer.grants.end());
    for (Grant& grant : grants) grant.container = static_cast<const AmdRequest&>(writer.request).asker;
    Writer as_asked = writer;
    as_asked.grants = grants;
    Chip::encode(as_asked);
  }

  void restore(const Record& record, std::span<Entry> entries) const override {
    for (Entry& entry : entries) entry.grant.container = lasting_container(record.pod, entry.grant.container);
  }

  /// The node plugin checks that it still has the lock after it has emptied the list, and only then sets the
  /// phase.
  bool served(Value annotations) const override {
    return annotations["hami.io/bind-phase"].text() != "allocating" && Chip::served(annotations);
  }

  /// The list names the card's model in place of the word, and cannot escape its own separators.
  void append(std::string& list, const Writer& writer, const Grant& grant) const override {
    const Card& card = writer.card_of(grant);
    std::string name = card.model;
    std::erase_if(name, [](char c) { return c == ',' || c == ':' || c == ';'; });
    append_entry(list, card.id, name, grant.memory, grant.cores);
  }
};

class Amd : public Backend {
 public:
  static Description describe() {
    return description("amd", "AMD GPUs, whole or shared",
                       {count_argument("amd.com/gpu", "amd"), memory_argument("amd.com/gpumem", "amd"),
                        cores_argument("amd.com/gpucores", "amd")});
  }

  Amd(Host host, Value arguments) : Backend(host, arguments) {
    add<AmdChip>({.word = "AMD",
                  .count_resource = resource_from(arguments, "count_resource"),
                  .memory_resource = resource_from(arguments, "memory_resource"),
                  .cores_resource = resource_from(arguments, "cores_resource"),
                  .register_key = "hami.io/node-amd-register",
                  .lists = both_lists("amd"),
                  .selectors = use_and_nouse(SelectorKey::Id, "amd.com/", "gpu-uuid") +
                               use_and_nouse(SelectorKey::Model, "amd.com/", "gputype"),
                  .serves = {.several_containers = false}});
  }
};

}  // namespace

SCORIA_EXPORT(Amd)

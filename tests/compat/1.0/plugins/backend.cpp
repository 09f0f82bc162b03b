// What backend.c does, on the device kit. It overrides every function of Chip.
#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

struct NpuBoard : Board {};
struct NpuRequest : Request {};

class Npu : public Chip {
 public:
  Npu(Host host, Model model, int32_t step) : Chip(host, std::move(model)), step_(step) {}

  std::unique_ptr<Board> discover(const Node& /*node*/, std::string_view annotation) const override {
    auto board = std::make_unique<NpuBoard>();
    read_register(host(), annotation, *board);
    return board;
  }
  int32_t cores_worth(const Card& card) const override { return card.cores; }

  void sign(const Pod& pod, Signature signature) const override { signature.add(Value(pod.labels)["numa"]); }
  std::unique_ptr<Request> new_request(const Pod& /*pod*/) const override {
    return std::make_unique<NpuRequest>();
  }
  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    if (demand.memory % step_ != 0)
      container.reject(model().memory_resource, concat("must be in steps of ", step_));
    demand.shares_time = false;
    return demand;
  }
  void complete(const Pod& pod, Request& request) const override {
    request.one_numa_node = static_cast<bool>(Value(pod.labels)["numa"]);
    request.rating_weight = decisive;
  }

  Limits needed_limits(const Container& /*container*/) const override { return {}; }
  void mutate(const Mutation& mutation, const Request& request) const override {
    host().log(SCORIA_LOG_DEBUG, "scoria_device.mutate");
    for (const Demand& demand : request.demands)
      mutation.set_env(mutation.container_of(demand), "NPU_DRIVER", "1");
  }

  Verdict adjust(const Trial& /*trial*/, const Demand& /*demand*/, const Usage& card,
                 Offer& offer) const override {
    offer.reluctance = tenants_of(card).size() > 2 ? 1 : 0;
    return offer.grant.memory > card.memory ? Verdict::TooSmall : Verdict::Fits;
  }
  bool choose(const Trial& /*trial*/, const Demand& demand, std::span<Offer> /*offers*/) const override {
    return demand.count == 1;
  }
  double rate(const Trial& trial) const override { return trial.card_of(trial.grants[0]).numa == 0 ? 1 : 0; }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    writer.annotate("example.com/indexes", writer.last_indexes());
  }
  void append(std::string& list, const Writer& writer, const Grant& grant) const override {
    append_entry(list, writer.card_of(grant).id, model().word, grant.memory, 0);
  }
  std::vector<Entry> decode(const Record& record) const override { return Chip::decode(record); }
  void restore(const Record& record, std::span<Entry> entries) const override {
    for (Entry& entry : entries)
      entry.grant.tag = static_cast<uint32_t>(record.board.cards[entry.grant.card].numa);
  }
  bool served(Value annotations) const override { return list_is_used_up(annotations); }

 private:
  int32_t step_;
};

class Example : public Backend {
 public:
  static Description describe() {
    return description("com.example.backend", "Example NPUs",
                       {count_argument("example.com/npu", "example"),
                        memory_argument("example.com/npu-memory", "example"),
                        {"step", SCORIA_ARGUMENT_INTEGER, "100", "Memory comes in steps of this many MiB"}});
  }

  Example(Host host, Value arguments) : Backend(host, arguments) {
    add<Npu>({.word = "NPU",
              .count_resource = resource_from(arguments, "count_resource"),
              .memory_resource = resource_from(arguments, "memory_resource"),
              .register_key = "example.com/register",
              .lists = both_lists("npu"),
              .selectors = uuid_selectors("example.com/"),
              .binding = without_lock()},
             integer_from(arguments, "step", 1, 1024));
  }
};

}  // namespace

SCORIA_EXPORT(Example)

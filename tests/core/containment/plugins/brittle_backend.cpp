// A backend for NVIDIA's protocol that fails where the annotation test/fail of a pod, a node or a
// PodDisruptionBudget says.
#include "flaws.hpp"
#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;
using flaws::obey;
using flaws::order_in;

struct BrittleBoard : Board {
  std::string order;
};

struct BrittleRequest : Request {
  std::string order;
};

class BrittleChip : public Chip {
 public:
  BrittleChip(Host host, Model model, std::string order)
      : Chip(host, std::move(model)), everywhere_(std::move(order)) {}

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    auto board = std::make_unique<BrittleBoard>();
    board->order = order_in(node.annotations);
    fail(board->order, "discover");
    read_register(host(), annotation, *board);
    return board;
  }

  void sign(const Pod& pod, Signature signature) const override {
    fail(order_in(pod.annotations), "sign");
    signature.add_text(order_in(pod.annotations));
  }

  std::unique_ptr<Request> new_request(const Pod& pod) const override {
    auto request = std::make_unique<BrittleRequest>();
    request->order = order_in(pod.annotations);
    fail(request->order, "prepare");
    return request;
  }

  Verdict adjust(const Trial& trial, const Demand& /*demand*/, const Usage& /*card*/,
                 Offer& /*offer*/) const override {
    fail(static_cast<const BrittleRequest&>(trial.request).order, "fit");
    fail(static_cast<const BrittleBoard&>(trial.board).order, "fit");
    return Verdict::Fits;
  }

  void encode(const Writer& writer) const override {
    fail(order_in(writer.pod().annotations), "encode");
    Chip::encode(writer);
  }

  std::vector<Entry> decode(const Record& record) const override {
    fail(order_in(record.pod.annotations), "decode");
    return Chip::decode(record);
  }

  void mutate(const Mutation& /*mutation*/, const Request& request) const override {
    fail(static_cast<const BrittleRequest&>(request).order, "mutate");
  }

 private:
  void fail(std::string_view order, std::string_view place) const {
    obey(order, place);
    obey(everywhere_, place);
  }

  std::string everywhere_;
};

class BrittleBackend : public Backend, public ObjectObserver {
 public:
  static Description describe() {
    return description("test.brittle-backend", "Fails on request", {flaws::everywhere_argument()});
  }

  BrittleBackend(Host host, Value arguments) : Backend(host, arguments) {
    obey(arguments["fail"].text(), "create");
    add<BrittleChip>({.word = "NVIDIA",
                      .count_resource = "nvidia.com/gpu",
                      .memory_resource = "nvidia.com/gpumem",
                      .register_key = "hami.io/node-nvidia-register",
                      .lists = both_lists("vgpu")},
                     std::string(arguments["fail"].text()));
  }

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr scoria_api_kind budgets{SCORIA_STR("policy/v1"), SCORIA_STR("PodDisruptionBudget"),
                                             SCORIA_STR("poddisruptionbudgets")};
    return {&budgets, 1};
  }

  void observe_object(const scoria_object_args& change) override {
    obey(order_in(Value(change.object)["metadata"]["annotations"]), "object");
  }
};

}  // namespace

SCORIA_EXPORT(BrittleBackend)

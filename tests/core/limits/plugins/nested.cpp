// Keeps what the host lent it across find_nodes, which calls its own filter. It refuses the pod named
// "report" with what it read afterwards.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class AnyNode : public NodeFilter {
 public:
  void filter(std::span<const uint32_t> /*nodes*/, std::span<Reason> /*reasons*/) const override {}
};

class Nested : public Predicate, public ArrivalObserver {
 public:
  static Description describe() { return {.id = "test.nested", .summary = "Is called within its own call"}; }
  Nested(Host host, Value /*arguments*/) : host_(host) {}

  void observe_arrival(const scoria_arrival_args& arrival) override {
    const Value document = host_.parse_json(R"({"word": "first"})");
    const std::string_view amount = host_.format(SCORIA_CPU, Quantity(1500));
    std::vector<uint8_t> suitable(host_.cluster().node_count);
    arrival.find_nodes(arrival.sink, suitable.data());
    // If the first results have been freed, these take their memory.
    const Value later_document = host_.parse_json(R"({"word": "later"})");
    const std::string_view later_amount = host_.format(SCORIA_CPU, Quantity(2500));
    account_ =
        concat(document["word"].text(), " ", amount, " ", later_document["word"].text(), " ", later_amount);
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    signature.add_text(text(pod.name));
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    if (text(pod.name) == "report") throw Refusal(account_);
    return std::make_unique<AnyNode>();
  }

 private:
  Host host_;
  std::string account_;
};

}  // namespace

SCORIA_EXPORT(Nested)

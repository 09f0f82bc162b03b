// Refuses every pod named "report", with an account of the pods that it has seen come and go.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Witness : public Predicate, public ArrivalObserver, public DepartureObserver {
 public:
  static Description describe() { return {.id = "test.witness", .summary = "Tells what it has seen"}; }
  Witness(Host host, Value /*arguments*/) : host_(host) {}

  void observe_arrival(const scoria_arrival_args& arrival) override {
    account_ += concat("+", arrival.pod->name);
    for (const scoria_chip_ask& ask : std::span(arrival.asks, arrival.ask_count)) {
      account_ +=
          concat(" ", host_.name_of(ask.count_resource), " ", ask.memory, "+", ask.memory_percent, "%");
    }
    std::vector<uint8_t> suitable(host_.cluster().node_count);
    arrival.find_nodes(arrival.sink, suitable.data());
    for (uint32_t node = 0; node < suitable.size(); ++node) {
      if (suitable[node] != 0) account_ += concat(" ", host_.node(node).name);
    }
    account_ += "; ";
  }

  void observe_departure(const Pod& pod) override { account_ += concat("-", pod.name, "; "); }

  bool sign_filter(const Pod& pod, Signature /*signature*/) override { return text(pod.name) == "report"; }
  std::unique_ptr<NodeFilter> prepare_filter(const Pod& /*pod*/) override { throw Refusal(account_); }

 private:
  Host host_;
  std::string account_;
};

}  // namespace

SCORIA_EXPORT(Witness)

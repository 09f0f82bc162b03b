// A predicate, victim guard and observer that fails where its argument or a pod's annotation test/fail says.
// The predicate signs only pods with that annotation, and refuses every node if it says "refuse".
#include "flaws.hpp"

namespace {

using namespace scoria;
using flaws::obey;
using flaws::order_in;

/// A test makes another version of the file by replacing these bytes.
constexpr std::string_view edition = "refused by edition 1";

const struct Initialiser {
  Initialiser() {
    if (const char* order = std::getenv("BRITTLE_POLICY")) obey(order, "load");
  }
} initialiser;

class BrittleFilter : public NodeFilter {
 public:
  BrittleFilter(Host host, std::string order) : refusal_(host.reason(edition)), order_(std::move(order)) {}

  void filter(std::span<const uint32_t> /*nodes*/, std::span<Reason> reasons) const override {
    obey(order_, "filter");
    if (order_ == "refuse") std::ranges::fill(reasons, refusal_);
  }

 private:
  Reason refusal_;
  std::string order_;
};

class BrittlePolicy : public Predicate, public VictimGuard, public ObjectObserver {
 public:
  static Description describe() {
    return {.id = "test.brittle-policy",
            .summary = "Fails on request",
            .arguments = {flaws::everywhere_argument()},
            .implements = {SCORIA_QUEUE_CAPABILITY, SCORIA_RULE_HOST_PORTS}};
  }

  BrittlePolicy(Host host, Value arguments) : host_(host), everywhere_(arguments["fail"].text()) {
    obey(everywhere_, "create");
  }
  ~BrittlePolicy() override {
    if (everywhere_ == "destroy crash") flaws::write_to_nowhere();
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    const std::string order = order_in(pod.annotations);
    obey(order, "sign");
    obey(everywhere_, "sign");
    signature.add_text(order);
    return !order.empty();
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<BrittleFilter>(host_, order_in(pod.annotations));
  }

  Objection permit(const scoria_victim_args& /*eviction*/) override { return std::nullopt; }

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr scoria_api_kind namespaces{SCORIA_STR("v1"), SCORIA_STR("Namespace"),
                                                SCORIA_STR("namespaces")};
    return {&namespaces, 1};
  }

  void observe_object(const scoria_object_args& /*change*/) override { obey(everywhere_, "object"); }

 private:
  Host host_;
  std::string everywhere_;
};

}  // namespace

SCORIA_EXPORT(BrittlePolicy)

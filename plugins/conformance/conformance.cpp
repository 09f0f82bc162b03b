#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

bool is_critical(const Pod* pod) {
  const std::string_view priority_class = Value(pod->spec)["priorityClassName"].text();
  return text(pod->namespace_name) == "kube-system" || priority_class == "system-cluster-critical" ||
         priority_class == "system-node-critical";
}

class Conformance : public VictimGuard {
 public:
  static Description describe() {
    return {.id = "conformance", .summary = "Never evicts pods of kube-system or of a system priority class"};
  }

  Conformance(Host /*host*/, Value /*arguments*/) {}

  Objection permit(const scoria_victim_args& eviction) override {
    if (std::ranges::none_of(std::span(eviction.pods, eviction.count), is_critical)) return std::nullopt;
    return "it is critical";
  }
};

}  // namespace

SCORIA_EXPORT(Conformance)

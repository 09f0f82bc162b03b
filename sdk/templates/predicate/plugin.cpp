// A predicate: a pod that names the oldest driver it can use runs only on nodes with that one or a newer.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::string_view pod_annotation = "example.com/min-driver";
constexpr std::string_view node_label = "example.com/driver";

/// Made once for all pods that sign alike. The host keeps each answer until its node changes.
class DriverFilter : public NodeFilter {
 public:
  DriverFilter(Host host, int64_t oldest)
      : host_(host), oldest_(oldest), too_old_(host.reason("with too old a driver")) {}

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const std::optional<int64_t> driver = Value(host_.node(nodes[i]).labels)[node_label].integer();
      if (!driver || *driver < oldest_) reasons[i] = too_old_;
    }
  }

 private:
  Host host_;
  int64_t oldest_;
  Reason too_old_;
};

class MinDriver : public Predicate {
 public:
  static Description describe() {
    return {.id = "com.example.@NAME@", .summary = "Keeps pods off nodes whose driver is too old for them"};
  }

  MinDriver(Host host, Value /*arguments*/) : host_(host) {}

  /// Sign all that prepare_filter reads of the pod. False leaves the pod alone.
  bool sign_filter(const Pod& pod, Signature signature) override {
    const Value wanted = Value(pod.annotations)[pod_annotation];
    signature.add(wanted);
    return static_cast<bool>(wanted);
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    const std::optional<int64_t> oldest = Value(pod.annotations)[pod_annotation].integer();
    // The pod waits, and shows these words.
    if (!oldest) throw Refusal(concat(pod_annotation, " must be a whole number"));
    return std::make_unique<DriverFilter>(host_, *oldest);
  }

 private:
  Host host_;
};

}  // namespace

SCORIA_EXPORT(MinDriver)

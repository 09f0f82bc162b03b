// A score: a pod prefers the node that has most of its data sets in the cache.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

// Both hold comma lists.
constexpr std::string_view pod_annotation = "example.com/reads";
constexpr std::string_view node_annotation = "example.com/cached";

/// Made once for all pods that sign alike. The host keeps each score until its node changes.
class CachedShare : public NodeScore {
 public:
  /// It outlives the pod, so it copies the names.
  CachedShare(Host host, const std::vector<std::string_view>& wanted)
      : host_(host), wanted_(wanted.begin(), wanted.end()) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) scores[i] = to_score(share_on(host_.node(nodes[i])));
  }

 private:
  double share_on(const Node& node) const {
    const std::vector<std::string_view> cached = split(Value(node.annotations)[node_annotation].text(), ',');
    double found = 0;
    for (const std::string& name : wanted_) {
      if (!name.empty() && std::find(cached.begin(), cached.end(), name) != cached.end()) ++found;
    }
    return found / static_cast<double>(wanted_.size());
  }

  Host host_;
  std::vector<std::string> wanted_;
};

class WarmCache : public Scorer {
 public:
  static Description describe() {
    return {.id = "com.example.@NAME@", .summary = "Prefers nodes that have the pod's data sets cached"};
  }

  WarmCache(Host host, Value /*arguments*/) : host_(host) {}

  /// Sign all that prepare_score reads of the pod. False leaves the pod alone.
  bool sign_score(const Pod& pod, Signature signature) override {
    const Value wanted = Value(pod.annotations)[pod_annotation];
    signature.add(wanted);
    return static_cast<bool>(wanted);
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<CachedShare>(host_, split(Value(pod.annotations)[pod_annotation].text(), ','));
  }

 private:
  Host host_;
};

}  // namespace

SCORIA_EXPORT(WarmCache)

#include "relations.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;
using namespace scoria::roles;

/// It reads only the pods on the node, so the host can cache it.
class CompanyScore : public NodeScore {
 public:
  CompanyScore(Host host, const Pod& pod)
      : host_(host),
        relations_(pod),
        job_(pod.job->id),
        gang_size_(std::max(pod.job->min_member, 1)),
        request_(Amounts(pod.request)) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) scores[i] = to_score(liking(nodes[i]));
  }

 private:
  struct Company {
    double sought = 0;
    double avoided = 0;
    double rivals = 0;  ///< They have the pod's role, and so seek the same pods.
  };

  /// The cases lie in bands far apart, so that small differences in other scores do not outvote them.
  double liking(uint32_t node) const {
    const auto [sought, avoided, rivals] = company_on(host_.node(node));
    if (avoided > 0) return (sought > 0 ? 0.1 : 0.08) / avoided;
    if (relations_.sought.empty()) return 1;
    if (sought > 0) return 0.7 + 0.3 * sought / (sought + rivals + 1);
    return rivals > 0 ? 0.6 : 0.3 + 0.25 * room_for_gang(node);
  }

  Company company_on(const Node& node) const {
    Company company;
    for (const Pod* pod : pods_on(node)) {
      if (pod->job == nullptr || pod->job->id != job_) continue;
      const std::string_view role = role_of(*pod);
      if (relations_.avoided.contains(role)) {
        ++company.avoided;
      } else if (relations_.sought.contains(role)) {
        ++company.sought;
      } else if (role == relations_.role) {
        ++company.rivals;
      }
    }
    return company;
  }

  /// The share of the gang that would fit, if all its pods were like this one.
  double room_for_gang(uint32_t node) const {
    const Cluster& cluster = host_.cluster();
    int64_t copies = gang_size_;
    for (const auto [resource, quantity] : request_) {
      const Quantity allocatable(cluster.allocatable[resource][node]);
      if (!quantity.positive() || !allocatable.positive()) continue;
      const Quantity free = allocatable.beyond(Quantity(cluster.used[resource][node]));
      copies = std::min(copies, free.units() / quantity.units());
    }
    return Quantity(copies).fraction_of(Quantity(gang_size_));
  }

  Host host_;
  Relations relations_;
  uint64_t job_;
  int64_t gang_size_;
  Resources request_;
};

class TaskTopology : public Scorer, public PodOrder {
 public:
  static Description describe() {
    return {.id = "task-topology",
            .summary = "Prefers to keep a job's roles together or apart, as its PodGroup's annotations say"};
  }

  TaskTopology(Host host, Value /*arguments*/) : host_(host) {}

  int64_t pod_key(const Pod& pod) override {
    const std::vector<std::string_view> order = names_in(group_annotation(pod, order_key));
    // Keys count up to 0, which is that of a pod about which nothing is said.
    const int64_t place = std::ranges::find(order, role_of(pod)) - order.end();
    return place * Relations::turns + Relations(pod).turn() - (Relations::turns - 1);
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    if (Relations(pod).empty()) return false;
    signature.add_text(concat(pod.job->id, " ", pod.job->min_member, " ", role_of(pod)));
    for (const std::string_view key : {affinity_key, anti_affinity_key})
      signature.add_text(group_annotation(pod, key));
    return true;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<CompanyScore>(host_, pod);
  }

 private:
  Host host_;
};

}  // namespace

SCORIA_EXPORT(TaskTopology)

// An engine with caches and one without must allocate alike, while taints, counters and shares change.
#include <random>

#include "plugins/dra/claims_fixture.hpp"
#include "support/rounds.hpp"

namespace scoria::host {
namespace {

class DeviceHistory {
 public:
  explicit DeviceHistory(unsigned seed) : random_(seed) {
    for (int i = 0; i < nodes; ++i) apply(node_yaml(concat("n", i), "cpu: 4") + random_slice(i));
    apply(device_class_yaml("gpu"));
  }

  void step() {
    const int dice = below(8);
    const std::string name = concat("p", dice < 4 ? pods_++ : below(pods_ + 1));
    if (dice < 4) {
      apply(claim_yaml(name, random_request("r") + (below(5) == 0 ? random_request("s") : "")) +
            pod_yaml(name, "", "", claiming({name})));
    } else if (dice == 4) {
      apply(random_slice(below(nodes)));
    } else if (dice == 5) {
      apply(holding_yaml("other", concat("pool: n", below(nodes), ", device: d", below(3),
                                         ", shareID: x, consumedCapacity: {memory: ", below(8), "}")));
    } else if (fast_.has_pod(name)) {
      for (TestCluster* cluster : {&fast_, &slow_}) {
        cluster->remove_pod(name);
        cluster->remove(claim_yaml(name, ""));
      }
    }
    fast_.settle();
    slow_.settle();
  }

  std::string with_caches() { return allocations(fast_); }
  std::string without_caches() { return allocations(slow_); }

 private:
  static constexpr int nodes = 3;

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  void apply(const std::string& yaml) {
    fast_.apply(yaml);
    slow_.apply(yaml);
  }

  std::string random_slice(int node) {
    std::vector<std::string> members(3, "capacity: {memory: {value: 8}}");
    for (std::string& device : members) {
      if (below(3) == 0) device += ", allowMultipleAllocations: true";
      if (below(4) == 0) device += ", taints: [{key: k, effect: NoSchedule}]";
      if (below(2) == 0) device += ", consumesCounters: [{counterSet: s, counters: {c: {value: 2}}}]";
    }
    const std::string name = concat("n", node);
    const int slices = below(8) == 0 ? 2 : 1;
    return slice_yaml(name, "gpu",
                      concat(in_pool(name, slices), "sharedCounters: [{name: s, counters: {c: {value: ",
                             2 + below(4), "}}}], ", devices(members)));
  }

  std::string random_request(std::string_view name) {
    std::string more = concat("count: ", below(5) == 0 ? 2 : 1);
    if (below(3) == 0) more += ", tolerations: [{key: k}]";
    if (below(3) != 0) more += concat(", capacity: {requests: {memory: ", 2 + 2 * below(3), "}}");
    return exactly(name, "gpu", more);
  }

  std::string allocations(TestCluster& cluster) const {
    std::string lines;
    for (int i = 0; i < pods_; ++i) {
      const Value claim = observed_claim(cluster.simulation().cluster(), concat("p", i));
      lines += concat(i, ": ", to_json(claim["status"]["allocation"]["devices"]), "\n");
    }
    return lines;
  }

  std::mt19937 random_;
  TestCluster fast_{config_with({"dra"}), TestCluster::Mode::Fast};
  TestCluster slow_{config_with({"dra"}), TestCluster::Mode::Slow};
  int pods_ = 0;
};

TEST(DeviceTwins, AllocateAlike) {
  int with_shares = 0;
  for (unsigned seed = 0; seed < rounds(40); ++seed) {
    DeviceHistory history(seed);
    for (int step = 0; step < 60; ++step) {
      history.step();
      ASSERT_EQ(history.with_caches(), history.without_caches()) << "seed " << seed << ", step " << step;
    }
    with_shares += history.with_caches().find("shareID") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(with_shares, rounds(40) / 2);
}

}  // namespace
}  // namespace scoria::host

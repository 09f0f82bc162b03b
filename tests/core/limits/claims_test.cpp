// The work that a pod's resource claims can cause.
#include "plugins/dra/manifests.hpp"
#include "repeated.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view index_of_device = "device.attributes['gpu'].index";

std::string indexed_devices(int count) {
  return concat("devices: [",
                repeated(count, "{name: d#, attributes: {index: {int: #}, model: {string: NVIDIA A100}}}"),
                "]");
}

std::string nodes_with(int count, const std::string& listed) {
  std::string yaml = device_class_yaml("gpu");
  for (int i = 0; i < count; ++i)
    yaml += node_yaml(concat("n", i), "cpu: 4") + slice_yaml(concat("n", i), "gpu", listed);
  return yaml;
}

/// The pod's node, or why it waits.
std::string outcome_of(TestCluster& cluster, std::string_view name, std::string_view requests) {
  given(cluster, claim_yaml(name, requests) + pod_yaml(name, "", "", claiming({name})));
  const PodOutcome outcome = cluster.result(name);
  return outcome.node.empty() ? outcome.reason : outcome.node;
}

/// One request more than the devices that they share. Each also shuns one, so no two devices are alike.
std::string crowded_requests(int shared) {
  std::string requests;
  for (int i = 0; i <= shared; ++i) {
    requests +=
        exactly(concat("r", i), "gpu",
                selecting(concat(index_of_device, " < ", shared, " && ", index_of_device, " != ", i)));
  }
  return requests + exactly("any", "gpu");
}

TEST(ClaimLimits, CostlySelectorsAreRefusedWithoutBeingTried) {
  TestCluster cluster(config_with({"dra"}));
  cluster.apply(nodes_with(1, indexed_devices(8)));
  const std::string model = "device.attributes['gpu'].model";
  const std::string numbers = repeated(100, "#");
  int serial = 0;
  for (const std::string& requests : {
           exactly("r", "gpu", selecting(model + ".matches('(.?){900}A')")),
           exactly("r", "gpu", selecting(concat(index_of_device, " in [", repeated(2100, "0"), "]"))),
           exactly("r", "gpu",
                   selecting(
                       concat("cel.bind(all, [", numbers, "], size([", repeated(30, "0 in all"), "]) > 0)"))),
           exactly("r", "gpu",
                   selecting(concat("cel.bind(s, '", std::string(4000, 'x'), "', size([", repeated(50, "s"),
                                    "]) > 0)"))),
           exactly("r", "gpu", concat("selectors: [", repeated(32, "{cel: {expression: '# < 99'}}"), "]")) +
               exactly("s", "gpu",
                       concat("selectors: [", repeated(32, "{cel: {expression: '# < 88'}}"), "]")),
       }) {
    EXPECT_THAT(outcome_of(cluster, concat("p", ++serial), requests),
                HasSubstr("past the limit of 2048 steps for each device"))
        << serial;
  }
  EXPECT_EQ(outcome_of(cluster, "ordinary",
                       exactly("r", "gpu",
                               selecting(concat(model, ".matches('(?i)^nvidia .*(a100|h100|h200)') && ",
                                                index_of_device, " in [", numbers, "]")))),
            "n0");
}

TEST(ClaimLimits, DevicesThatAreAlikeAreNotTriedInEveryOrder) {
  TestCluster cluster(config_with({"dra"}));
  cluster.apply(nodes_with(2, indexed_devices(16)));
  const std::string narrow = exactly("r#", "gpu", selecting(concat(index_of_device, " < 12")));
  EXPECT_EQ(
      outcome_of(cluster, "p", repeated(13, narrow.substr(0, narrow.size() - 2)) + exactly("any", "gpu")),
      "0 of 2 nodes fit: 2 without enough free devices for its claims");
}

TEST(ClaimLimits, LongSearchesShareOneReserveAndTheSlowTwinAgrees) {
  std::vector<std::string> reasons;
  for (const TestCluster::Mode mode : {TestCluster::Mode::Fast, TestCluster::Mode::Slow}) {
    TestCluster cluster(config_with({"dra"}), mode);
    cluster.apply(nodes_with(200, indexed_devices(9)));
    const std::string reason = outcome_of(cluster, "p", crowded_requests(6));
    EXPECT_THAT(reason, HasSubstr("on which the search for devices ran out of budget"));
    EXPECT_THAT(reason, HasSubstr("without enough free devices"));
    // The reserve now reaches further, though the later nodes' devices have not changed.
    cluster.remove(slice_yaml("n0", "gpu", ""));
    cluster.settle();
    EXPECT_NE(cluster.result("p").reason, reason);
    reasons.push_back(cluster.result("p").reason);
  }
  EXPECT_EQ(reasons[0], reasons[1]);
}

TEST(ClaimLimits, ANodeThatServesAtOnceIsFoundAfterTheReserveHasGone) {
  TestCluster cluster(config_with({"dra"}));
  std::vector<std::string> ample(9, "attributes: {index: {int: -1}}");
  cluster.apply(nodes_with(200, indexed_devices(9)) + node_yaml("z", "cpu: 4") +
                slice_yaml("z", "gpu", devices(ample)));
  EXPECT_EQ(outcome_of(cluster, "p", crowded_requests(6)), "z");
}

}  // namespace
}  // namespace scoria::host

#include "plugins/rules/manifests.hpp"

namespace scoria::host {
namespace {

std::string groups(std::string_view side, std::string_view required, std::string_view preferred = "") {
  return concat(side, ": {requiredDuringSchedulingIgnoredDuringExecution: [", required,
                "], preferredDuringSchedulingIgnoredDuringExecution: [", preferred, "]}");
}

class NodeGroups : public Zones {
 protected:
  NodeGroups() : Zones(config_with({"nodegroup"}) + "args = { strict = false, preferred_order = true }\n") {
    for (const std::string_view name : {"a1", "a2", "b1"})
      cluster.apply(node_yaml(name, "cpu: 4", concat("labels: {volcano.sh/nodegroup-name: ", name, "}")));
  }

  std::string fitting_with(std::string_view affinity) {
    cluster.apply(queue_yaml("q", concat("affinity: {", affinity, "}")));
    return fitting(in_queue("q"));
  }

  void limit(std::string_view json) {
    given(cluster,
          concat("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: q, annotations: "
                 "{volcano.sh/nodegroup-resource-limits: '",
                 json, "'}}, spec: {affinity: {", groups("nodeGroupAffinity", "a1"), "}}}"));
  }
};

TEST_F(NodeGroups, AQueuesListsAdmitAndRankGroups) {
  EXPECT_EQ(fitting_with(""), "bare");
  EXPECT_EQ(fitting_with(groups("nodeGroupAffinity", "b1", "a2, a1")), "b1 a2 a1");
  EXPECT_EQ(fitting_with(groups("nodeGroupAffinity", "a2, b1") + ", " +
                         groups("nodeGroupAntiAffinity", "a2", "a1")),
            "b1 a1");
}

TEST_F(NodeGroups, StrictByDefault) {
  TestCluster strict(config_with({"nodegroup"}));
  given(strict, node_yaml("n", "cpu: 4") + pod_yaml("p", "cpu: 1"));
  EXPECT_THAT(strict.result("p").reason, HasSubstr("1 in no node group"));
}

TEST_F(NodeGroups, AWaitingPodFollowsAChangeToAnAncestor) {
  const auto parent = [](std::string_view group) {
    return queue_yaml("dept", concat("affinity: {", groups("nodeGroupAffinity", group), "}"));
  };
  given(cluster, parent("none") + queue_yaml("q", "parent: dept") + pod_yaml("p", "cpu: 1", in_queue("q")));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("3 outside the queue's node groups"));
  given(cluster, parent("b1"));
  EXPECT_EQ(cluster.result("p").node, "b1");
}

TEST_F(NodeGroups, LimitsHoldWithinAGroup) {
  limit(R"({"a1": {"cpu": "2"}})");
  EXPECT_THAT(Effect(cluster, pods_yaml("p", 3, "cpu: 1", in_queue("q"))).bound, ElementsAre("p-0", "p-1"));
  EXPECT_THAT(cluster.result("p-2").reason, HasSubstr("the queue is at its limit"));
  for (const std::string_view json : {"{", "[]", R"({"a1": 3})", R"({"a1": {"cpu": "many"}})"}) {
    limit(json);
    EXPECT_THAT(cluster.result("p-2").reason, HasSubstr("unreadable")) << json;
  }
  limit(R"({"a1": {"cpu": 3}})");
  EXPECT_EQ(cluster.result("p-2").node, "a1");
}

}  // namespace
}  // namespace scoria::host

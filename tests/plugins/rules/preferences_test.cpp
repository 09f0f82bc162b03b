// The scores of nodeorder.
#include "plugins/rules/manifests.hpp"

namespace scoria::host {
namespace {

std::string preferred(std::string_view side, std::string_view terms) {
  return concat("affinity: {", side, ": {preferredDuringSchedulingIgnoredDuringExecution: [", terms, "]}}");
}

std::string on_host(std::string_view name, int weight) {
  return concat("{weight: ", weight, ", preference: {matchExpressions: [{key: host, operator: In, values: [",
                name, "]}]}}");
}

class Preferences : public Zones {
 protected:
  Preferences() : Zones(config_with({"nodeorder"})) {}
};

TEST_F(Preferences, APodWithoutAnyIsScoredByResourcesAloneAndStaysLocal) {
  // A quarter of the cpu and all of no memory: the mean of 3/8 free and a balance of 5/8.
  EXPECT_EQ(ranking("", "").front().total, SCORIA_MAX_SCORE / 2);
  given(cluster, pod_yaml("plain", "cpu: 9") +
                     pod_yaml("picky", "cpu: 9", "", preferred("nodeAffinity", on_host("b1", 1))));
  EXPECT_FALSE(cluster.pod("plain").shape->is_volatile);
  EXPECT_FALSE(cluster.pod("picky").shape->is_volatile);
}

TEST_F(Preferences, NodeAffinityGoesByWeight) {
  EXPECT_EQ(fitting("", preferred("nodeAffinity", on_host("a2", 10) + ", " + on_host("b1", 30))),
            "b1 a2 a1 bare");
}

TEST_F(Preferences, PodAffinityDrawsAndAntiAffinityRepels) {
  run("db", "a2", app("db"));
  run("db-1", "b1", app("db"));
  run("db-2", "b1", app("db"));
  const std::string near_db = concat("{weight: 5, podAffinityTerm: ", term("db", "zone"), "}");
  EXPECT_EQ(fitting("", preferred("podAffinity", near_db)), "b1 a1 a2 bare");
  EXPECT_EQ(fitting("", preferred("podAntiAffinity", near_db)), "bare a1 a2 b1");
}

TEST_F(Preferences, SoftSpreadEvensOutAGangButRefusesNoNode) {
  const std::string soft = spread("g", "zone", "whenUnsatisfiable: ScheduleAnyway");
  given(cluster, group_yaml("g", "minMember: 4") +
                     pods_yaml("g", 4, "cpu: 100m", in_group("g") + ", " + app("g"), soft));
  EXPECT_EQ(cluster.node("b1").pods.size(), 2);
  run("extra", "b1", app("g"));
  EXPECT_EQ(fitting(app("g"), soft), "a1 a2 b1 bare");
}

TEST_F(Preferences, ASoftTaintDetersOnlyThoseWhoDoNotTolerateIt) {
  cluster.apply(node_yaml("a1", "cpu: 4", "", "taints: [{key: t, effect: PreferNoSchedule}]"));
  EXPECT_EQ(fitting(""), "a2 b1 bare a1");
  EXPECT_EQ(fitting("", "tolerations: [{key: t, operator: Exists}]"), "a1 a2 b1 bare");
}

TEST_F(Preferences, ANodeThatHasALargeImageComesFirst) {
  cluster.apply(
      "{apiVersion: v1, kind: Node, metadata: {name: b1}, status: {allocatable: {cpu: 4, pods: 110}, images: "
      "[{names: ['hub:5000/big:latest'], sizeBytes: 900000000}, {names: ['small:1'], sizeBytes: 9000}]}}");
  EXPECT_EQ(fitting("", "initContainers: [{name: i, image: 'hub:5000/big'}]"), "b1 a1 a2 bare");
  EXPECT_EQ(fitting("", "initContainers: [{name: i, image: 'small:1'}]"), "a1 a2 b1 bare");
}

}  // namespace
}  // namespace scoria::host

// Device taints, from slices and from rules, and the tolerations of requests.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using DeviceTaints = Claims;

std::string rule_yaml(std::string_view selector, std::string_view effect = "NoExecute") {
  return concat("---\n{apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {name: t}, ",
                "spec: {deviceSelector: ", selector, ", taint: {key: ruled, effect: ", effect, "}}}\n");
}

TEST_F(DeviceTaints, EveryBlockingTaintMustBeToleratedAlsoByAnAdministrator) {
  cluster.apply(
      slice_yaml("a", "gpu",
                 devices({"taints: [{key: k, value: v, effect: NoSchedule}, {key: x, effect: NoExecute}, "
                          "{key: i, effect: None}, {key: j, effect: Later}]"})));
  int serial = 0;
  for (const auto& [tolerations, fits] : std::initializer_list<std::pair<std::string_view, bool>>{
           {"", false},
           {"{operator: Exists}", true},
           {"{operator: Exists, effect: NoSchedule}", false},
           {"{key: k, value: v}", false},
           {"{key: k, value: v}, {key: x, operator: Equal, effect: NoExecute}", true},
           {"{key: k, value: w}, {key: x}", false},
           {"{key: k, operator: Exists}, {key: x}", true},
           {"{key: k, value: v, operator: Gt}, {key: x}", false},
       }) {
    EXPECT_THAT(ask(concat("p", ++serial),
                    exactly("r", "gpu", concat("adminAccess: true, tolerations: [", tolerations, "]"))),
                HasSubstr(fits ? "r=a/d0" : "1 whose devices have a taint that its claims do not tolerate"))
        << tolerations;
  }
}

TEST_F(DeviceTaints, TolerationsBelongToAnOptionAndAreCopiedIntoItsResults) {
  const std::string tolerations = R"([{"key":"k","operator":"Exists","tolerationSeconds":30}])";
  cluster.apply(slice_yaml("a", "gpu", devices({"taints: [{key: k, effect: NoExecute}]", ""})));
  EXPECT_THAT(ask("all", exactly("r", "gpu", all_of_them)), HasSubstr("a taint"));
  EXPECT_EQ(ask("p", first_available("gpu, count: 2", "gpu, tolerations: " + tolerations)), "r/z=a/d0");
  EXPECT_EQ(to_json(result_of("p")["tolerations"]), tolerations);
}

TEST_F(DeviceTaints, ARuleTaintsWhatItsSelectorMatches) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(2)));
  int serial = 0;
  for (const auto& [rule, outcome] : std::initializer_list<std::pair<std::string, std::string_view>>{
           {rule_yaml("{driver: gpu, pool: a, device: d0}"), "r=a/d1"},
           {rule_yaml("{driver: nic}"), "r=a/d0"},
           {rule_yaml("{pool: b}"), "r=a/d0"},
           {rule_yaml("null"), "r=a/d0"},
           {rule_yaml("{}", "None"), "r=a/d0"},
           {rule_yaml("{}"), "a taint"},
           {rule_yaml("{all: true}"), "a taint"},
       }) {
    cluster.apply(rule);
    EXPECT_THAT(ask(concat("p", ++serial), exactly("r", "gpu", "adminAccess: true")), HasSubstr(outcome))
        << rule;
  }
}

TEST_F(DeviceTaints, CachedAnswersTellTolerationsApartAndFollowTheRules) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(2)) + rule_yaml("{}"));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("a taint"));
  EXPECT_TRUE(is_cached("p"));
  EXPECT_EQ(ask("q", exactly("r", "gpu", "tolerations: [{key: ruled}]")), "r=a/d0");
  cluster.remove(rule_yaml("{}"));
  cluster.settle();
  EXPECT_EQ(held_by("p"), "r=a/d1");
}

TEST_F(DeviceTaints, TolerationsCountTowardsTheLimitOfAPod) {
  std::string tolerations;
  for (int i = 0; i < 16; ++i) tolerations += concat("{key: k", i, "}, ");
  std::string requests;
  for (int i = 0; i < 32; ++i)
    requests += exactly(concat("r", i), "gpu", concat("tolerations: [", tolerations, "]"));
  EXPECT_THAT(ask("p", requests), HasSubstr("past the limit of 2048 steps"));
}

}  // namespace
}  // namespace scoria::host

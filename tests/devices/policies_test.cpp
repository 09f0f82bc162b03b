// Gangs, quota, preemption and explain, which work for every chip although no backend knows of them.
#include "devices/samples.hpp"
#include "tools/inquiry/explanation.hpp"

namespace scoria::device_test {
namespace {

using host::Fate;
using testing::HasSubstr;

/// One node, which has room for `room_` pods with the chip's least request.
class WithPolicies : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    Rig probe(node(), "extends = 'default'");
    const host::Chip& model = probe.chip(chip().word);
    // A chip without a resource for memory is limited by what its pods do ask for.
    limited_ =
        model.memory ? probe.cluster().resources.name(*model.memory) : chip().requests[0].begin()->first;
    while (probe.place(chip().requests[0]).reason.empty()) ++room_;
    ASSERT_GE(room_, 2);
    charge_ = probe.charge("pod-0", limited_);
    ASSERT_GT(charge_, 0);
  }

  static const Sample& chip() { return sample(GetParam()); }
  static NodeSpec node() { return chip().node(numbered("c", 4)); }

  /// Adds pods "<stem>0" and so on, and lets the engine settle.
  void add(std::string_view stem, int pods, const std::string& metadata, std::string_view spec = "") {
    const std::string limits = to_yaml(chip().requests[0]);
    for (int i = 0; i < pods; ++i) cluster_.apply(host::pod_yaml(concat(stem, i), limits, metadata, spec));
    cluster_.settle();
  }

  /// Of pods that have, or had, cards if they are not pending.
  int count(std::string_view stem, Fate fate) {
    return static_cast<int>(std::ranges::count_if(cluster_.simulation().outcome().pods, [&](const auto& pod) {
      return pod.name.starts_with(stem) && pod.fate == fate && pod.devices.empty() == (fate == Fate::Pending);
    }));
  }

  Rig rig_{node(), "extends = 'default'"};
  host::TestCluster& cluster_ = rig_.test();
  int room_ = 0;
  std::string limited_;
  int64_t charge_ = 0;
};

TEST_P(WithPolicies, AGangTakesAllItsCardsOrNone) {
  const std::string idle = rig_.ledger();
  cluster_.apply(host::group_yaml("large", concat("minMember: ", room_ + 1)));
  add("large", room_ + 1, host::in_group("large"));
  EXPECT_EQ(count("large", Fate::Pending), room_ + 1);
  EXPECT_EQ(rig_.ledger(), idle);

  cluster_.apply(host::group_yaml("exact", concat("minMember: ", room_)));
  add("exact", room_, host::in_group("exact"));
  EXPECT_EQ(count("exact", Fate::Bound), room_);
}

TEST_P(WithPolicies, AQueueIsHeldToItsCardMemory) {
  cluster_.apply(host::queue_yaml("team", concat("capability: {", limited_, ": ", charge_ * room_ - 1, '}')));
  add("p", room_, host::in_queue("team"));
  EXPECT_EQ(count("p", Fate::Bound), room_ - 1);
  EXPECT_THAT(cluster_.result(concat('p', room_ - 1)).reason, HasSubstr("queue team: " + limited_));

  cluster_.remove_pod("p0");
  cluster_.settle();
  EXPECT_EQ(count("p", Fate::Pending), 0);
}

TEST_P(WithPolicies, PreemptionFreesJustEnoughOfACard) {
  add("low", room_, "", "priority: 1");
  add("equal", 1, "", "priority: 1");
  EXPECT_EQ(count("low", Fate::Bound), room_);
  add("high", 1, "", "priority: 2");
  EXPECT_EQ(count("high", Fate::Bound), 1);
  EXPECT_EQ(count("low", Fate::Evicted), 1);
  EXPECT_EQ(count("equal", Fate::Pending), 1);
}

TEST_P(WithPolicies, ExplainNamesTheCardOrWhatIsShort) {
  const auto explain = [this](const std::string& name) {
    cluster_.apply(host::pod_yaml(name, to_yaml(chip().requests[0])));
    const host::Scene scene{cluster_.simulation()};
    return explanation_of(scene, find_subject(scene, host::readings_of(name, "", "default")).value()).text();
  };
  add("p", room_ - 1, "");
  const std::string last = explain("last");
  EXPECT_THAT(last, HasSubstr(cluster_.result("last").devices.at(0).id));
  const std::string vendor = limited_.substr(0, limited_.find('/'));
  EXPECT_THAT(explain("late"), testing::ContainsRegex("with [^\n]*" + vendor));
}

INSTANTIATE_TEST_SUITE_P(Devices, WithPolicies, testing::ValuesIn(sample_names()), parameter_name);

}  // namespace
}  // namespace scoria::device_test

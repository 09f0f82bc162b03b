// The rules that need a clock or a long history. tests/cli/test_containment.py has those that a simulation
// shows.
#include "core/loader/containment/quarantine.hpp"

#include <gtest/gtest.h>

namespace scoria::host {
namespace {

constexpr Millis minute = 60'000;

class QuarantineTest : public testing::Test {
 protected:
  void fail(const char* hook, SubjectKeys keys, const char* what = "crashed") {
    history_.push_back({"file args", hook, what, now_, keys});
  }
  void fail_on_new_pods(int count, const char* what = "crashed") {
    for (int i = 0; i < count; ++i) fail("device.sign", {.own = ++pods_}, what);
  }
  void recover() { fail("device.sign", {}, ""); }
  Quarantine quarantine() const { return {"acme", {"file", "file args"}, history_, now_}; }

  std::vector<Incident> history_;
  Millis now_ = 0;
  uint64_t pods_ = 0;
};

TEST_F(QuarantineTest, EightCrashesOrThreeHangsWithoutAnAnswerTakeThePluginOut) {
  fail_on_new_pods(7);
  recover();
  fail_on_new_pods(7);
  EXPECT_FALSE(quarantine().taken_out());
  fail_on_new_pods(1);
  EXPECT_TRUE(quarantine().taken_out());

  history_.clear();
  fail_on_new_pods(2, call_hung);
  EXPECT_FALSE(quarantine().taken_out());
  fail_on_new_pods(1, call_hung);
  EXPECT_EQ(quarantine().absence().message, "plugin acme is taken out, since it hung in device.sign");
}

TEST_F(QuarantineTest, ThePauseDoublesUpToAnHourAndThePodsStayQuarantined) {
  for (const Millis minutes : {1, 2, 4, 8, 16, 32, 60, 60}) {
    fail_on_new_pods(8);
    now_ += minutes * minute - 1;
    EXPECT_TRUE(quarantine().taken_out()) << minutes;
    now_ += 1;
    EXPECT_FALSE(quarantine().taken_out()) << minutes;
  }
  EXPECT_EQ(quarantine().count(SubjectKind::Pod), 64U);
}

TEST_F(QuarantineTest, ACrashInMetricsOrStateCostsOnlyThatFunction) {
  for (const char* hook : {"upkeep.report", "upkeep.save", "upkeep.restore"}) {
    history_.clear();
    fail(hook, {});
    EXPECT_FALSE(quarantine().taken_out()) << hook;
    EXPECT_EQ(quarantine().check(hook, {}).value_or(Status()).kind, Status::Fault) << hook;
    EXPECT_FALSE(quarantine().check("upkeep.timer", {}).has_value()) << hook;
  }
  fail("upkeep.timer", {});
  EXPECT_TRUE(quarantine().taken_out());
}

TEST_F(QuarantineTest, NoPauseEndsInASimulation) {
  fail("quota.divide", {});
  EXPECT_FALSE(
      Quarantine("acme", {"file", "file args"}, history_, std::nullopt).pause_has_ended(99 * minute));
}

TEST_F(QuarantineTest, ABurstTakesOutAPluginThatKeepsAnswering) {
  const auto fail_every = [this](Millis gap) {
    for (int i = 0; i < 32; ++i) {
      now_ += gap;
      recover();
      fail_on_new_pods(1);
    }
  };
  fail_every(minute);
  EXPECT_FALSE(quarantine().taken_out());
  history_.clear();
  fail_every(1'000);
  EXPECT_TRUE(quarantine().taken_out());
}

TEST_F(QuarantineTest, AFailureThatTheQuarantineDidNotPreventTakesThePluginOut) {
  fail("device.sign", {.own = 1});
  fail("device.decode", {.own = 1});
  EXPECT_FALSE(quarantine().taken_out());
  fail("device.decode", {.own = 1});
  EXPECT_TRUE(quarantine().taken_out());
}

TEST_F(QuarantineTest, ThreePodsOnOneNodeQuarantineIt) {
  for (const uint64_t pod : {1U, 2U}) fail("device.encode", {.own = pod, .node = 9});
  EXPECT_EQ(quarantine().count(SubjectKind::Node), 0U);
  fail("device.encode", {.own = 3, .node = 9});
  EXPECT_EQ(quarantine().count(SubjectKind::Node), 1U);
}

TEST_F(QuarantineTest, PodsThatFailOnASecondNodeTooCostNone) {
  for (uint64_t pod = 0; pod < 7; ++pod) fail("device.encode", {.own = pod + 1, .node = 20 + pod / 3});
  EXPECT_EQ(quarantine().count(SubjectKind::Node), 0U);
  EXPECT_EQ(quarantine().count(SubjectKind::Pod), 7U);
}

TEST_F(QuarantineTest, IncidentsBelongToTheFileAndItsArguments) {
  fail("create", {});
  EXPECT_EQ(quarantine().use(), PluginUse::NotCreated);
  EXPECT_TRUE(Quarantine("acme", {"file", "file other"}, history_, now_).empty());
  history_.push_back({"file", static_initialisers, "crashed", now_});
  EXPECT_EQ(Quarantine("acme", {"file", "file other"}, history_, now_).use(), PluginUse::NotOpened);
  EXPECT_TRUE(Quarantine("acme", {"next", "next args"}, history_, now_).empty());
}

}  // namespace
}  // namespace scoria::host

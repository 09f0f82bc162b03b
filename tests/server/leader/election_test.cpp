// Leader election with the default timing: a Lease of 15 s, a renew deadline of 10 s, and a try every 2 s.
#include <gtest/gtest.h>

#include "base/json/reader.hpp"
#include "server/leader/fake_env.hpp"
#include "server/leader_election.hpp"

namespace scoria::host {
namespace {

using namespace std::chrono_literals;

class Election : public testing::Test {
 protected:
  void start_with_holder(std::string_view identity) {
    lease = concat(R"({"metadata":{"name":"scoria","uid":"u","resourceVersion":"1"},)",
                   R"("spec":{"leaseDurationSeconds":15,"holderIdentity":")", identity, R"("}})");
    env.after_callback = [this] { serve(); };
    serve();
  }

  void serve() {
    const std::string path = "/apis/coordination.k8s.io/v1/namespaces/ns/leases/scoria";
    const Route get{kube::Method::Get, path};
    const Route put{kube::Method::Put, path};
    if (!reachable) return;
    if (env.awaits(get)) return env.answer(get, {.status = 200, .body = lease});
    if (!env.awaits(put)) return;
    lease = env.body_of(put);
    env.answer(put, {.status = 200, .body = lease});
  }

  std::string holder() const {
    const Document document = parse_json(lease).value_or(Document());
    return std::string(document.root()["spec"]["holderIdentity"].text());
  }

  FakeEnv env;
  Metrics metrics;
  LeaderElection election{env, metrics, {.lease_namespace = "ns"}};
  std::string lease;
  bool reachable = true;
};

TEST_F(Election, TakesOverWhenAnotherHoldersLeaseExpires) {
  start_with_holder("other");
  env.advance(15s - 1ms);
  EXPECT_EQ(election.term(), 0U);
  EXPECT_EQ(holder(), "other");
  env.advance(1ms);
  EXPECT_EQ(election.term(), 1U);
  EXPECT_NE(holder(), "other");
}

TEST_F(Election, ALeaderThatCannotRenewStopsAndWaitsOutItsOwnLease) {
  start_with_holder("");
  reachable = false;
  env.advance(10s - 1ms);
  EXPECT_EQ(election.term(), 1U);
  env.advance(1ms);
  EXPECT_EQ(election.term(), 0U);
  reachable = true;
  env.advance(5s - 1ms);
  EXPECT_EQ(election.term(), 0U);
  env.advance(2s);
  EXPECT_EQ(election.term(), 2U);
}

TEST_F(Election, ALeaderKeepsItsTermUntilItReleasesTheLease) {
  start_with_holder("");
  env.advance(1min);
  EXPECT_EQ(election.term(), 1U);
  EXPECT_NE(holder(), "");
  election.release();
  EXPECT_EQ(election.term(), 0U);
  EXPECT_FALSE(election.released());
  serve();
  EXPECT_TRUE(election.released());
  EXPECT_EQ(holder(), "");
}

}  // namespace
}  // namespace scoria::host

// How long the host's loans to a plugin last.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

TEST(NestedCall, LeavesTheResultsOfTheOuterCall) {
  TestCluster cluster(config_with({}) + "[[plugin]]\nname = 'nested'\npath = '" TEST_PLUGINS "/nested.so'");
  given(cluster, node_yaml("a", "cpu: 1") + pod_yaml("p", "cpu: 1"));
  given(cluster, pod_yaml("report", ""));
  EXPECT_EQ(cluster.result("report").reason, "first 1500m later 2500m");
}

}  // namespace
}  // namespace scoria::host

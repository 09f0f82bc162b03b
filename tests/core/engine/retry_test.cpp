#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

TEST(RetryAt, WakesAJobWhicheverHookRefusedIt) {
  for (const std::string_view hook : {"sign", "prepare", "filter", "viable", "subgroup"}) {
    SCOPED_TRACE(hook);
    TestCluster cluster(concat("[[plugin]]\nname = 'embargo'\npath = '" TEST_PLUGINS "/embargo.so'\n",
                               "args = { hook = '", hook, "' }\n"));
    given(cluster, node_yaml("a", "cpu: 1") + pod_yaml("p", "cpu: 1"));
    EXPECT_THAT(cluster.result("p").reason, HasSubstr("too early"));
    cluster.advance(60'000);
    EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
  }
}

}  // namespace
}  // namespace scoria::host

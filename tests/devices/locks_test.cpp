// The node-lock vectors, through the binder's own reading and writing of locks.
#include "base/json/reader.hpp"
#include "devices/samples.hpp"
#include "server/leader/fake_env.hpp"
#include "server/node_lock/observed_lock.hpp"

namespace scoria::device_test {
namespace {

using namespace std::chrono_literals;

/// When the lock was taken, as its expiry shows. A malformed one counts from now.
int64_t seconds_of(host::Env& env, std::string_view text) {
  host::TestCluster test("[[device]]\nname = 'nvidia'");
  host::Simulation& simulation = test.simulation();
  host::Metrics metrics;
  host::RequestQueue requests(env, metrics, {});
  host::EngineDriver driver(env, simulation.engine());
  const host::WriteContext context{env,    requests, driver, simulation.cluster(), simulation.settings(),
                                   metrics};

  constexpr host::Duration lifetime = 24h * 365 * 100;
  const host::Moment end =
      host::ObservedLock(env, text, lifetime, "")
          .stale_at(host::Node("n", 0), context, {simulation.cluster(), simulation.hooks()});
  const auto age = std::chrono::duration_cast<host::Duration>(env.now() + lifetime - end);
  return (env.wall_time() - age.count()) / 1000;
}

class NodeLock : public testing::TestWithParam<std::string> {};

TEST_P(NodeLock, IsReadAndWrittenBack) {
  Value decoded = vector_called(GetParam())["decoded"];
  // Scoria differs: it reads every lock alike, so it would also follow an owner under Volcano's key.
  if (GetParam() == "lock-volcano-with-owner") decoded = vector_called("lock-owner")["decoded"];

  host::FakeEnv env;
  const std::string text = vector_text(GetParam());
  const host::ObjectName holder = host::ObservedLock(env, text, 1s, "").holder();
  EXPECT_EQ(holder.namespace_name, decoded["namespace"].text());
  EXPECT_EQ(holder.name, decoded["pod"].text());
  // Readings of two clocks lie between the text and the result. Any misreading is hours off.
  constexpr double slack = 600;
  const int64_t now = env.wall_time() / 1000;
  EXPECT_NEAR(static_cast<double>(seconds_of(env, text)),
              static_cast<double>(std::min(now, decoded["unixSeconds"].integer().value_or(now))), slack);

  if (!vector_called(GetParam())["canonical"]) return;
  const std::string time = host::format_time(*decoded["unixSeconds"].integer() * 1000);
  std::string written = host::lock_text({.names_pod = !holder.name.empty()}, holder, env.wall_time());
  EXPECT_TRUE(host::parse_time(written.substr(0, time.size())));
  EXPECT_EQ(written.replace(0, time.size(), time), text);
}

INSTANTIATE_TEST_SUITE_P(Vectors, NodeLock, testing::ValuesIn(ids_of_kind("node-lock")), parameter_name);

}  // namespace
}  // namespace scoria::device_test

#include "scoria/test/expect.hpp"
#include "scoria/test/fake_host.hpp"

namespace {

using scoria::test::FakeHost;

constexpr int64_t one_minute = 60'000;

const scoria::Node& node_listing(FakeHost& host, std::string_view idle_pods) {
  return host.set_node(scoria::concat(
      R"({"metadata": {"name": "a", "annotations": {"example.com/idle-pods": ")", idle_pods, R"("}}})"));
}

const scoria::Pod& start_idle_pod(FakeHost& host) {
  const scoria::Pod& pod = host.add_pod(R"({"metadata": {"name": "notebook"}})");
  host.place(pod, node_listing(host, "default/notebook"));
  return pod;
}

void warns_and_then_evicts() {
  FakeHost host(scoria_plugin_entry, R"({"after": "10m"})");
  const scoria::Pod& pod = start_idle_pod(host);
  host.advance(4 * one_minute);
  SCORIA_EXPECT(host.requests.state_changed && host.requests.events.empty());
  host.advance(5 * one_minute);
  SCORIA_EXPECT(host.requests.events.at(0).reason == "Idle" && host.requests.evictions.empty());
  host.advance(one_minute);
  SCORIA_EXPECT(host.requests.evictions.at(0).pod == "notebook");
  SCORIA_EXPECT(host.metrics().at("idle_evictions_total") == 0);
  host.evict(pod, SCORIA_EVICT_PROPOSAL);
  SCORIA_EXPECT(host.metrics().at("idle_evictions_total") == 1);
}

void counts_on_after_a_restart() {
  FakeHost host(scoria_plugin_entry, R"({"after": "10m"})");
  start_idle_pod(host);
  host.advance(9 * one_minute);
  host.restart();
  SCORIA_EXPECT(host.restore(R"({"version": 2})") == "its version is not 1");
  host.advance(one_minute);
  SCORIA_EXPECT(host.requests.evictions.size() == 1);
}

void counts_afresh_after_work() {
  FakeHost host(scoria_plugin_entry, R"({"after": "10m"})");
  start_idle_pod(host);
  host.advance(9 * one_minute);
  node_listing(host, "");
  host.advance(one_minute);
  node_listing(host, "default/notebook");
  host.advance(9 * one_minute);
  SCORIA_EXPECT(host.requests.evictions.empty() && host.metrics().at("idle_pods") == 1);
}

}  // namespace

int main() try {
  warns_and_then_evicts();
  counts_on_after_a_restart();
  counts_afresh_after_work();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

#include "scoria/test/expect.hpp"
#include "scoria/test/fake_host.hpp"

namespace {

using scoria::test::FakeHost;

const scoria::Node& add_node(FakeHost& host, std::string_view name, std::string_view rack) {
  const scoria::Node& node = host.set_node(scoria::concat(
      R"({"metadata": {"name": ")", name, R"(", "labels": {"example.com/rack": ")", rack, R"("}}})"));
  host.set_cards(node, "nvidia.com/gpu", "NVIDIA H100", 2);
  return node;
}

void a_full_rack_only_shares_the_cards_in_use() {
  FakeHost host(scoria_plugin_entry, R"({"rack_watts": 1000})");
  const scoria::Node& first = add_node(host, "a", "r1");
  const scoria::Node& neighbour = add_node(host, "b", "r1");
  const scoria::Node& far = add_node(host, "c", "r2");
  host.place(host.add_pod(R"({"metadata": {"name": "running"}})"), first, {0});

  const scoria::Pod& pod = host.add_pod(R"({"metadata": {"name": "new"}})");
  SCORIA_EXPECT(!host.charge(pod));
  SCORIA_EXPECT(!host.charge(pod, &first, {0}));
  SCORIA_EXPECT(host.charge(pod, &neighbour, {0}) ==
                "rack r1 draws 700 of its 1000 W, and the pod would add 700");
  SCORIA_EXPECT(!host.charge(pod, &far, {0}));
  SCORIA_EXPECT(host.charge(pod, &far, {0, 1}));
  SCORIA_EXPECT(host.metrics().at("rack_watts rack=r1") == 700);
}

}  // namespace

int main() try { a_full_rack_only_shares_the_cards_in_use(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

// Calls the plugin's hooks on the SDK's fake host, with no scheduler.
#include "scoria/test/expect.hpp"
#include "scoria/test/fake_host.hpp"

int main() try {
  scoria::test::FakeHost host(scoria_plugin_entry);
  const scoria::Node& node =
      host.set_node(R"({"metadata": {"name": "a", "labels": {"example.com/driver": "550"}}})");
  const auto answer_for = [&](std::string_view oldest) {
    const scoria::Pod& pod = host.add_pod(scoria::concat(
        R"({"metadata": {"name": "p", "annotations": {"example.com/min-driver": ")", oldest, R"("}}})"));
    return host.filter(pod, node);
  };

  SCORIA_EXPECT(!answer_for("550"));
  SCORIA_EXPECT(answer_for("551") == "with too old a driver");
  SCORIA_EXPECT(answer_for("new") == "example.com/min-driver must be a whole number");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

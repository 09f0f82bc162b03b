// The benchmark's baseline. It decides nothing: it binds every unbound pod to the nodes in turn, so its
// rate is the most that the API server gives any scheduler.

#include <simdjson.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "k8s/client/client.hpp"
#include "k8s/client/paths.hpp"
#include "k8s/client/watcher.hpp"

namespace {

namespace kube = scoria::kube;
using namespace std::chrono_literals;

constexpr size_t binds_in_flight = 16;

struct Object {
  std::string ns;
  std::string name;
  std::string uid;
};

std::vector<Object> list(kube::Client& client, const kube::Resource& resource, const std::string& selector) {
  std::vector<Object> objects;
  const auto add = [&](const simdjson::dom::element& object) {
    const auto field = [&](const char* key) {
      std::string_view text;
      return object["metadata"][key].get(text) == simdjson::SUCCESS ? std::string(text) : std::string();
    };
    objects.push_back({field("namespace"), field("name"), field("uid")});
  };
  const kube::Watcher watcher(
      client, {.resource = resource, .field_selector = selector, .metadata_only = true, .list_once = true},
      {.updated = add});
  while (watcher.state() == kube::WatchState::Listing) client.poll(1min);
  if (watcher.state() != kube::WatchState::Synced) {
    throw std::runtime_error("cannot list " + resource.plural + ": " + watcher.last_error());
  }
  return objects;
}

kube::Request binding(const Object& pod, const Object& node) {
  const nlohmann::json body{{"apiVersion", "v1"},
                            {"kind", "Binding"},
                            {"metadata", {{"name", pod.name}, {"uid", pod.uid}}},
                            {"target", {{"kind", "Node"}, {"name", node.name}}}};
  return {.method = kube::Method::Post,
          .path = kube::object_path({"v1", "pods"}, pod.ns, pod.name, "binding"),
          .body = body.dump()};
}

void bind_all(kube::Client& client) {
  const std::vector<Object> nodes = list(client, {"v1", "nodes"}, "");
  const std::vector<Object> pods = list(client, {"v1", "pods"}, "spec.nodeName=");
  if (nodes.empty() && !pods.empty()) throw std::runtime_error("there are no nodes");

  size_t sent = 0;
  size_t bound = 0;
  while (bound < pods.size()) {
    for (; sent < pods.size() && sent - bound < binds_in_flight; ++sent) {
      const Object& pod = pods[sent];
      client.send(binding(pod, nodes[sent % nodes.size()]), [&bound, &pod](const kube::Response& response) {
        if (!response.ok()) {
          throw std::runtime_error("cannot bind " + pod.ns + "/" + pod.name + ": " + response.describe());
        }
        ++bound;
      });
    }
    client.poll(1min);
  }
  std::cout << "bound " << bound << " pods to " << nodes.size() << " nodes\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || std::string_view(argv[1]) != "--kubeconfig") {
    std::cerr << "usage: bare_binder --kubeconfig FILE\n";
    return 2;
  }
  try {
    kube::Client client(kube::load_settings({.kubeconfig = argv[2]}));
    bind_all(client);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "bare_binder: " << error.what() << '\n';
    return dynamic_cast<const kube::ConfigError*>(&error) != nullptr ? 2 : 1;
  }
}

#include "core/engine/random_claims.hpp"

#include "plugins/dra/manifests.hpp"

namespace scoria::host {

std::string RandomClaims::random_devices(int most) {
  std::vector<std::string> members(static_cast<size_t>(1 + below(most)));
  for (std::string& device : members)
    device = concat("attributes: {example.com/numa: {int: ", below(2), "}}");
  return devices(members);
}

void RandomClaims::put_devices(const std::string& node) {
  if (!enabled_) return;
  put_("slice/" + node, slice_yaml(node, "gpu", random_devices(8)));
  if (std::exchange(has_classes_, true) && below(3) != 0) return;
  put_("slice/far", slice_yaml("far", "nic", "nodeName: null, allNodes: true, " + random_devices(4)));
  put_("deviceclass/nic", device_class_yaml("nic"));
  put_("deviceclass/gpu", below(4) == 0 ? resource_yaml("DeviceClass", "gpu", "") : device_class_yaml("gpu"));
}

std::string RandomClaims::random_option() {
  const int dice = below(8);
  if (dice == 0) return "deviceClassName: nic";
  if (dice == 1) return "deviceClassName: gpu, count: 2";
  const std::string near = selecting("device.attributes['example.com'].numa == 0");
  if (dice == 2) return "deviceClassName: gpu, allocationMode: All, " + near;
  return dice == 3 ? "deviceClassName: gpu, " + near : "deviceClassName: gpu";
}

std::string RandomClaims::pod_claims() {
  if (!enabled_ || below(2) == 0) return "";
  if (claims_ == 0 || below(4) != 0) {
    std::string requests;
    for (int i = below(4) == 0 ? 2 : 1; i > 0; --i) {
      const std::string option = random_option();
      requests += below(4) != 0 ? concat("{name: r", i, ", exactly: {", option, "}}, ")
                                : concat("{name: r", i, ", firstAvailable: [{name: x, ", option,
                                         "}, {name: z, ", random_option(), "}]}, ");
    }
    const std::string name = concat("devices", ++claims_);
    put_(
        "resourceclaim/" + name,
        claim_yaml(name, requests, below(4) == 0 ? "constraints: [{matchAttribute: example.com/numa}]" : ""));
  }
  return ", " + claiming({concat("devices", claims_)});
}

std::string RandomClaims::capability() {
  return enabled_ && below(2) == 0 ? concat(", <<: {capability: {deviceclass/gpu: ", 1 + below(5), "}}") : "";
}

int count_allocated_claims(const Cluster& cluster) {
  int count = 0;
  for (const auto& [key, object] : cluster.observed) count += object.root()["status"]["allocation"] ? 1 : 0;
  return count;
}

std::vector<std::string> wrong_allocations(const Cluster& cluster) {
  std::vector<std::string> faults;
  std::set<std::string> taken;
  for (const auto& [key, object] : cluster.observed) {
    for (const Value result : object.root()["status"]["allocation"]["devices"]["results"]) {
      const std::string device = concat(result["pool"].text(), "/", result["device"].text());
      if (!taken.insert(device).second) faults.push_back(device + " is allocated twice");
    }
  }
  for (const auto& [uid, pod] : cluster.pods) {
    if (pod.object.node_name.empty()) continue;
    for (const Value entry : Value(pod.view.spec)["resourceClaims"]) {
      const Value status = observed_claim(cluster, entry["resourceClaimName"].text())["status"];
      const std::string nodes = to_json(status["allocation"]["nodeSelector"]);
      const bool reached =
          nodes == "null" || nodes.find(json_string(pod.object.node_name)) != std::string::npos;
      const bool reserved = to_json(status["reservedFor"]).find(json_string(uid)) != std::string::npos;
      if (!status["allocation"] || !reached || !reserved)
        faults.push_back(concat(uid, " has ", to_json(status)));
    }
  }
  return faults;
}

}  // namespace scoria::host

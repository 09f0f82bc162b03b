// Short ways to write the objects of dynamic resource allocation, and to read allocations back.
#pragma once

#include "base/json/writer.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {

inline constexpr std::string_view resource_api = "resource.k8s.io/v1";

inline std::string resource_yaml(std::string_view kind, std::string_view name, std::string_view spec,
                                 std::string_view status = "", std::string_view metadata = "") {
  return concat("---\n{apiVersion: ", resource_api, ", kind: ", kind, ", metadata: {name: ", name, ", ",
                metadata, "}, spec: {", spec, "}, status: {", status, "}}\n");
}

inline std::string selecting(std::string_view expression) {
  return concat("selectors: [{cel: {expression: ", json_string(expression), "}}]");
}

/// The class of all devices whose driver has the same name.
inline std::string device_class_yaml(std::string_view name, std::string_view more = "") {
  return resource_yaml("DeviceClass", name,
                       concat(selecting(concat("device.driver == '", name, "'")), ", ", more));
}

/// Devices d0, d1 and so on, with these members.
inline std::string devices(const std::vector<std::string>& members) {
  std::string list;
  for (size_t i = 0; i < members.size(); ++i) list += concat("{name: d", i, ", ", members[i], "}, ");
  return concat("devices: [", list, "]");
}

inline std::string plain_devices(size_t count) {
  return devices(std::vector<std::string>(count));
}

/// A whole pool, named after its node. `spec` may override anything.
inline std::string slice_yaml(std::string_view node, std::string_view driver, std::string_view spec,
                              std::string_view suffix = "") {
  return resource_yaml("ResourceSlice", concat(node, "-", driver, suffix),
                       concat("<<: {driver: ", driver, ", nodeName: ", node, ", pool: {name: ", node,
                              ", generation: 1, resourceSliceCount: 1}}, ", spec));
}

inline std::string exactly(std::string_view name, std::string_view device_class, std::string_view more = "") {
  return concat("{name: ", name, ", exactly: {deviceClassName: ", device_class, ", ", more, "}}, ");
}

inline std::string asking(std::string_view requests, std::string_view more = "") {
  return concat("devices: {requests: [", requests, "], ", more, "}");
}

inline std::string claim_yaml(std::string_view name, std::string_view requests, std::string_view more = "") {
  return resource_yaml("ResourceClaim", name, asking(requests, more));
}

/// For a pod's spec.
inline std::string claiming(std::initializer_list<std::string_view> claims) {
  std::string list;
  for (const std::string_view name : claims)
    list += concat("{name: ", name, ", resourceClaimName: ", name, "}, ");
  return concat("resourceClaims: [", list, "]");
}

/// As it stands after the plugin's writes.
inline Value observed_claim(const Cluster& cluster, std::string_view name) {
  const Document* claim =
      find_in(cluster.observed, ObservedObject::key_of(resource_api, "ResourceClaim", "default", name));
  return claim != nullptr ? claim->root() : Value();
}

}  // namespace scoria::host

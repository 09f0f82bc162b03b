// The features that a pod's spec needs its kubelet to declare.
#pragma once

#include <array>

#include "scoria/host.hpp"

namespace scoria {

/// One way for a pod to need a feature. A path starts at the spec, passes through lists, and has `*` for both
/// lists of containers. It must end at a value that starts with what follows its `=`.
struct FeatureUse {
  std::string_view feature;
  std::string_view path;
  std::string_view second_path;
};

inline constexpr auto feature_uses = std::to_array<FeatureUse>({
    {"RestartAllContainersOnContainerExits", "*.restartPolicyRules.action=RestartAllContainers"},
    {"UserNamespacesHostNetworkSupport", "hostUsers=false", "hostNetwork=true"},
    {"VolumeBindMountOptions", "*.volumeMounts.bindMountOptions="},
    {"NetworkIsolatedPods", "podNetwork=Isolated"},
    {"PerPodPIDLimit", "resources.limits.pid="},
    {"PerPodPIDLimit", "resources.limits.pids="},
    {"CgroupNamespacesSupport", "*.hostCgroupNamespace="},
    {"CgroupOptions", "*.securityContext.cgroupOptions.mountMode="},
    {"SecurityProfileOCI", "securityContext.seccompProfile.type=OCI"},
    {"SecurityProfileOCI", "*.securityContext.seccompProfile.type=OCI"},
    {"PodCertificateMLDSA", "volumes.projected.sources.podCertificate.keyType=MLDSA"},
});

inline bool has_path(Value value, std::string_view path) {
  if (!value) return false;
  if (value.is_array())
    return std::any_of(value.begin(), value.end(), [path](Value item) { return has_path(item, path); });
  if (path.starts_with('=')) return value.text().starts_with(path.substr(1));
  size_t end = 0;
  while (path[end] != '.' && path[end] != '=') ++end;
  const std::string_view key = path.substr(0, end);
  const std::string_view rest = path.substr(path[end] == '.' ? end + 1 : end);
  if (key == "*") return has_path(value["containers"], rest) || has_path(value["initContainers"], rest);
  return has_path(value[key], rest);
}

inline std::vector<std::string_view> features_needed_by(const Pod& pod) {
  std::vector<std::string_view> features;
  for (const auto& [feature, path, second_path] : feature_uses) {
    if (has_path(pod.spec, path) && (second_path.empty() || has_path(pod.spec, second_path)))
      features.push_back(feature);
  }
  return features;
}

inline bool declares(const Node& node, std::string_view feature) {
  const Value declared = Value(node.object)["status"]["declaredFeatures"];
  return std::any_of(declared.begin(), declared.end(),
                     [feature](Value each) { return each.text() == feature; });
}

}  // namespace scoria

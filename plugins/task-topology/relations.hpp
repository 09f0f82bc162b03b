// What a PodGroup's annotations say about the roles of its pods.
#pragma once

#include <set>

#include "scoria/host.hpp"

namespace scoria::roles {

constexpr std::string_view affinity_key = "volcano.sh/task-topology-affinity";
constexpr std::string_view anti_affinity_key = "volcano.sh/task-topology-anti-affinity";
constexpr std::string_view order_key = "volcano.sh/task-topology-task-order";

using Names = std::set<std::string, std::less<>>;

inline std::string_view role_of(const Pod& pod) {
  const bool has_role = pod.job != nullptr && pod.role < pod.job->role_count;
  return has_role ? text(pod.job->roles[pod.role].name) : "";
}

inline std::string_view group_annotation(const Pod& pod, std::string_view key) {
  return Value(pod.job != nullptr ? pod.job->object : nullptr)["metadata"]["annotations"][key].text();
}

inline std::vector<std::string_view> names_in(std::string_view list) {
  std::vector<std::string_view> names = split(list, ',');
  for (std::string_view& name : names) name = trim(name);
  std::erase(names, "");
  return names;
}

/// The roles that a list such as "ps,worker;chief" ties to this one. A role alone is tied to itself.
inline Names related_to(std::string_view role, std::string_view groups) {
  Names related;
  for (const std::string_view group : split(groups, ';')) {
    const std::vector<std::string_view> names = names_in(group);
    const auto mentions = static_cast<size_t>(std::ranges::count(names, role));
    if (mentions == 0) continue;
    for (const std::string_view name : names) {
      if (name != role || mentions == names.size()) related.emplace(name);
    }
  }
  return related;
}

struct Relations {
  explicit Relations(const Pod& pod)
      : role(role_of(pod)),
        sought(related_to(role, group_annotation(pod, affinity_key))),
        avoided(related_to(role, group_annotation(pod, anti_affinity_key))) {}

  bool empty() const { return sought.empty() && avoided.empty(); }

  /// Pods that spread go first, so that those which seek them have somewhere to go.
  int64_t turn() const {
    if (avoided.contains(role)) return 0;
    if (!sought.empty()) return sought.size() == 1 && sought.contains(role) ? 2 : 1;
    return avoided.empty() ? turns - 1 : 3;
  }
  static constexpr int64_t turns = 5;

  std::string role;
  Names sought;
  Names avoided;
};

}  // namespace scoria::roles

// A pod's place among its peers, as the common controllers label it.
#pragma once

#include <array>

#include "scoria/host.hpp"

namespace scoria {

inline std::optional<int32_t> rank_of(const Pod& pod) {
  constexpr auto keys = std::to_array<std::string_view>(
      {"volcano.sh/task-index", "batch.kubernetes.io/job-completion-index",
       "training.kubeflow.org/replica-index", "apps.kubernetes.io/pod-index"});
  for (const Value label : Value(pod.labels)) {
    if (std::ranges::find(keys, label.key()) != keys.end()) return parse_integer<int32_t>(label.text());
  }
  return std::nullopt;
}

/// Each role counts its ranks from 0, so they would undo the order of roles that such a group asks for.
inline bool orders_its_roles(const Job& job) {
  const Value annotations = Value(job.object)["metadata"]["annotations"];
  return std::any_of(annotations.begin(), annotations.end(),
                     [](Value each) { return each.key().starts_with("volcano.sh/task-topology-"); });
}

}  // namespace scoria

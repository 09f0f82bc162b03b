// Reads the queueing hints that plugins have given their reasons.
#pragma once

#include "support/test_cluster.hpp"

namespace scoria::host {

/// Such as "departure object", for the first reason that has these words. It is "anything" without hints.
inline std::string cures_of(TestCluster& cluster, std::string_view words) {
  const ReasonTable& reasons = cluster.simulation().cluster().reasons;
  Reason reason = 0;
  while (reasons.knows(reason) && reasons.words(reason).find(words) == std::string::npos) ++reason;
  if (!reasons.knows(reason)) return "no such reason";
  if (reasons.cures(reason) == ReasonTable::any_cure) return "anything";
  std::string names;
  for (const auto& [cure, name] :
       std::initializer_list<std::pair<uint32_t, std::string_view>>{{SCORIA_CURED_BY_NODE, "node"},
                                                                    {SCORIA_CURED_BY_DEPARTURE, "departure"},
                                                                    {SCORIA_CURED_BY_PLACEMENT, "placement"},
                                                                    {SCORIA_CURED_BY_OBJECT, "object"}}) {
    if ((reasons.cures(reason) & cure) != 0) names += concat(names.empty() ? "" : " ", name);
  }
  return names;
}

}  // namespace scoria::host

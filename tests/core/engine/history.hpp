// What the random histories share. A failure names its seed, and SCORIA_SEEDS=FIRST-LAST picks others.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "core/engine/audit.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {

inline std::vector<uint32_t> seeds() {
  const char* wanted = std::getenv("SCORIA_SEEDS");
  const std::vector<std::string_view> ends = split(wanted != nullptr ? wanted : "0-23", '-');
  std::vector<uint32_t> all;
  // These reach rare corners of parking, holds and mixed plans.
  if (wanted == nullptr) all = {101, 103, 109, 131, 147, 208, 446, 770, 1010, 3012, 3024};
  const uint32_t last = parse_integer<uint32_t>(ends.back()).value();
  for (uint32_t seed = parse_integer<uint32_t>(ends.front()).value(); seed <= last; ++seed)
    all.push_back(seed);
  return all;
}

/// Scales how often the usual 35 histories must reach some corner to the seeds of this run.
inline int for_these_seeds(int usual) {
  return usual * static_cast<int>(seeds().size()) / 35;
}

// Nodes lose cards under running pods all the time here, and each is warned of.
class History : public testing::Test {
  void SetUp() override { spdlog::set_level(spdlog::level::err); }
};

/// The slow twin has more turns that decide nothing, so only the others are compared.
inline Decision next_decision(TestCluster& cluster) {
  while (std::optional<Decision> decision = cluster.simulation().step()) {
    if (!decision->empty()) return std::move(*decision);
  }
  return {};
}

inline std::string describe(const Decision& decision) {
  std::string words;
  for (const Bind& bind : decision.binds) {
    words += concat("bind ", bind.pod.name, " to ", bind.node);
    for (const auto& [key, value] : bind.annotations) words += concat(" ", value);
    words += "\n";
  }
  for (const Eviction& eviction : decision.evictions)
    words += concat("evict ", eviction.pod.name, ": ", eviction.reason, "\n");
  return words;
}

inline std::string describe_waiting(const Cluster& cluster) {
  std::string words;
  for (const auto& [key, job] : cluster.jobs) {
    if (job.pending.empty() || !(*job.pending.begin())->pending_reason) continue;
    words += concat(key, " waits for the events ", static_cast<int>(job.queueing.wake_on), ": ",
                    (*job.pending.begin())->pending_reason->message, "\n");
  }
  return words;
}

}  // namespace scoria::host

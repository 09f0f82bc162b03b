// Reads expect.toml, and compares an outcome with it. Each `place` is the "file:line" of a table or value.
#pragma once

#include <filesystem>
#include <set>

#include "server/report/outcome.hpp"

namespace scoria::host {

struct ExpectedPods {
  std::string place;
  std::string match;
  Fate state = Fate::Pending;
  std::optional<size_t> count;

  // These describe the matches that are in that state.
  std::optional<std::string> node;
  std::optional<size_t> distinct_nodes;
  std::optional<std::set<std::string>> devices;
  std::optional<size_t> distinct_devices;
  std::optional<size_t> memory_mib;
  StringPairs annotations;
  std::string reason_has;
};

struct ExpectedGroups {
  std::string place;
  std::string match;
  std::vector<GroupPhase> phases;
};

struct ExpectedQueue {
  std::string place;
  std::string name;
  StringPairs allocated;
  StringPairs inqueue;
  StringPairs deserved;
};

struct Expectations {
  std::vector<ExpectedPods> pods;
  std::vector<ExpectedGroups> groups;
  std::vector<ExpectedQueue> queues;

  bool empty() const { return pods.empty() && groups.empty() && queues.empty(); }
};

struct Deletion {
  std::string place;
  std::string match;  ///< This is a glob for titles such as "Pod ml/a" and "Node n1".
};

/// The members are in the order in which they happen.
struct ScenarioStep {
  std::vector<Deletion> deletions;
  std::vector<std::string> files;
  bool restart = false;
  Millis wait = 0;
  Expectations expected;
};

struct ScenarioScript {
  Expectations at_first;
  std::vector<ScenarioStep> steps;
};

/// Throws InputError, also for a file, a step or a key that any outcome would satisfy.
ScenarioScript read_script(const std::filesystem::path& file);

/// Returns one line for each way in which the outcome differs from what is expected.
std::vector<std::string> find_unmet(const Expectations& expectations, const Outcome& outcome);

}  // namespace scoria::host

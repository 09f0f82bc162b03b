// Works out the answer of `scoria explain`, which keeps what is apart from what would be.
#pragma once

#include "tools/inquiry/outlook.hpp"
#include "tools/inquiry/pod_facts.hpp"
#include "tools/inquiry/subject.hpp"

namespace scoria::host {

/// One resource of one queue, in Kubernetes' quantities. An amount that is not set is empty.
struct QueueLimitRow {
  std::string queue;
  std::string resource;
  std::string asked;
  std::string allocated;
  std::string inqueue;
  std::string guarantee;
  std::string deserved;
  std::string limit;
  bool is_clusters_limit = false;
  bool counts_slots = false;  ///< One of the resource is less than a card on some node.
};

/// One pod stands for all of its job that fare alike.
struct PodStory {
  std::vector<std::string> names;
  PodFacts facts;
  std::optional<PodFacts> prediction;  ///< There is none for a pod that would stay on its node.
  std::optional<Outlook> outlook;
  std::vector<QueueLimitRow> queues;
  /// It is of now for a pod that would wait, and of the moment of placement for one that would be bound.
  std::optional<Diagnosis> nodes;
  bool evicts_for_its_node = false;
};

struct GroupStory {
  GroupOutcome facts;
  std::optional<GroupOutcome> prediction;
  std::optional<Outlook> outlook;  ///< Only a group without pods has this and the next.
  std::vector<QueueLimitRow> queues;
};

struct Explanation {
  std::string text() const;
  std::string json() const;

  Target target;
  Basis basis;
  std::vector<GroupStory> groups;
  std::vector<PodStory> pods;
};

/// Spells a score as points, of which a node can get 100 for each unit of weight.
std::string points_of(int64_t score);

/// Runs the scene's simulation while following the subject, and on into the future if some of that waits.
Explanation explanation_of(const Scene& scene, const ExplainedObject& subject);

}  // namespace scoria::host

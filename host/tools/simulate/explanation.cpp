#include "tools/simulate/explanation.hpp"

#include <fmt/core.h>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/table.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {
namespace {

std::string detail(std::string_view words) {
  return words.empty() ? "" : concat("  ", printable(words), "\n");
}

/// A node can get 100 points for each unit of weight.
std::string points(int64_t score) {
  return fmt::format("{:.2f}", static_cast<double>(score) * 100 / SCORIA_MAX_SCORE);
}

std::string score_table(const Diagnosis& diagnosis) {
  std::vector<std::string_view> headings = {"BEST NODES", "TOTAL"};
  headings.insert(headings.end(), diagnosis.scorers.begin(), diagnosis.scorers.end());
  Table table(headings);
  for (const NodeScores& node : diagnosis.best) {
    std::vector<std::string> cells = {node.node, points(node.total)};
    for (const int64_t score : node.by_plugin) cells.push_back(points(score));
    table.add(std::vector<std::string_view>(cells.begin(), cells.end()));
  }
  return table.render();
}

std::string explain_group(const GroupOutcome& group) {
  return printable(concat("PodGroup ", group.namespace_name, "/", group.name, " is ", name_of(group.phase),
                          ", with ", group.placed, " placed of a minimum of ", group.min_member)) +
         "\n" + detail(group.reason);
}

/// Tabulates the limits and usage of the queue and those above it, in the resources of `request`.
struct QueueColumns {
  Resources asked;
  Resources guarantee;
  Resources share;
};

/// Where slices make cards differ from requests, the cards get a row, and guarantee and share stand there.
QueueColumns queue_columns(const Cluster& cluster, const Queue& queue, Amounts request) {
  QueueColumns columns{cluster.shown(request), queue.object.guarantee, cluster.shown_share(queue.share)};
  auto& [asked, guarantee, share] = columns;
  for (const auto [count, cards] : cluster.card_resources) {
    const bool whole = request[cards] == request[count] * SCORIA_WHOLE_CARD &&
                       queue.allocated[cards] == queue.allocated[count] * SCORIA_WHOLE_CARD;
    if (whole || !request.find(cards) || (!guarantee.find(count) && !queue.share.find(cards))) continue;
    asked.set(cards, request[cards]);
    if (guarantee.find(count)) guarantee.set(cards, guarantee[count] * SCORIA_WHOLE_CARD);
    if (queue.share.find(cards)) share.set(cards, queue.share[cards]);
    guarantee.erase(count);
    share.erase(count);
  }
  return columns;
}

std::string explain_queues(const Cluster& cluster, const Queue& queue, Amounts request) {
  Table table({"QUEUE", "RESOURCE", "ASKED", "ALLOCATED", "INQUEUE", "GUARANTEE", "DESERVED", "LIMIT"});
  for (const Queue* level = &queue; level != nullptr && level->in_tree; level = level->parent) {
    std::string_view name = level->name;
    const auto [rows, guarantee, share] = queue_columns(cluster, *level, request);
    for (const Amount asked : rows) {
      const Resource resource = asked.resource;
      const auto spell = [&](std::optional<Quantity> quantity) {
        return quantity ? cluster.resources.format(resource, *quantity) : "";
      };
      std::string limit = spell(level->object.capability.find(resource));
      if (limit.empty() && level->parent == nullptr)
        limit = spell(cluster.total[resource]) + " (the cluster)";
      table.add({std::exchange(name, ""), cluster.resources.name(resource), spell(asked.quantity),
                 spell(level->allocated[resource]), spell(level->reserved.sums().find(resource)),
                 spell(guarantee.find(resource)), spell(share.find(resource)), limit});
    }
  }
  return table.render();
}

/// `others` is how many more pods of its job have the same fate for the same reason.
std::string explain_pod(const PodOutcome& pod, size_t others) {
  std::string line = concat("Pod ", pod.namespace_name, "/", pod.name, " is ", name_of(pod.fate));
  if (pod.fate != Fate::Pending)
    line += concat(pod.fate == Fate::Evicted ? " from" : " on", " node ", pod.node);
  if (others > 0) line += concat(", like ", others, " more");
  std::string out = printable(line) + "\n" + detail(pod.reason);
  for (const DeviceOutcome& device : pod.devices) {
    out += detail(concat("container ", device.container, " has ", device.backend, " ", device.id, ": ",
                         device.memory_mib, " MiB, ", device.cores, " cores"));
  }
  return out;
}

std::string explain_nodes(const Diagnosis& diagnosis, std::string_view when) {
  std::string out = concat("Nodes ", when, ": ", diagnosis.fitting, " of ", diagnosis.nodes, " fit\n");
  for (const auto& [count, reason] : diagnosis.refusals) out += detail(concat(count, " ", reason));
  if (!diagnosis.nearest_miss.empty()) out += detail("nearest miss: " + diagnosis.nearest_miss);
  return diagnosis.best.empty() ? out : concat(out, "\n", score_table(diagnosis));
}

class ExplainRun {
 public:
  ExplainRun(Simulation& simulation, std::string_view namespace_name)
      : simulation_(simulation), namespace_name_(namespace_name) {}

  /// Evicted pods and their jobs vanish, so what is needed of them is noted before the run.
  void follow(const Pod& pod) {
    FollowedPod& noted = followed_[std::string(pod.object.meta.name)];
    noted.charge = pod.allocation.charge;
    if (pod.job != nullptr) noted.queue = pod.job->queue->name;
  }

  Outcome run() {
    simulation_.engine().on_choice([this](const Pod& pod) {
      FollowedPod* noted = pod.object.meta.namespace_name == namespace_name_
                               ? find_in(followed_, pod.object.meta.name)
                               : nullptr;
      if (noted != nullptr) noted->at_choice = simulation_.engine().explain(pod.object.meta.uid);
    });
    simulation_.run();
    simulation_.engine().on_choice(nullptr);
    return simulation_.outcome();
  }

  /// One pod stands for all with the same fate and reason.
  void describe_pods(const Outcome& outcome, std::vector<std::string>& sections) {
    std::vector<std::pair<const PodOutcome*, size_t>> kinds;
    for (const PodOutcome& pod : outcome.pods) {
      if (pod.namespace_name != namespace_name_ || !followed_.contains(pod.name)) continue;
      const auto alike = std::ranges::find_if(kinds, [&](const auto& kind) {
        return kind.first->fate == pod.fate && kind.first->reason == pod.reason;
      });
      if (alike == kinds.end()) {
        kinds.emplace_back(&pod, 0);
      } else {
        ++alike->second;
      }
    }
    for (const auto& [pod, others] : kinds) {
      sections.push_back(explain_pod(*pod, others));
      describe_pod(*pod, followed_.at(pod->name), sections);
    }
  }

 private:
  struct FollowedPod {
    Resources charge;
    std::string queue;
    std::optional<Diagnosis> at_choice;
  };

  void describe_pod(const PodOutcome& outcome, const FollowedPod& noted, std::vector<std::string>& sections) {
    const Cluster& cluster = simulation_.cluster();
    const Pod* pod = simulation_.find_pod(namespace_name_, outcome.name);
    if (const Queue* queue = cluster.queues.find(noted.queue)) {
      sections.push_back(
          explain_queues(cluster, *queue, pod != nullptr ? pod->allocation.charge : noted.charge));
    }
    if (outcome.fate == Fate::Pending && pod != nullptr) {
      const std::optional<Diagnosis> now = simulation_.engine().explain(pod->object.meta.uid);
      if (now) sections.push_back(explain_nodes(*now, "now, for this pod alone"));
    } else if (outcome.fate == Fate::Bound && pod->safe_until > 0) {
      sections.emplace_back("Its node was chosen for the cheapest pods to evict, not by score.\n");
    } else if (outcome.fate == Fate::Bound && noted.at_choice) {
      sections.push_back(explain_nodes(*noted.at_choice, "when it was placed"));
    }
  }

  Simulation& simulation_;
  std::string_view namespace_name_;
  NameMap<FollowedPod> followed_;
};

const Job* find_group(const Cluster& cluster, std::string_view namespace_name, std::string_view name) {
  for (const GroupKind& kind : group_kinds) {
    if (const Job* job = find_in(cluster.jobs, Job::key_of(kind.api, namespace_name, name))) return job;
  }
  return nullptr;
}

}  // namespace

std::string run_and_explain(Simulation& simulation, std::string_view namespace_name, std::string_view name) {
  const Pod* pod = simulation.find_pod(namespace_name, name);
  const Job* job = pod == nullptr ? find_group(simulation.cluster(), namespace_name, name) : nullptr;
  const bool has_group = job != nullptr && job->group;
  ExplainRun followed(simulation, namespace_name);
  if (pod != nullptr) followed.follow(*pod);
  if (job != nullptr) std::ranges::for_each(job->pods, [&](const Pod* member) { followed.follow(*member); });
  const Outcome outcome = followed.run();

  const auto named = [&](const auto& item) {
    return item.namespace_name == namespace_name && item.name == name;
  };
  std::vector<std::string> sections;
  if (has_group) {
    sections.push_back(explain_group(*std::ranges::find_if(outcome.groups, named)));
    if (job->pods.empty())
      sections.push_back(explain_queues(simulation.cluster(), *job->queue, job->group->min_resources));
  }
  followed.describe_pods(outcome, sections);
  if (sections.empty()) {
    // The engine keeps no record of a pod that waits for another scheduler.
    const auto other = std::ranges::find_if(outcome.pods, named);
    if (other != outcome.pods.end()) return explain_pod(*other, 0);
    throw InputError(concat("there is no PodGroup or unfinished pod ", namespace_name, "/", name));
  }
  std::string out;
  for (const std::string& section : sections)
    out += concat(out.empty() || section.empty() ? "" : "\n", section);
  return out;
}

}  // namespace scoria::host

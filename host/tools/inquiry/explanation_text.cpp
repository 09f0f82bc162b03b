#include <fmt/core.h>

#include "base/table.hpp"
#include "tools/inquiry/explanation.hpp"

namespace scoria::host {
namespace {

std::string detail(std::string_view words) {
  return words.empty() ? "" : concat("  ", printable(words), "\n");
}

std::string score_table(const Diagnosis& diagnosis) {
  std::vector<std::string_view> headings = {"BEST NODES", "TOTAL"};
  headings.insert(headings.end(), diagnosis.scorers.begin(), diagnosis.scorers.end());
  Table table(headings);
  for (const NodeScores& node : diagnosis.best) {
    std::vector<std::string> cells = {node.node, points_of(node.total)};
    for (const int64_t score : node.by_plugin) cells.push_back(points_of(score));
    table.add(std::vector<std::string_view>(cells.begin(), cells.end()));
  }
  return table.render();
}

std::string explain_nodes(const Diagnosis& diagnosis, std::string_view when) {
  std::string out = concat("Nodes ", when, ": ", diagnosis.fitting, " of ", diagnosis.nodes, " fit\n");
  for (const auto& [count, reason] : diagnosis.refusals) out += detail(concat(count, " ", reason));
  if (!diagnosis.nearest_miss.empty()) out += detail("nearest miss: " + diagnosis.nearest_miss);
  return diagnosis.best.empty() ? out : concat(out, "\n", score_table(diagnosis));
}

std::string limits_table(std::span<const QueueLimitRow> rows) {
  Table table({"QUEUE", "RESOURCE", "ASKED", "ALLOCATED", "INQUEUE", "GUARANTEE", "DESERVED", "LIMIT"});
  std::string_view last;
  for (const QueueLimitRow& row : rows) {
    const bool is_new = std::exchange(last, row.queue) != row.queue;
    table.add({is_new ? last : "", row.resource + (row.counts_slots ? " (slots)" : ""), row.asked,
               row.allocated, row.inqueue, row.guarantee, row.deserved,
               row.limit + (row.is_clusters_limit ? " (the cluster)" : "")});
  }
  return table.render();
}

std::string outlook_lines(const std::optional<Outlook>& outlook) {
  if (!outlook) return "";
  std::string lines;
  if (outlook->place > 0) {
    lines = concat("Place in line: ", outlook->place, " of ", outlook->line, " in queue ",
                   printable(outlook->queue), "\n");
  }
  return concat(lines, "Expected start: ", outlook->start_in_words(),
                outlook->obstacle.empty() ? "" : "; " + printable(outlook->obstacle), "\n");
}

/// Returns what follows a pod's name, such as "is running on node a" or "would be bound on node a".
std::string predicate_of(const PodFacts& facts) {
  using State = PodFacts::State;
  const std::string on_node = facts.node.empty() ? "" : " on node " + facts.node;
  const bool moves = !facts.moved_for.empty() && !facts.reason.empty();
  if (facts.state == State::Bound) return "would be bound" + on_node;
  if (facts.state == State::Evicted)
    return concat("would be ", moves ? "moved" : "evicted", " from node ", facts.node);
  if (facts.state == State::Succeeded || facts.state == State::Failed)
    return concat("has ", facts.state_name(), on_node);
  if (moves) return "is being moved from node " + facts.node;
  if (facts.state == State::Pending && !facts.node.empty())
    return "is pending, and nominated for node " + facts.node;
  return concat("is ", facts.state_name(), on_node);
}

std::string details_of(const PodFacts& facts) {
  std::string out = detail(facts.reason);
  if (facts.reason.empty() && !facts.moved_for.empty())
    out += detail("it replaces a pod that was moved for " + facts.moved_for);
  for (const DeviceOutcome& device : facts.devices) {
    out += detail(concat("container ", device.container,
                         facts.state == PodFacts::State::Bound ? " would get " : " has ", device.backend, " ",
                         device.id, ": ", device.memory_mib, " MiB, ", device.cores, " cores"));
  }
  return out;
}

std::string prediction_lead(const Basis& basis) {
  if (!basis.guesses()) return "Prediction: it ";
  return concat("Prediction with ",
                basis.configuration == Basis::Configuration::File ? "--config" : "the built-in configuration",
                ": it ");
}

std::string pod_lines(const Explanation& explanation, const PodStory& story) {
  const bool is_live = explanation.basis.is_live();
  const PodFacts& shown = !is_live && story.prediction ? *story.prediction : story.facts;
  const size_t others = story.names.size() - 1;
  std::string out =
      printable(concat("Pod ", explanation.target.namespace_name, "/", story.names.front(), " ",
                       predicate_of(shown), others > 0 ? concat(", like ", others, " more") : "")) +
      "\n" + details_of(shown);
  if (!is_live) return out;
  if (shown.state == PodFacts::State::Pending && shown.reason.empty())
    out += detail("no scheduler has recorded a reason");
  if (!story.prediction) return out;
  const PodFacts& later = *story.prediction;
  const bool waits = later.state == PodFacts::State::Pending;
  if (waits && later.reason == shown.reason) return out;
  return concat(out, prediction_lead(explanation.basis),
                waits ? "would go on waiting" : printable(predicate_of(later)), "\n", details_of(later));
}

std::string group_lines(const Basis& basis, const GroupStory& story) {
  const GroupOutcome& now = story.facts;
  const GroupOutcome& later = story.prediction ? *story.prediction : now;
  const bool changes = later.phase != now.phase || later.placed != now.placed;
  const auto lines = [](const std::string& opening, const GroupOutcome& group) {
    return printable(concat(opening, name_of(group.phase), ", with ", group.placed,
                            " placed of a minimum of ", group.min_member)) +
           "\n" + detail(group.reason);
  };
  const std::string title = "PodGroup " + full_name(now);
  if (!basis.is_live()) return lines(title + (changes ? " would be " : " is "), later);
  const bool adds_something = changes || (now.reason.empty() && !later.reason.empty());
  return lines(title + " is ", now) +
         (adds_something ? lines(prediction_lead(basis) + "would be ", later) : "");
}

std::string choice_lines(const PodStory& story) {
  if (story.evicts_for_its_node)
    return "Its node would be chosen for the cheapest pods to evict, not by score.\n";
  if (!story.nodes) return "";
  const bool is_bound = story.prediction && story.prediction->state == PodFacts::State::Bound;
  return explain_nodes(*story.nodes, is_bound ? "when it would be placed" : "now, for this pod alone");
}

}  // namespace

std::string points_of(int64_t score) {
  return fmt::format("{:.2f}", static_cast<double>(score) * 100 / SCORIA_MAX_SCORE);
}

std::string Explanation::text() const {
  std::string out;
  const auto add = [&out](const std::string& section) {
    out += concat(out.empty() || section.empty() ? "" : "\n", section);
  };
  if (groups.empty() && pods.empty())
    add(printable(concat(target.kind->title, " ", full_name(target), " has no pods")) + "\n");
  for (const GroupStory& group : groups) {
    add(group_lines(basis, group) + outlook_lines(group.outlook));
    add(limits_table(group.queues));
  }
  for (const PodStory& pod : pods) {
    add(pod_lines(*this, pod) + outlook_lines(pod.outlook));
    add(limits_table(pod.queues));
    add(choice_lines(pod));
  }
  if (basis.reads_cluster()) add(basis.in_words());
  return out;
}

}  // namespace scoria::host

#include "tools/simulate/explanation.hpp"

#include <fmt/core.h>

#include "base/json/writer.hpp"
#include "base/table.hpp"

namespace scoria::host {
namespace {

std::string detail(std::string_view words) {
  return words.empty() ? "" : concat("  ", printable(words), "\n");
}

/// Out of 100 for each unit of weight.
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

}  // namespace

std::string explain_group(const GroupOutcome& group) {
  return printable(concat("PodGroup ", group.namespace_name, "/", group.name, " is ", name_of(group.phase),
                          ", with ", group.placed, " placed of a minimum of ", group.min_member)) +
         "\n" + detail(group.reason);
}

std::string explain_queues(const Cluster& cluster, const Queue& queue, Amounts request) {
  Table table({"QUEUE", "RESOURCE", "ASKED", "ALLOCATED", "INQUEUE", "GUARANTEE", "DESERVED", "LIMIT"});
  for (const Queue* level = &queue; level != nullptr && level->in_tree; level = level->parent) {
    std::string_view name = level->name;
    // Where slices make cards differ from requests, the cards get a row, and guarantee and share stand there.
    Resources rows = cluster.shown(request);
    Resources guarantee = level->object.guarantee;
    Resources share = cluster.shown_share(level->share);
    for (const auto [count, cards] : cluster.card_resources) {
      const bool whole = request[cards] == request[count] * SCORIA_WHOLE_CARD &&
                         level->allocated[cards] == level->allocated[count] * SCORIA_WHOLE_CARD;
      if (whole || !request.find(cards) || (!guarantee.find(count) && !level->share.find(cards))) continue;
      rows.set(cards, request[cards]);
      if (guarantee.find(count)) guarantee.set(cards, guarantee[count] * SCORIA_WHOLE_CARD);
      if (level->share.find(cards)) share.set(cards, level->share[cards]);
      guarantee.erase(count);
      share.erase(count);
    }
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

}  // namespace scoria::host

#include "tools/inquiry/explanation.hpp"

namespace scoria::host {
namespace {

std::string limit_json(const QueueLimitRow& row) {
  JsonObject json;
  for (const auto& [key, value] : {std::pair{"queue", row.queue},
                                   {"resource", row.resource},
                                   {"asked", row.asked},
                                   {"allocated", row.allocated},
                                   {"inqueue", row.inqueue},
                                   {"guarantee", row.guarantee},
                                   {"deserved", row.deserved},
                                   {"limit", row.limit}}) {
    if (!value.empty()) json.text(key, value);
  }
  if (row.counts_slots) json.flag("slots", true);
  return json.json();
}

std::string device_json(const DeviceOutcome& device) {
  return JsonObject()
      .text("container", device.container)
      .text("backend", device.backend)
      .text("id", device.id)
      .number("memoryMiB", device.memory_mib)
      .number("cores", device.cores)
      .json();
}

JsonObject facts_json(const PodFacts& facts) {
  return JsonObject()
      .text("state", facts.state_name())
      .text("node", facts.node)
      .text("reason", facts.reason)
      .text("movedFor", facts.moved_for)
      .raw("devices", json_array(facts.devices, device_json));
}

JsonObject diagnosis_json(const Diagnosis& diagnosis) {
  const auto refusal_json = [](const auto& refusal) {
    return JsonObject().number("nodes", refusal.first).text("reason", refusal.second).json();
  };
  const auto scores_json = [&](const NodeScores& node) {
    JsonObject by_plugin;
    for (size_t i = 0; i < node.by_plugin.size(); ++i)
      by_plugin.raw(diagnosis.scorers[i], points_of(node.by_plugin[i]));
    return JsonObject()
        .text("node", node.node)
        .raw("total", points_of(node.total))
        .object("scores", by_plugin)
        .json();
  };
  return JsonObject()
      .raw("total", concat(diagnosis.nodes))
      .raw("fitting", concat(diagnosis.fitting))
      .raw("refusals", json_array(diagnosis.refusals, refusal_json))
      .text("nearestMiss", diagnosis.nearest_miss)
      .raw("best", json_array(diagnosis.best, scores_json));
}

std::string pod_json(const PodStory& story) {
  JsonObject json = facts_json(story.facts);
  json.raw("names", json_array(story.names, json_string));
  if (story.prediction) json.object("prediction", facts_json(*story.prediction));
  if (story.outlook) story.outlook->add_to(json);
  if (story.nodes) json.object("nodes", diagnosis_json(*story.nodes));
  return json.raw("queues", json_array(story.queues, limit_json)).json();
}

JsonObject progress_json(const GroupOutcome& group) {
  return JsonObject()
      .text("phase", name_of(group.phase))
      .number("placed", group.placed)
      .text("reason", group.reason);
}

std::string group_json(const GroupStory& story) {
  JsonObject json = progress_json(story.facts);
  json.text("name", story.facts.name)
      .text("queue", story.facts.queue)
      .number("minMember", story.facts.min_member);
  if (story.prediction) json.object("prediction", progress_json(*story.prediction));
  if (story.outlook) story.outlook->add_to(json);
  return json.raw("queues", json_array(story.queues, limit_json)).json();
}

}  // namespace

std::string Explanation::json() const {
  return indented(JsonObject()
                      .text("kind", target.kind->word())
                      .text("namespace", target.namespace_name)
                      .text("name", target.name)
                      .raw("podGroups", json_array(groups, group_json))
                      .raw("pods", json_array(pods, pod_json))
                      .object("basis", basis.json())
                      .json());
}

}  // namespace scoria::host

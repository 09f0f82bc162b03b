#include "tools/scenario/pod_writes.hpp"

#include "k8s/objects/metadata.hpp"

namespace scoria::host {
namespace {

JsonObject with_pairs(Value map, const StringPairs& added) {
  JsonObject object(map);
  for (const auto& [key, value] : added) object.text(key, value);
  return object;
}

JsonObject running_status(Value status, const std::string& since) {
  std::vector<std::string> conditions;
  const auto add = [&](std::string_view type) {
    conditions.push_back(
        JsonObject().text("type", type).text("status", "True").text("lastTransitionTime", since).json());
  };
  add("PodScheduled");
  bool has_readiness = false;
  for (const Value condition : status["conditions"]) {
    has_readiness |= condition["type"].text() == "Ready";
    if (condition["type"].text() != "PodScheduled") conditions.push_back(to_json(condition));
  }
  const std::string_view phase = status["phase"].text();
  if (!has_readiness && phase != "Succeeded" && phase != "Failed") add("Ready");

  JsonObject running(status);
  running.raw("conditions", json_array(conditions));
  if (phase.empty() || phase == "Pending") running.text("phase", "Running");
  if (!status["startTime"]) running.text("startTime", since);
  return running;
}

}  // namespace

JsonObject ungated_pod(Value pod) {
  return JsonObject(pod).object("spec", JsonObject(pod["spec"]).omit("schedulingGates"));
}

JsonObject started_pod(Value pod, const Bind& bind, Millis scheduled) {
  const Value old = pod["metadata"];
  JsonObject annotations = with_pairs(old["annotations"], bind.annotations);
  if (!bind.queue.empty()) annotations.text(keys::charged_queue, bind.queue);
  JsonObject metadata(old);
  metadata.object("annotations", annotations).object("labels", with_pairs(old["labels"], bind.labels));
  return JsonObject(pod)
      .object("metadata", metadata)
      .object("spec", JsonObject(pod["spec"]).omit("schedulingGates").text("nodeName", bind.node))
      .object("status", running_status(pod["status"], format_time(scheduled)));
}

}  // namespace scoria::host

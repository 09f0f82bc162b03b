#include "tools/inquiry/pod_facts.hpp"

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

std::string message_of(Value object, std::string_view type, std::string_view status) {
  const Value condition = api::find_condition(object["status"], type);
  return std::string(condition["status"].text() == status ? condition["message"].text() : "");
}

/// The message of a move is "moved for JOB: ...".
std::string mover_in(std::string_view eviction_message) {
  constexpr std::string_view opening = names_of(EvictionKind::Move).opening;
  if (!eviction_message.starts_with(opening)) return "";
  eviction_message.remove_prefix(opening.size());
  return std::string(eviction_message.substr(0, eviction_message.find(": ")));
}

PodFacts::State state_of(Value pod) {
  const std::string_view phase = pod["status"]["phase"].text();
  if (phase == "Succeeded") return PodFacts::State::Succeeded;
  if (phase == "Failed") return PodFacts::State::Failed;
  if (pod["metadata"]["deletionTimestamp"]) return PodFacts::State::Terminating;
  if (pod["spec"]["nodeName"].text().empty()) return PodFacts::State::Pending;
  return phase == "Pending" ? PodFacts::State::Starting : PodFacts::State::Running;
}

}  // namespace

PodFacts facts_of(Value pod) {
  PodFacts facts{.state = state_of(pod)};
  if (facts.state == PodFacts::State::Pending) {
    facts.node = pod["status"]["nominatedNodeName"].text();
    facts.reason = message_of(pod, "PodScheduled", "False");
    return facts;
  }
  facts.node = pod["spec"]["nodeName"].text();
  facts.reason = message_of(pod, "DisruptionTarget", "True");
  // A replacement may be evicted in its turn, and then that is what matters.
  facts.moved_for = facts.reason.empty() ? std::string(pod["metadata"]["annotations"][moved_for_key].text())
                                         : mover_in(facts.reason);
  if (facts.reason.empty() && facts.state == PodFacts::State::Failed)
    facts.reason = pod["status"]["message"].text();
  return facts;
}

PodFacts facts_of(const PodOutcome& predicted) {
  PodFacts facts{.node = predicted.node, .reason = predicted.reason, .devices = predicted.devices};
  if (predicted.fate == Fate::Bound) {
    facts.state = PodFacts::State::Bound;
    facts.moved_for = predicted.annotations.root()[moved_for_key].text();
  } else if (predicted.fate == Fate::Evicted) {
    facts.state = PodFacts::State::Evicted;
    facts.moved_for = mover_in(predicted.reason);
  }
  return facts;
}

std::string recorded_reason(const Job& job) {
  std::string reason = job.group ? message_of(job.group->meta.document.root(), "Unschedulable", "True") : "";
  for (const Pod* pod : job.pods) {
    if (reason.empty() && pod->object.node_name.empty())
      reason = message_of(pod->object.meta.document.root(), "PodScheduled", "False");
  }
  return reason;
}

}  // namespace scoria::host

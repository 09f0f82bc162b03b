#include "server/webhook/admission.hpp"

#include "server/webhook/pod_draft.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view opt_out_label = "hami.io/webhook";
constexpr int most_rounds = 4;

bool names_default_scheduler(Value pod) {
  const std::string_view name = pod["spec"]["schedulerName"].text();
  return name.empty() || name == "default-scheduler";
}

/// Returns an absent value if no container passes the test.
template <typename Test>
Value find_container(Value pod, const Test& test) {
  for (const std::string_view kind : {"initContainers", "containers"}) {
    for (const Value container : pod["spec"][kind]) {
      if (test(container)) return container;
    }
  }
  return {};
}

/// A pod that names its node or is privileged would get cards that the scheduler has not allocated.
Status check_pod_with_cards(Value pod) {
  if (const std::string_view node = pod["spec"]["nodeName"].text(); !node.empty()) {
    return {Status::No, concat("a pod with cards cannot set nodeName (", node,
                               "), since only the scheduler assigns them; use a nodeSelector")};
  }
  const Value privileged = find_container(
      pod, [](Value container) { return container["securityContext"]["privileged"].boolean() == true; });
  if (!privileged) return {};
  return {Status::No, concat("container ", privileged["name"].text(),
                             ": a pod with cards cannot be privileged, since it would see all of them")};
}

/// Repeats mutate until it changes nothing, which makes admission idempotent.
Status settle(ChipHook& chip, PodDraft& draft) {
  std::vector<PodEdit> edits;
  for (int round = 0; round < most_rounds; ++round) {
    Status status = chip.mutate(draft.root(), edits);
    if (!status.ok()) return status;
    if (!draft.apply(edits)) return {};
  }
  return {Status::Fault,
          concat("plugin ", chip.name(), " failed in device.mutate: its changes do not settle")};
}

}  // namespace

Admission::Admission(const Cluster& cluster, Hooks& hooks, const Settings& settings)
    : hooks_(hooks), settings_(settings) {
  for (Resource resource = 0; resource < cluster.resources.size(); ++resource) {
    if (cluster.resources.chip(resource)) card_resources_.try_emplace(cluster.resources.name(resource));
  }
}

Admitted Admission::admit(const Document& pod) {
  if (!concerns(pod.root())) return {.pod = pod};
  try {
    PodDraft draft(pod);
    for (const auto& chip : hooks_.chips) {
      if (Status status = settle(*chip, draft); !status.ok()) return {std::move(status), pod};
    }
    if (find_container(draft.root(), [this](Value container) { return wants_cards(container); })) {
      if (Status status = check_pod_with_cards(draft.root()); !status.ok()) return {std::move(status), pod};
      if (names_default_scheduler(draft.root())) draft.set_scheduler(settings_.names.front());
    }
    return {.pod = draft.document(), .patch = draft.patch()};
  } catch (const MalformedPod& error) {
    return {{Status::No, error.what()}, pod};
  }
}

bool Admission::concerns(Value pod) const {
  if (pod["metadata"]["labels"][opt_out_label].text() == "ignore") return false;
  return names_default_scheduler(pod) ||
         std::ranges::find(settings_.names, pod["spec"]["schedulerName"].text()) != settings_.names.end();
}

bool Admission::wants_cards(Value container) const {
  for (const std::string_view side : {"limits", "requests"}) {
    for (const Value amount : container["resources"][side]) {
      if (card_resources_.contains(amount.key()) && parse_quantity(Unit::Count, amount.text()) != Quantity())
        return true;
    }
  }
  return false;
}

}  // namespace scoria::host

#include "claimant.hpp"

namespace scoria::dra {
namespace {

constexpr std::string_view extended_reference = "for its extended resources";

bool is_bound(const Pod& pod) {
  return !Value(pod.spec)["nodeName"].text().empty();
}

}  // namespace

bool Claimant::has_claims(World& world, const Pod& pod) {
  return !Value(pod.spec)["resourceClaims"].empty() || Value(pod.object)["status"][extended_status] ||
         (!world.classes.empty() && !is_bound(pod) && world.extended.requests_of(world.host, pod));
}

Claimant::Claimant(World& world, const Pod& pod)
    : uid(text(pod.uid)),
      queue(pod.job != nullptr ? text(pod.job->queue->name) : ""),
      bound(is_bound(pod)),
      extended(bound ? nullptr : world.extended.requests_of(world.host, pod)) {
  const Value statuses = Value(pod.object)["status"]["resourceClaimStatuses"];
  const auto add = [&](std::string_view name, Value claim_name, bool made_for_pod) {
    std::string key = claim_name ? concat(pod.namespace_name, "/", claim_name.text()) : "";
    references.push_back({std::string(name), std::move(key), made_for_pod});
  };
  // A tenant's pod may list very many claims, which these two keep from costing their square.
  std::map<std::string_view, Value> made;
  std::set<std::string_view> seen;
  for (const Value status : statuses) made.emplace(status["name"].text(), status["resourceClaimName"]);
  for (const Value entry : Value(pod.spec)["resourceClaims"]) {
    const std::string_view name = entry["name"].text();
    Value claim_name = entry["resourceClaimName"];
    const bool from_template = !claim_name;
    if (const auto status = made.find(name); from_template && status != made.end()) {
      claim_name = status->second;
      if (!claim_name) continue;  // The controller found that none is needed.
    }
    if (!claim_name || seen.insert(claim_name.text()).second) add(name, claim_name, from_template);
  }
  const Value extended_name = Value(pod.object)["status"][extended_status]["resourceClaimName"];
  if (bound && extended_name && !seen.contains(extended_name.text()))
    add(extended_reference, extended_name, true);
}

Claimant Claimant::on(const Node* node) && {
  const std::shared_ptr<const Draft> draft =
      extended ? std::exchange(extended, nullptr)->draft_for(node) : nullptr;
  if (draft) references.push_back({std::string(extended_reference), draft->key, true, draft});
  return std::move(*this);
}

std::vector<std::string> Claimant::keys() const {
  std::vector<std::string> list;
  for (const Reference& reference : references) {
    if (!reference.key.empty()) list.push_back(reference.key);
  }
  return list;
}

}  // namespace scoria::dra

#include "binds.hpp"

#include "json.hpp"

namespace scoria::dra {
namespace {

/// The writes to one claim on behalf of one pod.
class ClaimWriter {
 public:
  ClaimWriter(BindSteps steps, std::string_view namespace_name, const Claim& claim)
      : steps_(steps), namespace_name_(namespace_name), claim_(claim) {}

  bool is_protected() const { return std::ranges::count(claim_.finalizers, protection) > 0; }

  void protect(bool wanted) const {
    std::vector<std::string> finalizers = claim_.finalizers;
    std::erase(finalizers, protection);
    if (wanted) finalizers.emplace_back(protection);
    steps_.write(ClaimKind, namespace_name_, claim_.name,
                 concat(R"({"metadata":{"finalizers":)", json_strings(finalizers), "}}"));
  }

  void reserve(std::string_view pod_name, std::string_view pod_uid, const Allocation* allocation) const {
    std::vector<std::string> consumers = others_than(pod_uid);
    consumers.push_back(concat(R"({"resource":"pods","name":)", json_string(pod_name), R"(,"uid":)",
                               json_string(pod_uid), "}"));
    write_status(concat(allocation != nullptr ? concat(R"("allocation":)", allocation->json, ",") : "",
                        R"("reservedFor":)", json_array(consumers)));
  }

  void release(std::string_view pod_uid) const {
    write_status(concat(R"("reservedFor":)", json_array(others_than(pod_uid))));
  }

  void deallocate() const { write_status(R"("allocation":null,"reservedFor":null,"devices":null)"); }

 private:
  std::vector<std::string> others_than(std::string_view pod_uid) const {
    std::vector<std::string> consumers;
    for (const Claim::Reservation& reservation : claim_.reservations) {
      if (reservation.uid != pod_uid) consumers.push_back(reservation.json);
    }
    return consumers;
  }

  void write_status(std::string_view members) const {
    steps_.write(ClaimKind, namespace_name_, claim_.name, concat(R"({"status":{)", members, "}}"), "status");
  }

  BindSteps steps_;
  std::string_view namespace_name_;
  const Claim& claim_;
};

}  // namespace

void Binds::begin(const Pod& pod, const Node& node, bool has_fresh_plans) {
  const Claimant claimant = Claimant(world_, pod).on(&node);
  // A plan may be as old as a hold. Making it again gives the same devices, unless they have gone since.
  std::vector<std::string> replanned = has_fresh_plans ? std::vector<std::string>() : claimant.keys();
  std::erase_if(replanned,
                [&](const std::string& key) { return !world_.book[key].plan || world_.book[key].binds > 0; });
  for (const std::string& key : replanned)
    world_.book.edit(key, [](ClaimState& state) { state.plan.reset(); });
  if (const std::optional<Miss> miss = Needs(world_, claimant, replanned).plan_on(node))
    throw Refusal(concat("node ", node.name, " has become one ", miss->words));

  Bind& bind = binds_[claimant.uid] = {claimant.uid, std::string(text(pod.namespace_name)),
                                       std::string(text(pod.name)), node.index, std::string(text(node.name))};
  for (const Claimant::Reference& reference : claimant.references) {
    if (reference.draft) bind.draft = reference.draft;
    bind.claim_uids[reference.key] = reference.claim(world_.book[reference.key])->uid;
    world_.book.edit(reference.key, [](ClaimState& state) { ++state.binds; });
  }
  bind.pod_status = pod_status_of(pod, claimant, node);
}

/// It also clears what an earlier attempt has left.
std::string Binds::pod_status_of(const Pod& pod, const Claimant& claimant, const Node& node) const {
  std::string members;
  const auto add = [&](std::string_view key, std::string_view json) {
    if (!json.empty() || Value(pod.object)["status"][key])
      device::add_item(members, concat(json_string(key), ":", json.empty() ? "null" : json));
  };
  const std::shared_ptr<const Draft>& draft = binds_.at(claimant.uid).draft;
  add(extended_status, draft ? draft->pod_status : "");
  add(node_costs_status, world_.inventory.has_node_costs()
                             ? NodeCosts(world_, pod).record(holdings_on(world_, claimant, node, true))
                             : "");
  return members.empty() ? "" : concat("{", members, "}");
}

void Binds::advance(const std::string& uid, BindSteps steps) {
  Bind& bind = binds_.at(uid);
  const Node* node = world_.host.cluster().nodes[bind.node];
  if (node == nullptr || text(node->name) != bind.node_name)
    throw Refusal(concat("node ", bind.node_name, " has gone"));
  for (auto& [key, claim_uid] : bind.claim_uids) {
    const ClaimState& state = world_.book[key];
    if (bind.draft && bind.draft->key == key && claim_uid.empty()) {
      if (state.claim) {
        claim_uid = state.claim->uid;
      } else if (state.plan) {
        steps.create(ClaimKind, bind.namespace_name, bind.draft->claim->name, bind.draft->json);
        continue;
      }
    }
    if (!state.claim || state.claim->uid != claim_uid || state.claim->terminating)
      throw Refusal(concat("resource claim ", key, " was deleted"));
    advance(bind, *node, state, steps);
  }
  for (const std::string& key : world_.book.extended_claims_of(uid)) {
    if (!bind.claim_uids.contains(key)) discard(bind, key, steps);
  }
  if (!bind.pod_status.empty()) steps.set_pod_status(bind.pod_status);
}

/// Frees and deletes a claim that was made for the pod's extended resources.
void Binds::discard(Bind& bind, const std::string& key, BindSteps steps) const {
  const ClaimState& state = world_.book[key];
  const Claim& claim = *state.claim;
  const ClaimWriter writer(steps, bind.namespace_name, claim);
  // A tenant can name such a claim in another pod, which may be running on its devices.
  if (claim.reserved_for_others_than(bind.uid) || state.users.size() > state.users.count(bind.uid)) {
    if (claim.reserved_for(bind.uid)) writer.release(bind.uid);
  } else if (claim.allocation) {
    writer.deallocate();
  } else if (writer.is_protected()) {
    writer.protect(false);
  } else if (!claim.terminating && bind.deleted.insert(key).second) {
    steps.remove(ClaimKind, bind.namespace_name, claim.name);
  }
}

void Binds::advance(const Bind& bind, const Node& node, const ClaimState& state, BindSteps steps) const {
  const Claim& claim = *state.claim;
  const ClaimWriter writer(steps, bind.namespace_name, claim);
  const auto refusal = [&](std::string_view problem) {
    return Refusal(concat("resource claim ", bind.namespace_name, "/", claim.name, " ", problem));
  };
  if (claim.allocation && claim.allocation->reach.has(node)) {
    if (const std::string failure = claim.conditions.failure(world_.now()); !failure.empty())
      throw refusal(failure);
    if (claim.reserved_for(bind.uid)) {
      if (const std::string& awaited = claim.conditions.awaited(); !awaited.empty())
        steps.wait_for(concat(awaited, " in resource claim ", bind.namespace_name, "/", claim.name));
      return;
    }
    if (claim.reservations.size() >= most_reservations)
      throw refusal("is reserved for as many pods as it can be");
    writer.reserve(bind.name, bind.uid, nullptr);
  } else if (claim.allocation) {
    if (!state.plan || claim.reserved_for_others_than(bind.uid) || !state.plan->reach.has(node))
      throw refusal("is allocated for other nodes");
    writer.deallocate();  // The API server lets an allocation be cleared, but not changed.
  } else if (!state.plan) {
    throw refusal("has lost its allocation");
  } else if (world_.inventory.contested(*state.plan)) {
    throw refusal("has lost a device to another claim");
  } else if (world_.inventory.awaits_release(*state.plan)) {
    steps.wait_for("a device of a pod that has ended");
  } else if (!writer.is_protected()) {
    writer.protect(true);
  } else {
    writer.reserve(bind.name, bind.uid, state.plan.get());
  }
}

void Binds::undo(const std::string& uid, BindSteps steps) {
  Bind& bind = binds_.at(uid);
  bind.undoing = true;
  const std::vector<std::string> made = world_.book.extended_claims_of(uid);
  for (const std::string& key : made) discard(bind, key, steps);
  for (const auto& [key, claim_uid] : bind.claim_uids) {
    const ClaimState& state = world_.book[key];
    if (!state.claim || state.claim->uid != claim_uid || std::ranges::count(made, key) > 0) continue;
    const Claim& claim = *state.claim;
    const ClaimWriter writer(steps, bind.namespace_name, claim);
    // The controller frees no claim for a pod that still waits.
    const bool ours_to_clear = state.plan || !claim.conditions.failure(world_.now()).empty();
    const bool last_user = ours_to_clear && !claim.reserved_for_others_than(uid) && !still_wanted(key);
    if (last_user && claim.allocation) {
      writer.deallocate();
    } else if (last_user && writer.is_protected()) {
      writer.protect(false);
    } else if (claim.reserved_for(uid)) {
      writer.release(uid);
    }
  }
}

bool Binds::still_wanted(const std::string& key) const {
  return world_.book[key].binds > 1 && std::ranges::any_of(binds_, [&](const auto& entry) {
           return !entry.second.undoing && entry.second.claim_uids.contains(key);
         });
}

std::vector<std::string> Binds::end(const std::string& uid) {
  std::vector<std::string> keys;
  for (const auto& entry : binds_.at(uid).claim_uids) {
    keys.push_back(entry.first);
    world_.book.edit(entry.first, [](ClaimState& state) {
      if (--state.binds == 0 && state.claim && state.claim->allocation) state.plan.reset();
    });
  }
  binds_.erase(uid);
  return keys;
}

}  // namespace scoria::dra

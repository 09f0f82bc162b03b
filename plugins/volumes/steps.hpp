// The writes that turn a choice into a bound claim. Kubernetes' controller and the provisioner do the rest.
#pragma once

#include "choices.hpp"
#include "scoria/hooks.hpp"
#include "scoria/kit/device/strings.hpp"

namespace scoria {

/// Nothing is ever taken back: a provisioner may be at work already, and the controller binds at once.
class ClaimSteps {
 public:
  ClaimSteps(const Storage& storage, const Choice& choice, BindSteps steps)
      : storage_(storage), choice_(choice), steps_(steps) {}

  /// Throws Refusal if the claim will not be usable on the node.
  void advance(const Node& node) const {
    const Claim* claim = storage_.claims.find(choice_.claim_key);
    if (claim == nullptr || claim->uid != choice_.claim_uid || claim->terminating) refuse("has been deleted");
    if (claim->lost) refuse("has lost its volume");
    if (claim->volume.empty()) return choice_.volume.empty() ? provision(*claim) : reserve(*claim);

    const Volume* volume = storage_.volumes.find(claim->volume);
    if (volume != nullptr && !volume->reach.covers(node))
      refuse(concat("got volume ", volume->name, ", which the node cannot reach"));
    if (volume == nullptr || !claim->bound) await_binding(claim->volume);
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    throw Refusal(concat("volume claim ", choice_.claim_key, " ", problem));
  }

  void await_binding(std::string_view volume) const {
    steps_.wait_for(concat("volume claim ", choice_.claim_key, " to be bound to volume ", volume));
  }

  std::string_view namespace_name() const { return split(choice_.claim_key, '/').front(); }
  std::string_view name() const {
    return std::string_view(choice_.claim_key).substr(namespace_name().size() + 1);
  }

  void provision(const Claim& claim) const {
    if (claim.selected_node == choice_.node)
      return steps_.wait_for(concat("a volume to be provisioned for claim ", claim.key));
    if (claim.selected_node) refuse(concat("is being provisioned for node ", *claim.selected_node));
    if (choice_.shown) refuse("was handed back by its provisioner, which wants another node");
    steps_.write(static_cast<uint32_t>(Storage::Kind::Claim), namespace_name(), name(),
                 concat(R"({"metadata":{"annotations":{")", selected_node_key, R"(":)",
                        device::json_string(choice_.node), "}}}"));
  }

  void reserve(const Claim& claim) const {
    const Volume* volume = storage_.volumes.find(choice_.volume);
    const bool named = volume != nullptr && volume->names(claim);
    if (named && volume->claim_uid == claim.uid) return await_binding(volume->name);
    if (!named && (volume == nullptr || !volume->suits(claim) || choice_.shown))
      refuse(concat("can no longer have volume ", choice_.volume));

    // The annotation lets the controller free the volume again if the claim ends up with another.
    steps_.write(
        static_cast<uint32_t>(Storage::Kind::Volume), "", volume->name,
        concat("{",
               named ? "" : R"("metadata":{"annotations":{"pv.kubernetes.io/bound-by-controller":"yes"}},)",
               R"("spec":{"claimRef":{"apiVersion":"v1","kind":"PersistentVolumeClaim","namespace":)",
               device::json_string(namespace_name()), R"(,"name":)", device::json_string(name()),
               R"(,"uid":)", device::json_string(claim.uid), "}}}"));
  }

  const Storage& storage_;
  const Choice& choice_;
  BindSteps steps_;
};

}  // namespace scoria

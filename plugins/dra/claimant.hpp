// All that the plugin reads of a pod.
#pragma once

#include <utility>

#include "claim_book.hpp"
#include "extended.hpp"

namespace scoria::dra {

/// All that the plugin knows of the cluster.
struct World {
  int64_t now() const { return host.cluster().now; }

  Host host;
  DeviceClasses classes;
  ExtendedResources extended;
  Inventory inventory;
  ClaimBook book{inventory};
};

/// The host's record of a pod lasts only for a call, but it knows a pod by the UID alone.
inline void sign_again(Host host, const std::string& uid) {
  host.sign_again({.struct_size = SCORIA_SIZE_THROUGH(scoria_pod, uid), .uid = to_abi(uid)});
}

/// The two fields of a pod's status that the scheduler writes.
inline constexpr std::string_view extended_status = "extendedResourceClaimStatus";
inline constexpr std::string_view node_costs_status = "nodeAllocatableResourceClaimStatuses";

struct Claimant {
  struct Reference {
    /// Returns the claim as it was observed, or else as it is to be created. There may be neither.
    const std::shared_ptr<const Claim>& claim(const ClaimState& state) const {
      return state.claim || !draft ? state.claim : draft->claim;
    }

    std::string
        name;         ///< In spec.resourceClaims. A template's claims have random names, so reasons use this.
    std::string key;  ///< Empty until the controller has made the claim.
    bool made_for_pod;
    std::shared_ptr<const Draft> draft;
  };

  static bool has_claims(World& world, const Pod& pod);
  Claimant() = default;
  Claimant(World& world, const Pod& pod);

  /// Adds the claim for its extended resources that it needs on the node. See ExtendedRequests::draft_for().
  Claimant on(const Node* node) &&;
  Claimant on(const Node* node) const& { return Claimant(*this).on(node); }

  /// Of the claims that have names, each once.
  std::vector<std::string> keys() const;

  std::string uid;
  std::string queue;
  bool bound = false;
  std::vector<Reference> references;
  std::shared_ptr<const ExtendedRequests> extended;  ///< It is null once the pod has a node.
};

}  // namespace scoria::dra

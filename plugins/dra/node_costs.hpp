// What a pod's devices take of its node's cpu, memory and other resources.
#pragma once

#include "claimant.hpp"

namespace scoria::dra {

/// Each of a pod's claims with the allocation that it has, or would get. That is null if there is none.
using Holdings = std::vector<std::pair<const Claimant::Reference*, std::shared_ptr<const Allocation>>>;

/// It keeps what it needs of the pod.
class NodeCosts {
 public:
  NodeCosts(World& world, const Pod& pod);

  /// Returns the JSON of the pod's nodeAllocatableResourceClaimStatuses, or nothing if its devices cost
  /// nothing.
  std::string record(const Holdings& holdings) const;

  /// Returns what the record adds to the pod's request. Requests at the pod's level include their devices.
  Resources added_by(Value record) const;

  /// Says why a pod with this request cannot have these devices on the node. It is 0 if it can.
  Reason refusal(const Claimant& pod, Amounts request, const Holdings& holdings, const Node& node) const;

 private:
  Resources sum_of(Value record) const;
  bool shares_a_mapped_device(const Claimant& pod, const Holdings& holdings) const;

  World& world_;
  std::map<std::string, std::vector<std::string>> containers_;  ///< These name each of the pod's claims.
  Resources spare_;  ///< This is what each request at the pod's level leaves beside its containers.
};

}  // namespace scoria::dra

// Which pods have a plain demand: one for which a node's answer depends only on what the claims ask and on
// that node's free devices. Such pods share a shape, and the host caches its answers.
#pragma once

#include "needs.hpp"

namespace scoria::dra {

/// Claims as they were when a pod asked for them. Any that are spelt alike get the same answers.
struct PlainDemand {
  std::string spelling;
  std::vector<std::shared_ptr<const Claim>> claims;
  std::string extended_resource;  ///< If it is set, the last claim is only for the nodes that do not list it.
};

/// It has a pod signed again whenever the answer for it changes. No answer depends on a trial, so it does not
/// matter when the host signs a pod.
class PlainDemands {
 public:
  explicit PlainDemands(World& world) : world_(world) {}

  /// Follows the pod from now on. Null unless its demand is plain, and valid until the next call.
  const PlainDemand* enter(const Pod& pod);
  /// Follows the pod likewise, and returns the devices that it would take on any node.
  ClassCounts least_of(const Pod& pod);
  void depart(const std::string& uid);

  /// Call when the claim has changed, or a bind of it has ended.
  void review_claim(const std::string& key);
  /// Call for a slice of a pool that is local to one node.
  void review_slice(const Inventory::SliceChange& change);
  /// Call when the host is to sign every pod again.
  void forget_demands();

 private:
  /// The pods whose claims would make one plain demand, if the slices allowed it.
  struct Group {
    PlainDemand demand;
    int obstacles = 0;  ///< The demand is plain while no slice stands in the way.
    int failures = 0;   ///< A selector fails on so many of those slices.
    std::set<std::string> uids;
  };

  struct Entry {
    Claimant pod;
    std::shared_ptr<const ExtendedRequests> extended;
    Group* group = nullptr;
    ClassCounts least;
  };

  Entry& follow(const Pod& pod);
  std::optional<PlainDemand> demand_of(const Entry& entry) const;
  ClassCounts count_least(const Claimant& pod) const;
  /// `change` is 1 or -1.
  void post_slice(Group& group, const Inventory::Listing& listing, int change) const;
  Group& group_of(PlainDemand demand);
  /// Returns whether the pod has changed its group, or the least that it takes.
  bool regroup(Entry& entry);

  World& world_;
  std::unordered_map<std::string, Entry> pods_;                    ///< The key is the UID.
  std::unordered_map<std::string, std::set<std::string>> naming_;  ///< Each claim has the pods that name it.
  std::unordered_map<std::string, Group> groups_;                  ///< The key is the spelling.
  size_t sweep_at_ = 0;
  /// The host asks for a pod's least before it signs it, so the pod need not be read again for that.
  Entry* last_counted_ = nullptr;
};

}  // namespace scoria::dra

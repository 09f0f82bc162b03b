// Extended resources that a device class stands for, and the claims that the scheduler makes for them.
#pragma once

#include "objects.hpp"

namespace scoria::dra {

inline constexpr std::string_view class_prefix = "deviceclass/";

/// Whether the node's own allocatable amount is above 0, which makes the resource an ordinary one there.
bool lists_itself(Host host, const Node& node, std::string_view resource);

/// A claim that does not exist until its pod is being bound.
struct Draft {
  std::string key;
  std::shared_ptr<const Claim> claim;
  std::string json;
  std::string pod_status;  ///< This is the JSON of the pod's extendedResourceClaimStatus.
};

/// What one pod's containers ask of the resources that classes stand for.
class ExtendedRequests {
 public:
  struct Wanted {
    std::string resource;
    std::vector<std::string> requests;  ///< These two are lists of JSON objects.
    std::vector<std::string> mappings;
  };

  ExtendedRequests(Host host, const Pod& pod, std::vector<Wanted> wanted);

  std::span<const Wanted> wanted() const { return wanted_; }

  /// Returns null if the node lists all these resources itself. No node stands for one that lists none.
  std::shared_ptr<const Draft> draft_for(const Node* node) const;

 private:
  std::shared_ptr<const Draft> make_draft(const std::vector<bool>& chosen) const;

  Host host_;
  std::string namespace_name_;
  std::string name_;
  std::string uid_;
  std::vector<Wanted> wanted_;
  mutable std::map<std::vector<bool>, std::shared_ptr<const Draft>> drafts_;
};

class ExtendedResources {
 public:
  /// Call it when a class has changed.
  void review(Host host, const DeviceClasses& classes);

  /// Returns the class's extendedResourceName, unless it has none or another class has the better right to
  /// it.
  std::string_view name_of(std::string_view class_name) const;

  /// Returns null for a pod that asks for none.
  std::shared_ptr<const ExtendedRequests> requests_of(Host host, const Pod& pod);
  void forget(const std::string& uid) { by_pod_.erase(uid); }

 private:
  std::map<std::string, std::string, std::less<>> classes_;  ///< The key is a name of the resource.
  std::map<std::string, std::string, std::less<>> names_;    ///< The key is the class.
  std::vector<Resource> resources_;
  std::unordered_map<std::string, std::shared_ptr<const ExtendedRequests>> by_pod_;
};

}  // namespace scoria::dra

// What the plugin keeps of ResourceSlices, DeviceClasses, ResourceClaims and DeviceTaintRules.
#pragma once

#include <array>

#include "scoria/kit/selector.hpp"
#include "selectors.hpp"

namespace scoria::dra {

enum Kind : uint32_t { ClaimKind, SliceKind, ClassKind, TaintRuleKind };

inline constexpr auto api_kinds = std::to_array<scoria_api_kind>({
    {to_abi("resource.k8s.io/v1"), to_abi("ResourceClaim"), to_abi("resourceclaims")},
    {to_abi("resource.k8s.io/v1"), to_abi("ResourceSlice"), to_abi("resourceslices")},
    {to_abi("resource.k8s.io/v1"), to_abi("DeviceClass"), to_abi("deviceclasses")},
    {to_abi("resource.k8s.io/v1alpha3"), to_abi("DeviceTaintRule"), to_abi("devicetaintrules")},
});

/// The API server's limits for one claim.
inline constexpr int64_t most_devices = 32;
inline constexpr size_t most_reservations = 256;

/// The limit on the sum of Claim::cost over a pod's unallocated claims.
inline constexpr int64_t most_cost = 2048;

using ClassCounts = std::map<std::string, int64_t, std::less<>>;

/// The nodes from which devices can be used.
class Reach {
 public:
  /// Takes a NodeSelector, without which it is every node. One that cannot be read selects none.
  explicit Reach(Value selector = {});
  bool has(const Node& node) const;

 private:
  bool everywhere_;
  std::vector<NodeSelectorTerm> terms_;
};

struct Device {
  std::string name;
  cel::Subject subject;
  std::string_view unsupported;  ///< The feature that keeps it from being allocated.
};

class Slice {
 public:
  enum class Match : uint8_t { Unknown, Yes, No, Error };

  static constexpr size_t most_remembered = 64;

  explicit Slice(Value object);

  /// Remembered for the selectors that were last asked about.
  Match match(const Selector& selector, size_t device) const;

  std::string name;
  std::string driver;
  std::string pool;
  int64_t generation;
  int64_t slice_count;
  std::string node_name;  ///< Empty unless the devices are local.
  Reach reach;
  std::map<std::string, std::vector<std::string>> requirements;  ///< Those of its node selector, as JSON.
  std::vector<Device> devices;
  /// Why it could not be read. It then has no devices, but still outdates its pool's earlier generations.
  std::string problem;

 private:
  void read_devices(Value spec);

  mutable std::vector<std::pair<uint64_t, std::vector<Match>>> matches_;
};

/// It covers at least the devices that Kubernetes would taint: its class and selectors are not looked at.
struct TaintRule {
  explicit TaintRule(Value object);
  bool covers(const Slice& slice, const Device& candidate) const;

  bool in_force;
  std::string driver;
  std::string pool;
  std::string device;
};

struct DeviceClass {
  DeviceClass(Value object, SelectorTable& table);

  Selectors selectors;
  std::vector<std::string> configs;  ///< Each `opaque`, as JSON.
};

/// An `exactly`, or one of `firstAvailable`.
struct Option {
  std::string name;  ///< "request" or "request/subrequest"
  std::string class_name;
  Selectors selectors;
  int64_t count = 1;
  bool all = false;
  bool admin = false;
  std::vector<size_t> constraints;  ///< In Claim::matched_attributes.

  /// An empty list names every request.
  bool named_in(std::span<const std::string> requests) const;
};

struct DeviceName {
  std::string driver;
  std::string pool;
  std::string device;
};

struct Claim;

struct Allocation {
  Allocation(Value allocation, const Claim& claim);

  std::vector<DeviceName> taken;  ///< Admin access takes nothing.
  ClassCounts by_class;
  Reach reach;
  std::string json;
  std::optional<uint32_t> only_node;  ///< A plan with local devices is for the node at this index.
};

struct Claim {
  struct Config {
    std::vector<std::string> requests;
    std::string opaque;  ///< JSON
  };
  struct Reservation {
    std::string uid;
    std::string json;
  };

  /// It never throws, since the devices of any claim must count as taken.
  Claim(Value object, SelectorTable& table);

  bool reserved_for(std::string_view pod_uid) const;
  bool reserved_for_others_than(std::string_view pod_uid) const;

  std::string name;
  std::string uid;
  std::string owner_uid;
  bool terminating;
  std::vector<std::string> finalizers;

  std::string spelling;  ///< Claims that are spelt alike get the same devices.
  int64_t cost =
      0;  ///< The steps for judging one device. Once it is past the limit, no more selectors are read.
  std::vector<std::vector<Option>> requests;
  std::vector<std::string> matched_attributes;
  std::vector<Config> configs;
  std::string problem;  ///< Why it cannot be allocated. It reads well after "which".

  std::shared_ptr<const Allocation> allocation;
  std::vector<Reservation> reservations;
};

}  // namespace scoria::dra

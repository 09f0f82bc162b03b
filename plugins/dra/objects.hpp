// What the plugin keeps of DeviceClasses and ResourceClaims.
#pragma once

#include <array>

#include "binding_conditions.hpp"
#include "pool.hpp"

namespace scoria::dra {

enum Kind : uint32_t { ClaimKind, SliceKind, ClassKind, TaintRuleKind };

inline constexpr auto api_kinds = std::to_array<scoria_api_kind>({
    {to_abi("resource.k8s.io/v1"), to_abi("ResourceClaim"), to_abi("resourceclaims")},
    {to_abi("resource.k8s.io/v1"), to_abi("ResourceSlice"), to_abi("resourceslices")},
    {to_abi("resource.k8s.io/v1"), to_abi("DeviceClass"), to_abi("deviceclasses")},
    {to_abi("resource.k8s.io/v1alpha3"), to_abi("DeviceTaintRule"), to_abi("devicetaintrules")},
});

inline constexpr std::string_view protection = "resource.kubernetes.io/delete-protection";
inline constexpr std::string_view extended_claim_annotation =
    "resource.kubernetes.io/extended-resource-claim";

/// The API server's limits for one claim.
inline constexpr int64_t most_devices = 32;
inline constexpr size_t most_reservations = 256;

/// The limit on the sum of Claim::cost over a pod's unallocated claims.
inline constexpr int64_t most_cost = 2048;

using ClassCounts = std::map<std::string, int64_t, std::less<>>;

struct DeviceClass {
  DeviceClass(Value object, SelectorTable& table);

  Selectors selectors;
  std::vector<std::string> configs;  ///< Each `opaque`, as JSON.
  std::string extended_name;
  std::string created;  ///< The server writes timestamps in one form, so they compare as text.
};

using DeviceClasses = std::map<std::string, DeviceClass, std::less<>>;

/// An `exactly`, or one of `firstAvailable`.
struct Option {
  std::string name;  ///< "request" or "request/subrequest"
  std::string class_name;
  Selectors selectors;
  int64_t count = 1;
  bool all = false;
  bool admin = false;
  std::vector<DeviceToleration> tolerations;
  std::string tolerations_json;  ///< Each result gets a copy.
  NamedAmounts capacity;
  std::vector<size_t> constraints;  ///< In Claim::constraints.

  /// An empty list names every request.
  bool named_in(std::span<const std::string> requests) const;
};

struct Constraint {
  std::string attribute;
  bool distinct;  ///< Otherwise the values must match.
};

struct Claim;

struct Allocation {
  Allocation(Value allocation, const Claim& claim);

  std::vector<Holding> taken;  ///< Admin access takes nothing.
  ClassCounts by_class;
  Reach reach;
  std::string unsupported;  ///< This is the first unknown field of its results.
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
    std::string pod_name;  ///< It is empty for a consumer that is no pod.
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
  bool for_extended_resources;
  std::vector<std::string> finalizers;

  std::string spelling;  ///< Claims that are spelt alike get the same devices.
  int64_t cost =
      0;  ///< The steps for judging one device. Once it is past the limit, no more selectors are read.
  std::vector<std::vector<Option>> requests;
  std::vector<Constraint> constraints;
  std::vector<Config> configs;
  std::string problem;  ///< Why it cannot be allocated. It reads well after "which".

  std::shared_ptr<const Allocation> allocation;
  BindingConditions conditions;
  std::vector<Reservation> reservations;
};

/// Whether it takes the same number of devices of the same classes on every node.
bool has_fixed_counts(const Claim& claim);

/// Adds the devices that the claim takes whichever options are chosen.
void add_fewest(const Claim& claim, ClassCounts& counts);

}  // namespace scoria::dra

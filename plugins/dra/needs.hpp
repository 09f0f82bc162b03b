// What one pod's claims need at this moment.
#pragma once

#include "allocator.hpp"
#include "class_quota.hpp"
#include "node_costs.hpp"

namespace scoria::dra {

/// These two are empty if there is no problem. Otherwise they read well after "which".
std::string_view problem_of_use(const Claimant::Reference& reference, const ClaimState& state,
                                const std::string& pod_uid);
std::string problem_of_allocating(const Claim& claim, const DeviceClasses& classes);

/// It points into the world, so it lasts only until that changes.
class Needs {
 public:
  struct Need {
    const Claimant::Reference* reference;
    const ClaimState* state;
    const Claim* claim;
    bool movable;  ///< It is allocated and nobody else uses it, as after a bind that was cut short.
  };

  /// The claims that are `replanned` count as movable.
  Needs(World& world, const Claimant& pod, std::span<const std::string> replanned = {});

  /// What rules out every node.
  const std::optional<Miss>& problem() const { return problem_; }
  bool any_movable() const { return std::ranges::any_of(needs_, &Need::movable); }

  /// Whether the node reaches the allocated claims, or, with `moving`, those of them that are not movable.
  bool reached_by(const Node& node, bool moving) const;

  /// For the claims with no allocation, and those that the node, if one is given, does not reach.
  std::variant<Demand, Miss> demand(const Node* node = nullptr) const;

  /// The first limit that the pod would exceed on any node.
  std::optional<Shortfall> shortfall() const;

  /// Returns the allocations that the claims which lack one on the node would get there.
  std::variant<Holdings, Miss> choose_on(const Node& node) const;
  /// Gives the claims what they lack on the node, as plans in the book.
  std::optional<Miss> plan_on(const Node& node);

 private:
  World& world_;
  std::vector<Need> needs_;
  std::vector<ClassLimit> limits_;
  std::optional<Miss> problem_;
};

/// Returns what each claim has, or would get on the node. Unless `exact`, it makes no search for claims with
/// fixed counts, which are then left without.
Holdings holdings_on(World& world, const Claimant& pod, const Node& node, bool exact);

/// Adds the devices of the allocation that their slice, or their class, no longer has.
void add_unlisted(const World& world, const Allocation& allocation, ClassCounts& counts);

inline constexpr std::string_view out_of_reach = "out of reach of a claim's allocated devices";

}  // namespace scoria::dra

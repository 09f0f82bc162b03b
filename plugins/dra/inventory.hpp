// The devices that each node can use, and which of them are taken.
#pragma once

#include <set>

#include "objects.hpp"
#include "stock.hpp"

namespace scoria::dra {

class Inventory {
 public:
  struct Listing {
    Slice slice;
    std::shared_ptr<Pool> pool;
  };
  using Listings = std::vector<std::shared_ptr<const Listing>>;
  using ListingsByName = std::unordered_map<std::string, std::shared_ptr<const Listing>>;

  struct SliceChange {
    std::shared_ptr<const Listing> before;  ///< Either is null if the slice did not exist then.
    std::shared_ptr<const Listing> after;
    bool spans_nodes = false;  ///< Its pool did so before, or does now.
  };

  /// A null object is one that has gone.
  SliceChange observe_slice(const std::string& name, Value object);
  void observe_taint_rule(const std::string& name, Value object);

  /// `change` is 1 or -1.
  void post(const Allocation& allocation, int change);
  /// The same for an allocation that is about to be cleared, whose devices others may plan on meanwhile.
  void post_release(const Allocation& allocation, int change);
  /// Whether such an allocation still has one of these devices, or may have their counters.
  bool awaits_release(const Allocation& allocation) const;
  /// Whether more of its devices, capacities or counters is posted than there is.
  bool contested(const Allocation& allocation) const;
  /// Returns the first unknown field of its results or their devices, if there is one.
  std::string_view unsupported_field(const Allocation& allocation) const;

  /// Valid until the next call.
  Stock& stock_of(const Node& node);

  const ListingsByName& listings() const { return by_name_; }
  /// These two leave out outdated slices. Those of a node come in the order in which their devices are tried.
  Listings listings_of(const Node& node) const;
  Listings shared_listings() const;

  /// Returns null for a device that no slice lists.
  const PoolLayout::Member* member_of(const Holding& holding) const;
  bool is_tainted(const Slice& slice, const Device& device) const;
  bool has_node_costs() const { return slices_with_node_costs_ > 0; }

  /// Whether some slice is local to the node. The node is then among those whose changes are reported.
  bool has_local_slices(const Node& node);

  /// Returns the indexes of the nodes whose local slices or free devices differ from what they were at the
  /// last call of either function. A node whose stock was never asked for has no answer to forget.
  std::set<uint32_t> take_changed_nodes();
  void forget_changed_nodes();

 private:
  using PoolName = std::pair<std::string, std::string>;

  struct NodeState {
    uint64_t node_revision = 0;
    uint64_t slice_revision = 0;
    uint64_t pool_editions = 0;  ///< These two are sums over the listings.
    std::optional<uint64_t> pool_revisions;
    Listings listings;
    Stock stock;
  };

  /// A device or a share of it has been taken or freed.
  struct Move {
    std::shared_ptr<Pool> pool;
    std::string device;
    std::optional<NamedAmounts> share;
    int change;
  };

  std::shared_ptr<Pool> pool_named(const PoolName& name);
  void note_name(const Node& node);
  void review_listings(const Node& node, NodeState& state) const;

  ListingsByName by_name_;
  std::unordered_map<std::string, Listings> by_node_;  ///< Under "" are those that are not local.
  std::map<PoolName, std::shared_ptr<Pool>> pools_;
  std::map<PoolName, std::multiset<std::string>> releases_;
  size_t sweep_at_ = 0;
  TaintRules taint_rules_;
  std::vector<NodeState> nodes_;
  uint64_t slice_revision_ = 1;
  int slices_with_node_costs_ = 0;

  std::vector<std::string> node_names_;  ///< Each is at the index that its node last had.
  std::unordered_map<std::string, uint32_t> node_indexes_;
  std::vector<std::string> relisted_nodes_;
  std::vector<Move> moves_;
};

}  // namespace scoria::dra

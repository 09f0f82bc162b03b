// The devices that each node can use, and which of them are taken.
#pragma once

#include <set>

#include "objects.hpp"

namespace scoria::dra {

struct PoolUse {
  /// Whether taking one of its devices could matter to more than one node.
  bool spans_nodes() const { return places.size() > 1 || places.contains(""); }

  std::map<std::string, int> places;  ///< Its slices are counted by node, and under "" if they are not local.
  std::map<std::string, int, std::less<>> holders;  ///< By device.
  uint64_t revision = 0;
};

/// What one node can use.
struct Stock {
  struct Item {
    const Device& device() const { return slice->devices[position]; }

    const Slice* slice;
    size_t position;
    const PoolUse* use;
    std::string_view unsupported;
    bool taken = false;
  };

  std::vector<Item> items;
  bool incomplete = false;  ///< A pool lacks some of its slices.
  bool invalid = false;     ///< A pool lists a device twice.

  /// The last demand that was judged, and the verdict. Any change to the stock forgets them.
  uint64_t judged_demand = 0;
  Reason verdict = 0;
  int steps = 0;  ///< What that search took, and what it was allowed.
  int allowed_steps = 0;
};

class Inventory {
 public:
  struct Listing {
    Slice slice;
    std::shared_ptr<PoolUse> use;
  };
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
  /// Whether any of its devices was posted more than once.
  bool contested(const Allocation& allocation) const;

  /// Valid until the next call.
  Stock& stock_of(const Node& node);

  const ListingsByName& listings() const { return by_name_; }

  /// Whether some slice is local to the node. The node is then among those whose changes are reported.
  bool has_local_slices(const Node& node);

  /// Returns the indexes of the nodes whose local slices or free devices differ from what they were at the
  /// last call of either function. A node whose stock was never asked for has no answer to forget.
  std::set<uint32_t> take_changed_nodes();
  void forget_changed_nodes();

 private:
  using PoolName = std::pair<std::string, std::string>;

  using Listings = std::vector<std::shared_ptr<const Listing>>;

  struct NodeState {
    uint64_t node_revision = 0;
    uint64_t slice_revision = 0;
    uint64_t use_revisions = 0;  ///< Their sum.
    Listings listings;
    Stock stock;
  };

  std::shared_ptr<PoolUse> use_of(const PoolName& pool);
  void note_name(const Node& node);
  Listings listings_of(const Node& node) const;
  Stock gather(const Listings& listings) const;
  void add_pool(std::span<const std::shared_ptr<const Listing>> pool, Stock& stock) const;

  ListingsByName by_name_;
  std::unordered_map<std::string, Listings> by_node_;  ///< Under "" are those that are not local.
  std::map<PoolName, std::shared_ptr<PoolUse>> uses_;
  size_t sweep_at_ = 0;
  std::map<std::string, TaintRule> taint_rules_;
  std::vector<NodeState> nodes_;
  uint64_t slice_revision_ = 1;

  std::vector<std::string> node_names_;  ///< Each is at the index that its node last had.
  std::unordered_map<std::string, uint32_t> node_indexes_;
  std::vector<std::string> relisted_nodes_;
  /// A device is entered each time that it is taken or freed.
  std::vector<std::pair<std::shared_ptr<PoolUse>, std::string>> flips_;
};

}  // namespace scoria::dra

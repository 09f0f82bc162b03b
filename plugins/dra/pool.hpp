// One driver's pool: its slices on whichever nodes, and what claims hold of its devices.
#pragma once

#include "slices.hpp"

namespace scoria::dra {

/// What one result of an allocation takes.
struct Holding {
  bool operator==(const Holding&) const = default;

  std::string driver;
  std::string pool;
  std::string device;
  std::optional<NamedAmounts> share;  ///< Without one, it takes the whole device.
  std::string class_name;
};

struct Draw {
  bool operator==(const Draw&) const = default;

  size_t counter;
  Nanos amount;
};

/// What the slices of a pool's highest generation add up to. It points into them.
struct PoolLayout {
  struct Member {
    const Slice* slice;
    const Device* device;
    std::vector<Draw> draws;       ///< These refer to `counters`.
    std::string_view unsupported;  ///< It is an unknown field of the device, or of a set that it draws on.
  };

  explicit PoolLayout(std::vector<const Slice*> slices);
  const Member& member(const Device& device) const;

  int64_t generation = 0;
  std::string_view flaw;  ///< It says why nothing may be allocated, and reads well after a count of nodes.
  std::vector<Nanos> counters;
  std::multimap<std::string_view, Member> members;  ///< Two nodes may each list a device of one name.
};

class Pool {
 public:
  struct Use {
    int whole = 0;
    int shares = 0;
    NamedAmounts consumed;
  };

  /// A slice must be removed before it is destroyed.
  void add(const Slice& slice);
  void remove(const Slice& slice);
  const PoolLayout& layout() const;

  /// Its slices are counted by node, and under "" if they are not local.
  const std::map<std::string, int>& places() const { return places_; }
  /// Whether taking one of its devices could matter to more than one node.
  bool spans_nodes() const { return places_.size() > 1 || places_.contains(""); }

  /// `change` is 1 or -1. Returns whether that changes what others can have.
  bool post(const Holding& holding, int change);
  bool is_idle() const { return uses_.empty(); }
  const Use& use_of(std::string_view device) const;
  Share capacity_left(const Device& device) const;
  const std::vector<Nanos>& counters_left() const;
  /// Whether more of this posted holding's device or counters is held than there is.
  bool overdrawn(const Holding& holding) const;

  /// The first rises with each change to its slices, and the second with each post.
  uint64_t edition() const { return edition_; }
  uint64_t revision() const { return revision_; }

 private:
  void forget_layout();

  std::vector<const Slice*> slices_;
  std::map<std::string, int> places_;
  std::map<std::string, Use, std::less<>> uses_;
  uint64_t edition_ = 0;
  uint64_t revision_ = 0;
  mutable std::optional<PoolLayout> layout_;
  mutable std::optional<std::vector<Nanos>> counters_left_;
};

}  // namespace scoria::dra

// The least room that some pods of a set each take. Where sums of it fall short, no search can succeed.
#pragma once

#include <array>

#include "core/engine/gang/pod_set.hpp"
#include "core/engine/placement/shapes.hpp"

namespace scoria::host {

/// One amount for each dimension of a footprint. Further resources are left out, which only loosens a test.
using Sums = std::array<int64_t, 8>;

/// What a node or a card has free, and what one pod would take there.
struct Room {
  static constexpr int32_t most_copies = 1 << 16;

  int32_t copies() const {
    int64_t fewest = most_copies;
    for (size_t i = 0; i < need.size(); ++i) {
      if (need[i] > 0 && free[i] < need[i]) return 0;
    }
    for (size_t i = 0; i < need.size(); ++i) {
      if (need[i] > 0) fewest = std::min(fewest, free[i] / need[i]);
    }
    return static_cast<int32_t>(fewest);
  }
  void add(const Sums& freed, int64_t times = 1) {
    for (size_t i = 0; i < free.size(); ++i) free[i] += times * freed[i];
  }

  Sums free{};
  Sums need{};
};

class Footprint {
 public:
  /// Picks the pods whose accelerators say most about the set's need.
  Footprint(const Cluster& cluster, Shapes& shapes, const PodSet& pod_set);
  Footprint(const Cluster& cluster, const std::shared_ptr<Shape>& shape);

  /// How many pods of at least this size must be placed.
  int32_t count() const { return count_; }
  /// Lists the shapes of those pods, or nothing if they have many.
  const std::vector<std::shared_ptr<Shape>>& shapes() const { return shapes_; }
  /// Appends bytes that are equal for footprints that differ in their count at most.
  void sign(std::string& key) const;

  /// Keeps only the accelerators, in which many footprints agree. It gives nothing if that is all there is.
  std::optional<Footprint> accelerators_alone() const;

  Room room_on(const Node& node) const;
  /// Adds what the pod's departure would free.
  void add_freed(const Pod& pod, Sums& sums) const;
  /// The resources in which the room is too small for one more pod.
  ResourceMask lacking(const Room& room) const;
  ResourceMask resources() const { return resources_; }

 private:
  struct Dimension {
    Resource resource;
    Quantity need;
    int64_t percent = 0;  ///< It takes this much of a card's memory too.
    int64_t cards = 0;    ///< It is set for what lies on cards, and says over how many.
  };

  static std::vector<Dimension> dimensions_of(const Cluster& cluster, const Shape& shape);
  void include(const std::shared_ptr<Shape>& shape);
  void measure_cards(const Node& node, const Dimension& dimension, int64_t& free, int64_t& need) const;

  const Cluster* cluster_;
  std::vector<Dimension> dimensions_;
  std::vector<std::shared_ptr<Shape>> shapes_;
  ResourceMask resources_ = 0;
  int32_t count_ = 1;
  bool many_shapes_ = false;
};

}  // namespace scoria::host

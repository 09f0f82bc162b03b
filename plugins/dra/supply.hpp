// Counts devices as resources, so that the host's sums, quotas and evictions go by them. A device counts
// under its class, and under the class's extended resource on a node that does not list that itself.
#pragma once

#include "plain_demands.hpp"

namespace scoria::dra {

/// Its functions are those of Supplier.
class Supply {
 public:
  Supply(World& world, PlainDemands& plain) : world_(world), plain_(plain) {}

  void provide(const scoria_provide_args& question) const;
  void consume(const scoria_consume_args& question) const;

 private:
  /// Returns the resources that count a class's devices on the node. No node stands for one that lists none.
  std::vector<Resource> resources_of(const std::string& class_name, const Node* node) const;
  ClassCounts held_but_unlisted(const Node& node) const;
  Resources taken_on(const Pod& pod, const Node& node) const;

  World& world_;
  PlainDemands& plain_;
};

}  // namespace scoria::dra

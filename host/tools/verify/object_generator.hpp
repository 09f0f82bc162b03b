// Generates nodes, pods, groups and queues from a seed, for plugins that come without samples.
#pragma once

#include <functional>

#include "base/rng.hpp"
#include "core/model/cluster.hpp"

namespace scoria::host::verify {

/// A container's limits, as the members of a JSON object.
using Limits = std::string;

/// One thing that a pod may have, and a plugin may read.
struct Trait {
  std::string name;  ///< It reads well after "a pod with".
  std::function<Document(Value pod)> add_to;
};

class ObjectGenerator {
 public:
  /// `keys` become labels and annotations.
  ObjectGenerator(const Cluster& cluster, std::span<const std::string> keys, uint64_t seed)
      : cluster_(cluster), keys_(keys), rng_(seed) {}

  Rng& rng() { return rng_; }

  template <typename Items>
  auto one_of(const Items& items) {
    return items[rng_.below(std::size(items))];
  }
  template <typename Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[rng_.below(items.size())];
  }

  /// Makes the queues, the priority class and the groups that generated pods name.
  std::vector<Document> cluster_objects();

  /// Makes a node with cards of every chip. The first few numbers give plain nodes whose cards are all alike.
  Document node(std::string_view name, size_t number);

  /// Ways to ask for a chip, sized by the cards that the cluster has. A backend may refuse many of them.
  std::vector<Limits> requests(ChipIndex index) const;

  /// Makes a pod without traits, and with one container.
  static Document plain_pod(std::string_view name, const Limits& limits);
  /// Makes a pod whose containers, init containers and sidecars ask for some of the requests.
  Document pod_asking(std::string_view name, std::span<const Limits> requests);
  Limits cpu_and_memory();

  /// The usual fields of a pod, and each key as a label and as an annotation.
  std::vector<Trait> traits() const;
  /// May give the pod a group, a queue and some traits.
  Document with_random_traits(Document pod);

 private:
  std::string register_text(std::string_view node, size_t number, size_t cards, size_t slots);
  Document with_cards(Document node, const Chip& chip, size_t number);

  const Cluster& cluster_;
  std::span<const std::string> keys_;
  Rng rng_;
  std::vector<Trait> traits_ = traits();
};

}  // namespace scoria::host::verify

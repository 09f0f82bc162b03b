// Works out the physical cards behind the counts that a node lists, where no backend lists the cards. Such a
// count may be one of cards, of time slices, of a sharing plugin's slots or of MIG instances.
#pragma once

#include <span>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// Returns the resource's name if no label names the model.
std::string_view model_by_labels(const Node& node, std::string_view resource);

/// Whether a label says how many cards are behind the resource.
bool has_count_label(const Node& node, std::string_view resource);

/// Returns one entry for each of these resources of the node that stands for accelerators.
std::vector<NodeAccelerators> listed_accelerators(const Cluster& cluster, const Node& node,
                                                  std::span<const Resource> resources);

}  // namespace scoria::host

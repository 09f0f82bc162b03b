// One wording for every limit that a quota plugin finds too low.
#pragma once

#include "scoria/hooks.hpp"
#include "scoria/kit/card_resources.hpp"

namespace scoria {

struct Shortfall {
  Amount need;
  Quantity left;
  Quantity limit;
  std::string_view limit_name;   ///< Reads well before the limit: "capability", "the cluster's".
  const Queue* queue = nullptr;  ///< Whose limit it is, if a queue's.
  bool more_nodes_help = false;
};

/// Fills in the request's out fields. `subject` is called only if the words are wanted, and they then read:
/// "queue team-a: nvidia.com/gpu needs 2, has 1 left of capability 5".
template <typename Subject>
std::string refuse(Host host, Quota::Request& request, const Shortfall& shortfall, const Subject& subject) {
  const Resource resource = shortfall.need.resource;
  request.full_queue = shortfall.queue;
  request.short_of = resource;
  request.more_nodes_help = shortfall.more_nodes_help ? 1 : 0;
  if (request.wants_message == 0) return {};
  const Resource named = count_resource_of(host, resource).value_or(resource);
  return concat(subject(), ": ", host.name_of(named), " needs ",
                host.format(resource, shortfall.need.quantity), ", has ",
                host.format(resource, shortfall.left), " left of ", shortfall.limit_name, " ",
                host.format(resource, shortfall.limit));
}

}  // namespace scoria

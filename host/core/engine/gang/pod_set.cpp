#include "core/engine/gang/pod_set.hpp"

#include <numeric>

namespace scoria::host {

Resources PodSet::least_sum(const std::function<Amounts(Pod&)>& amounts_of) const {
  if (pods.size() == 1) return Resources(amounts_of(*pods.front()));
  std::vector<Amounts> lists;
  lists.reserve(pods.size());
  Resources least;
  for (Pod* pod : pods) least.raise_to(lists.emplace_back(amounts_of(*pod)));
  std::vector<Quantity> quantities;
  for (const Amount named : Resources(least)) {
    quantities.clear();
    for (const Amounts list : lists) quantities.push_back(list[named.resource]);
    const auto end = quantities.begin() + std::min<ptrdiff_t>(count, std::ssize(quantities));
    std::ranges::nth_element(quantities, end);
    least.set(named.resource, std::accumulate(quantities.begin(), end, Quantity()));
  }
  return least;
}

}  // namespace scoria::host

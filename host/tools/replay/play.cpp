#include "tools/replay/play.hpp"

#include "base/rng.hpp"
#include "scoria/text.hpp"

namespace scoria::host {

double Measurements::figure(std::string_view key) const {
  const auto found = std::ranges::find(figures, key, &Figure::key);
  if (found == figures.end()) throw std::out_of_range(concat("there is no figure ", key));
  return found->value;
}

std::vector<TraceNode> shuffled_nodes(const Trace& trace, uint64_t seed) {
  std::vector<TraceNode> nodes = trace.nodes;
  Rng(~seed).shuffle(nodes);  // The seed itself orders the pods.
  return nodes;
}

}  // namespace scoria::host

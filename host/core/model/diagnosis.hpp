// What the node search sees for one pod at one moment, for `scoria explain`.
#pragma once

#include <string>
#include <vector>

namespace scoria::host {

struct NodeScores {
  std::string node;
  int64_t total = 0;
  std::vector<int64_t> by_plugin;  ///< Weighted, in the order of Diagnosis::scorers.
};

struct Diagnosis {
  size_t nodes = 0;
  size_t fitting = 0;
  std::vector<std::pair<int, std::string>> refusals;  ///< Node counts and reasons, the commonest first.
  std::string nearest_miss;                           ///< Only if no node fits.
  std::vector<std::string> scorers;
  std::vector<NodeScores> best;  ///< The first few.
};

}  // namespace scoria::host

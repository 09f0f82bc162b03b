// The CEL selectors of classes and requests.
#pragma once

#include <unordered_map>

#include "cel.hpp"
#include "scoria/value.hpp"

namespace scoria::dra {

struct Selector {
  uint64_t id;  ///< Never used again, so results can be cached under it.
  cel::Term term;
  int64_t cost = 0;     ///< As cel::cost_of() gives it.
  std::string problem;  ///< Why it cannot be evaluated, if it cannot.
};

using Selectors = std::vector<std::shared_ptr<const Selector>>;

/// Equal expressions share one Selector, so claims from one template share their results.
class SelectorTable {
 public:
  /// Takes one entry of a list of selectors.
  std::shared_ptr<const Selector> read(Value entry);

 private:
  std::unordered_map<std::string, std::shared_ptr<const Selector>> by_source_;
  uint64_t made_ = 0;
  size_t sweep_at_ = 0;
};

}  // namespace scoria::dra

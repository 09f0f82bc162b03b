// The CEL selectors of classes and requests.
#pragma once

#include <unordered_map>

#include "cel.hpp"
#include "scoria/value.hpp"

namespace scoria::dra {

struct Selector {
  uint64_t id;  ///< Never used again, so results can be cached under it.
  cel::Term term;
  std::string problem;  ///< Why it cannot be evaluated, if it cannot.
};

using Selectors = std::vector<std::shared_ptr<const Selector>>;

/// Equal expressions share one Selector, so claims from one template share their results.
class SelectorTable {
 public:
  Selectors read(Value selectors);

 private:
  std::shared_ptr<const Selector> compile(const std::string& source);

  std::unordered_map<std::string, std::shared_ptr<const Selector>> by_source_;
  uint64_t made_ = 0;
  size_t sweep_at_ = 0;
};

}  // namespace scoria::dra

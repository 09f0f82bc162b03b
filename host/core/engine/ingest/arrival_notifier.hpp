#pragma once

#include "core/engine/placement/node_evaluator.hpp"

namespace scoria::host {

/// Tells the plugins that learn from the workload of each new pod.
class Herald {
 public:
  Herald(Context& context, Shapes& shapes) : context_(context), shapes_(shapes), assessor_(context) {}

  void announce(Pod& pod);

 private:
  Context& context_;
  Shapes& shapes_;
  Assessor assessor_;
  std::vector<scoria_chip_ask> asks_;
};

}  // namespace scoria::host

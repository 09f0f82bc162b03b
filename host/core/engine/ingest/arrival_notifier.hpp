// Tells the plugins that learn from the workload of each new pod.
#pragma once

#include "core/engine/placement/node_evaluator.hpp"

namespace scoria::host {

class PodArrivalNotifier {
 public:
  PodArrivalNotifier(EngineContext& context, Shapes& shapes)
      : context_(context), shapes_(shapes), evaluator_(context) {}

  void announce(Pod& pod);

 private:
  EngineContext& context_;
  Shapes& shapes_;
  NodeEvaluator evaluator_;
  std::vector<scoria_chip_ask> asks_;
};

}  // namespace scoria::host

#pragma once

#include "engine/pod_intake.hpp"

namespace scoria::host {

/// Keeps nodes and their inventories in step with their objects.
class NodeIntake {
 public:
  NodeIntake(Context& context, Shapes& shapes, PodIntake& pods);

  void apply(NodeObject object);
  void apply(const NodeGone& gone);

 private:
  using Inventories = std::vector<std::unique_ptr<Inventory>>;

  void set_in_pool(Node& node, bool in_pool);
  Inventories discover(const Node& node) const;
  void replace_inventories(Node& node, Inventories inventories);
  void warn_of_new_problems(const Node& node, const Inventories& inventories);

  Context& context_;
  Shapes& shapes_;
  PodIntake& pods_;
  std::vector<std::string> noise_;  ///< Keys that change often, and mean nothing for placement.
};

}  // namespace scoria::host

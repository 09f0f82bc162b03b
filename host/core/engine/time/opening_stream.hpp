// Gives one job the openings of all the nodes that it may reserve, the soonest first.
#pragma once

#include "core/engine/time/openings.hpp"

namespace scoria::host {

/// Which nodes a plan may take.
enum class PlanScope : uint8_t {
  Unreserved,  ///< It takes none that another queue has reserved.
  OwnNodes,
  AllNodes,  ///< It also takes room that is kept for other pods, so it only says whether the job could start.
};

class OpeningStream {
 public:
  /// The job needs room for so many pods of the index's footprint.
  OpeningStream(EngineContext& context, OpeningIndex& index, const Job& job, int32_t copies, PlanScope scope);

  /// A node's pods must stay as they are until it has given an opening.
  std::optional<Opening> next();

 private:
  /// A node's openings that are still to come, the next one last.
  using Rest = std::vector<Opening>;

  void visit(NodeIndex index, bool is_new);
  void push(Rest rest);
  static bool comes_later(const Rest& a, const Rest& b) { return b.back() < a.back(); }

  EngineContext& context_;
  OpeningIndex& index_;
  const Job& job_;
  int32_t copies_;
  PlanScope scope_;
  const std::set<Opening>& entries_ = index_.entries();
  std::set<Opening>::const_iterator entry_ =
      scope_ == PlanScope::OwnNodes ? entries_.end() : entries_.begin();
  std::unordered_set<NodeIndex> visited_;
  std::vector<Rest> heap_;
};

}  // namespace scoria::host

// Gathers what must outlive the process into sections of JSON, and gives each back to its owner.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

class StateKeeper {
 public:
  StateKeeper(EngineContext& context, Accounting::PastAllocation past_allocation)
      : context_(context), past_allocation_(std::move(past_allocation)) {}

  SavedState save();
  /// Returns a sentence for each section that it could not use. save() leaves those as they are.
  std::vector<std::string> restore(const SavedState& state);

 private:
  Status restore_section(const std::string& name, const std::string& json);

  EngineContext& context_;
  Accounting::PastAllocation past_allocation_;
  SavedState stored_;  ///< It also has the sections of plugins that are not loaded.
  std::set<std::string> refused_;
};

}  // namespace scoria::host

// What a pod's or a PodGroup's own object says of it, which is what the scheduler has written there.
#pragma once

#include "server/report/outcome.hpp"

namespace scoria::host {

struct PodFacts {
  enum class State : uint8_t { Pending, Starting, Running, Terminating, Succeeded, Failed, Bound, Evicted };

  /// Only a prediction has the last two.
  std::string_view state_name() const {
    return std::to_array<std::string_view>({"pending", "starting", "running", "terminating", "succeeded",
                                            "failed", "bound", "evicted"})[static_cast<size_t>(state)];
  }

  State state = State::Pending;
  std::string node;       ///< A pending pod has one while room is held for it there.
  std::string reason;     ///< Why it waits, or must leave.
  std::string moved_for;  ///< It is being moved for this job, or replaces a pod that was.
  std::vector<DeviceOutcome> devices;
};

/// It leaves the devices out, which only a backend can read.
PodFacts facts_of(Value pod);
PodFacts facts_of(const PodOutcome& predicted);

/// Why the job waits, by its PodGroup or else by its first waiting pod that has a reason.
std::string recorded_reason(const Job& job);

}  // namespace scoria::host

// The Status that the steps of a scheduling attempt return.
#pragma once

#include "base/status.hpp"
#include "core/model/job.hpp"

namespace scoria::host {

/// The words of a failure are in `pending_reason`, which many pods can share, so `message` stays empty.
struct SchedulingStatus : Status {
  SchedulingStatus() = default;
  explicit SchedulingStatus(SharedPendingReason reason, WakeOn hint = WakeOn::OwnChange)
      : Status{No}, pending_reason(std::move(reason)), wake_on(hint) {}

  SharedPendingReason pending_reason;
  WakeOn wake_on = WakeOn::OwnChange;  ///< The events that could make another attempt succeed.
};

inline SchedulingStatus must_wait(PendingCause cause, std::string message,
                                  WakeOn wake_on = WakeOn::OwnChange) {
  return SchedulingStatus(make_pending_reason(cause, std::move(message)), wake_on);
}

}  // namespace scoria::host

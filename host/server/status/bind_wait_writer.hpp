// Shows on a placed pod what its Binding waits for. Keys are UIDs.
#pragma once

#include "server/status/event_writer.hpp"
#include "server/status/object_writer.hpp"

namespace scoria::host {

class BindWaitWriter : public ObjectWriter {
 public:
  BindWaitWriter(const WriteContext& context, EventWriter& events)
      : ObjectWriter(context, Duration(100)), events_(events) {}

  /// Call it again whenever the pod may have changed, since a write to an older version fails.
  void waits(const Bind& bind);
  /// The same for a pod that waits for pre-bind steps. Those can take minutes, so its node is nominated too,
  /// which keeps an autoscaler from removing it.
  void prepares(const Bind& bind, std::string message);
  /// Its wait is over, or its placement has been given up.
  void forget(const Bind& bind) { waits_.erase(bind.pod.uid); }

 private:
  struct Wait {
    std::string message;
    bool for_turn;
  };

  std::optional<Write> compose(const std::string& uid) override;

  EventWriter& events_;
  NameMap<Wait> waits_;
};

}  // namespace scoria::host

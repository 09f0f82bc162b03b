// Shows on a placed pod that it waits for its turn on its node. Keys are UIDs.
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
  /// Its turn has come, or its placement has been given up.
  void forget(const Bind& bind) { messages_.erase(bind.pod.uid); }

 private:
  std::optional<Write> compose(const std::string& uid) override;

  EventWriter& events_;
  NameMap<std::string> messages_;
};

}  // namespace scoria::host

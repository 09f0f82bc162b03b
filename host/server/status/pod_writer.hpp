// Shows on a pod why it waits, and which node it is nominated for. Keys are UIDs.
#pragma once

#include "server/status/event_writer.hpp"
#include "server/status/object_writer.hpp"

namespace scoria::host {

class PodWriter : public ObjectWriter {
 public:
  PodWriter(const WriteContext& context, EventWriter& events)
      : ObjectWriter(context, Duration(100)), events_(events) {}

  /// Reviews a pod, but passes over the many pods that have nothing to show.
  void pod_changed(std::string_view uid);

 private:
  std::optional<Write> compose(const std::string& uid) override;

  EventWriter& events_;
};

}  // namespace scoria::host

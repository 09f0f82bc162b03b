// Writes the phase, counts and conditions of Volcano's PodGroups. Keys are those of jobs.
#pragma once

#include "server/status/event_writer.hpp"
#include "server/status/object_writer.hpp"

namespace scoria::host {

class GroupWriter : public ObjectWriter {
 public:
  GroupWriter(const WriteContext& context, EventWriter& events)
      : ObjectWriter(context, Duration(250)), events_(events) {}

  /// Reviews a job, but passes over the many jobs that have no PodGroup.
  void job_changed(std::string_view key);

 private:
  std::optional<Write> compose(const std::string& key) override;

  EventWriter& events_;
};

}  // namespace scoria::host

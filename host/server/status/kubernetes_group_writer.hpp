// Writes the conditions of Kubernetes' own PodGroups. Keys are those of jobs.
#pragma once

#include "server/status/object_writer.hpp"

namespace scoria::host {

class KubernetesGroupWriter : public ObjectWriter {
 public:
  explicit KubernetesGroupWriter(const WriteContext& context) : ObjectWriter(context, Duration(250)) {}

  /// Reviews a job, but passes over the many jobs that have no such group.
  void job_changed(std::string_view key);

 private:
  std::optional<Write> compose(const std::string& key) override;

  /// These jobs' evictions are yet to be shown, and their pods may be gone by then. Each has its group's UID.
  NameMap<std::string> disrupted_;
};

}  // namespace scoria::host

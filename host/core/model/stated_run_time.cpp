#include "core/model/stated_run_time.hpp"

#include "scoria/duration.hpp"

namespace scoria::host {

StatedEstimate stated_estimate(Value object) {
  const Value metadata = object["metadata"];
  const Value annotations = metadata["annotations"];
  // Each key has the unit in which it reads a bare number.
  for (const auto& [field, unit] :
       {std::pair(annotations["scoria/expected-run-time"], ""),
        std::pair(metadata["labels"]["kueue.x-k8s.io/max-exec-time-seconds"], "s"),
        std::pair(annotations["slurmjob.slinky.slurm.net/timelimit"], "m"),
        std::pair(object["spec"]["runningEstimate"], "")}) {
    if (!field) continue;
    const std::string_view words = trim(field.text());
    const std::optional<Millis> time = parse_duration(concat(words, parse_integer(words) ? unit : ""));
    return time ? StatedEstimate{*time} : StatedEstimate{.unreadable = field};
  }
  return {};
}

}  // namespace scoria::host

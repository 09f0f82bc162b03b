#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Priority : public JobOrder, public PodOrder {
 public:
  static Description describe() { return {.id = "priority", .summary = "Higher priority goes first"}; }

  Priority(Host /*host*/, Value /*arguments*/) {}

  int64_t job_key(const Job& job) override { return -int64_t{job.priority}; }

  int64_t pod_key(const Pod& pod) override {
    const Value own = Value(pod.annotations)["volcano.sh/task-priority"];
    return -int64_t{parse_integer<int32_t>(own.text()).value_or(pod.priority)};
  }
};

}  // namespace

SCORIA_EXPORT(Priority)

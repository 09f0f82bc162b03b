// A job order: within a queue, the job whose PodGroup promises the shortest run goes first.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::string_view group_annotation = "example.com/minutes";

class ShortestFirst : public JobOrder {
 public:
  static Description describe() {
    return {.id = "com.example.@NAME@",
            .summary = "The shortest job goes first",
            .arguments = {{"default_minutes", SCORIA_ARGUMENT_INTEGER, "60",
                           "The length of a job that does not give one"}}};
  }

  ShortestFirst(Host /*host*/, Value arguments)
      : default_minutes_(static_cast<int64_t>(number_between(arguments, "default_minutes", 1, 1'000'000))) {}

  /// Lower keys go first. Equal ones leave the order to the next plugin.
  int64_t job_key(const Job& job) override {
    const Value annotations = Value(job.object)["metadata"]["annotations"];
    const std::optional<int64_t> minutes = annotations[group_annotation].integer();
    return minutes && *minutes > 0 ? *minutes : default_minutes_;
  }

 private:
  int64_t default_minutes_;
};

}  // namespace

SCORIA_EXPORT(ShortestFirst)

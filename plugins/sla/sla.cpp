#include "scoria/duration.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Sla : public JobOrder {
 public:
  static Description describe() {
    return {.id = "sla",
            .summary = "Jobs with a longest waiting time go first, the earliest deadline foremost",
            .arguments = {{"waiting_time", SCORIA_ARGUMENT_STRING, R"("")",
                           "Such as \"1h30m\", for jobs whose PodGroup has no sla-waiting-time annotation",
                           "sla-waiting-time"}}};
  }

  Sla(Host /*host*/, Value arguments) : fallback_(parse_duration(arguments["waiting_time"].text())) {
    const std::string_view given = arguments["waiting_time"].text();
    if (!fallback_ && !given.empty()) {
      throw BadArgument("waiting_time", concat("must be a duration such as \"1h30m\", not \"", given, "\""));
    }
  }

  int64_t job_key(const Job& job) override {
    const Value annotations = Value(job.object)["metadata"]["annotations"];
    std::optional<int64_t> wait = parse_duration(annotations["volcano.sh/sla-waiting-time"].text());
    if (!wait) wait = parse_duration(annotations["sla-waiting-time"].text());
    if (!wait) wait = fallback_;
    return wait ? job.created + *wait : std::numeric_limits<int64_t>::max();
  }

 private:
  std::optional<int64_t> fallback_;
};

}  // namespace

SCORIA_EXPORT(Sla)

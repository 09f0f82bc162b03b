#include "scoria/duration.hpp"
#include "scoria/kit/accelerator_names.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

int64_t duration_argument(Value arguments, std::string_view name) {
  const std::string_view given = arguments[name].text();
  if (const int64_t time = parse_duration(given).value_or(0); time > 0) return time;
  throw BadArgument(name, concat("must be a duration above zero, such as \"90m\", not \"", given, "\""));
}

class ShortestFirst : public JobOrder {
 public:
  static Description describe() {
    return {.id = "shortest-first",
            .summary = "The job with the least accelerators times expected run time goes first",
            .arguments = {{"longest_wait", SCORIA_ARGUMENT_STRING, R"("24h")",
                           "A job that is this old goes before all younger ones, so that none starves"},
                          {"default_run_time", SCORIA_ARGUMENT_STRING, R"("24h")",
                           "What is assumed of a job with neither an estimate nor a time limit"}}};
  }

  ShortestFirst(Host host, Value arguments)
      : host_(host),
        longest_wait_(duration_argument(arguments, "longest_wait")),
        default_run_time_(duration_argument(arguments, "default_run_time")) {}

  int64_t job_key(const Job& job) override {
    if (job.started >= std::max(job.min_member, 1)) return 0;
    const int64_t aged = job.created + longest_wait_;
    if (aged <= host_.cluster().now) return std::numeric_limits<int64_t>::min() / 2 + job.created;
    host_.valid_until(aged);
    Quantity work;
    for (const Pod* pod : pods_of(job)) {
      const int64_t stated = likely_run_time(*pod);
      work += size_of(*pod) * ((stated > 0 ? stated : default_run_time_) / 1000);
    }
    // A group that has no pods yet waits for its admission, and says nothing of its size.
    return job.pod_count > 0 ? work.units() : std::numeric_limits<int64_t>::max();
  }

 private:
  /// Counts thousandths of a card. A pod without any counts as one, so that such jobs go by their time.
  Quantity size_of(const Pod& pod) const {
    Quantity cards;
    Quantity devices;
    for (const auto [resource, amount] : Amounts(pod.charge)) {
      if (count_resource_of(host_, resource)) cards += amount;
      if (!host_.on_card(resource) && is_accelerator(host_, resource)) devices = std::max(devices, amount);
    }
    return std::max(cards.positive() ? cards : devices * SCORIA_WHOLE_CARD, Quantity(1));
  }

  Host host_;
  int64_t longest_wait_;
  int64_t default_run_time_;
};

}  // namespace

SCORIA_EXPORT(ShortestFirst)

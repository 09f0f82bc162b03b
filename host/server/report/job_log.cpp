#include "server/report/job_log.hpp"

#include "base/json/writer.hpp"
#include "scoria/abi.h"

namespace scoria::host {

std::string job_log_message(const EndedJob& job) {
  constexpr Millis second = 1'000;
  const auto rounded_up = [](int64_t amount, int64_t unit) {
    return amount / unit + (amount % unit > 0 ? 1 : 0);
  };
  const size_t slash = job.name.find('/');
  return concat(job_log_opening,
                JsonObject()
                    .text("name", job.name.substr(slash + 1))
                    .text("namespace", job.name.substr(0, slash))
                    .text("queue", job.queue)
                    .number("submit_time", job.submitted / second)
                    .number("start_time", job.started / second)
                    .number("duration", std::max<Millis>(job.ended / second - job.started / second, 0))
                    .number("pods", job.pods)
                    .number("gpus_per_pod", rounded_up(job.accelerators, SCORIA_WHOLE_CARD))
                    .number("gpu_milli", job.accelerators)
                    .text("gpu_model", job.model)
                    .number("cpu_milli", job.cpu)
                    .number("memory_mib", rounded_up(job.memory, int64_t{1} << 20))
                    .number("priority", job.priority)
                    .number("time_limit", rounded_up(job.time_limit, second))
                    .number("movable", job.movable ? 1 : 0)
                    .json());
}

}  // namespace scoria::host

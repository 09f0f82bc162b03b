// Says where waiting jobs stand in line, and when they will start.
#pragma once

#include "tools/inquiry/survey.hpp"
#include "tools/simulate/running_clock.hpp"

namespace scoria::host {

/// Some waiting pods of one job, of which the first to start counts. A job may have none yet.
struct Waiter {
  std::string job_key;
  std::vector<std::string> uids;
};

struct Outlook {
  enum class Start : uint8_t {
    Now,
    By,  ///< Room is reserved for it, and hard limits end all that it waits for.
    About,
    Unknown,
  };

  /// Returns "now", "by T", "about T" or "not known".
  std::string start_in_words() const;
  /// Adds `place`, `line` and `start`.
  void add_to(JsonObject& json) const;

  std::string queue;
  size_t place = 0;  ///< It is 0 for a job that is not in line.
  size_t line = 0;   ///< So many jobs are in that line.
  Start start = Start::Unknown;
  Millis time = 0;
  std::string obstacle;  ///< Why the start is not known.
};

/// Returns an outlook for each waiter. The simulation must have run, and is left at some later time.
std::vector<Outlook> look_ahead(const Scene& scene, std::span<const Waiter> waiters,
                                const ForecastLimits& limits = {});

}  // namespace scoria::host

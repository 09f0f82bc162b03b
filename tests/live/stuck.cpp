// A plugin that never returns from its first call.
#include <thread>

#include "scoria/plugin.hpp"

namespace {

class Stuck : public scoria::JobOrder {
 public:
  static scoria::Description describe() { return {.id = "test.stuck", .summary = "Hangs"}; }

  Stuck(scoria::Host /*host*/, scoria::Value /*arguments*/) {}

  int64_t job_key(const scoria::Job& /*job*/) override {
    std::this_thread::sleep_for(std::chrono::hours(1));
    return 0;
  }
};

}  // namespace

SCORIA_EXPORT(Stuck)

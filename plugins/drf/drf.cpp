#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Drf : public JobOrder {
 public:
  static Description describe() {
    return {.id = "drf", .summary = "The job with the smallest dominant share of the cluster goes first"};
  }

  Drf(Host host, Value /*arguments*/) : host_(host) {}

  int64_t job_key(const Job& job) override {
    double dominant = 0;
    for (const auto [resource, held] : Amounts(job.allocated)) {
      dominant = std::max(dominant, held.fraction_of(host_.total()[resource]));
    }
    constexpr double whole_cluster = 1e15;
    return static_cast<int64_t>(std::min(dominant, 1.0) * whole_cluster);
  }

 private:
  Host host_;
};

}  // namespace

SCORIA_EXPORT(Drf)

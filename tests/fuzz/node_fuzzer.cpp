// What node plugins write: register annotations in every form, links, topology figures and cordons.
#include "workout.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  scoria::fuzz::work_out(scoria::fuzz::as_text(data, size), "hami.io/gpu-scheduler-policy=topology-aware");
  return 0;
}

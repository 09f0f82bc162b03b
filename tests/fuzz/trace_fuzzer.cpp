// Traces for `scoria replay`: any bytes are read, or refused with a line.
#include <cstdint>
#include <cstdlib>

#include "base/input_error.hpp"
#include "tools/replay/job_trace.hpp"

namespace {

template <typename Read>
void read_or_refuse(const Read& read) {
  try {
    if (read().empty()) std::abort();
  } catch (const scoria::host::InputError& error) {
    const std::string_view message = error.what();
    if (!message.starts_with("f:") || message.find_first_of("\r\n") != std::string_view::npos) std::abort();
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace scoria::host;
  const std::string bytes(data, data + size);
  read_or_refuse([&] { return parse_trace_nodes("f", bytes); });
  read_or_refuse([&] { return parse_trace_pods("f", bytes, TraceTimes::Needed); });
  read_or_refuse([&] { return parse_trace_nodes("f", bytes, NodeNames::Kept); });
  read_or_refuse([&] { return parse_trace_queues("f", bytes); });
  read_or_refuse([&] { return parse_trace_jobs("f", bytes, {}); });
  return 0;
}

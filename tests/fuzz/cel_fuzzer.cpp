// What users write as the selectors of a ResourceClaim.
#include <cstdlib>

#include "cel.hpp"

namespace {

scoria::cel::Subject sample_device() {
  scoria::cel::Subject device{.driver = "gpu"};
  device.attributes.add("name", "gpu", std::string("A100"));
  device.attributes.add("index", "gpu", int64_t{3});
  device.attributes.add("version", "gpu", *scoria::cel::Version::parse("1.2.3-rc.2"));
  device.capacity.add("memory", "gpu", *scoria::cel::ExactQuantity::parse("40Gi"));
  return device;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace scoria::cel;
  static const Subject device = sample_device();
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  ExactQuantity::parse(source);
  Version::parse(source);
  try {
    const Datum result = evaluate(parse(source), device);
    if (!std::holds_alternative<bool>(result) && !std::holds_alternative<Error>(result)) std::abort();
  } catch (const Unreadable&) {
    return 0;
  }
  return 0;
}

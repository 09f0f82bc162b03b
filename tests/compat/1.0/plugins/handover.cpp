// A backend on the device kit whose node plugin serves one pod at a time, and marks each that it has served.
#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

class Npu : public Chip {
 public:
  using Chip::Chip;

  bool served(Value annotations) const override { return annotations["example.com/served"].text() == "yes"; }
};

class Example : public Backend {
 public:
  static Description describe() { return description("com.example.handover", "Example NPUs", {}); }

  Example(Host host, Value arguments) : Backend(host, arguments) {
    add<Npu>({.word = "NPU",
              .count_resource = "example.com/npu",
              .memory_resource = "example.com/npu-memory",
              .register_key = "example.com/register",
              .lists = both_lists("npu"),
              .binding = {SCORIA_HANDOVER_IN_TURN, ""}});
  }
};

}  // namespace

SCORIA_EXPORT(Example)

// A device backend for cards that containers share by memory and cores. The kit reads the nodes' cards,
// chooses among them and writes the annotations for the node plugin. This file has what is particular to the
// vendor.
#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

/// Override what differs from the common protocol. "scoria/kit/device/chip.hpp" has all the functions.
class PagedChip : public Chip {
 public:
  using Chip::Chip;

  /// The driver hands out memory in whole pages, so that is what a container must be granted.
  Demand read(const Pod& pod, const Container& container) const override {
    constexpr int32_t page_mib = 256;
    Demand demand = Chip::read(pod, container);
    demand.memory = (demand.memory + page_mib - 1) / page_mib * page_mib;
    return demand;
  }
};

class Cards : public Backend {
 public:
  static Description describe() {
    return description("com.example.@NAME@", "Cards shared by memory and cores", {});
  }

  Cards(Host host, Value arguments) : Backend(host, arguments) {
    add<PagedChip>({.word = "@NAME@",
                    .count_resource = "example.com/@NAME@",
                    .memory_resource = "example.com/@NAME@-memory",
                    .cores_resource = "example.com/@NAME@-cores",
                    .register_key = "example.com/@NAME@-register",
                    .lists = both_lists("@NAME@")});
  }
};

}  // namespace

SCORIA_EXPORT(Cards)

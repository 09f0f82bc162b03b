// The table of Ascend chip models.
#pragma once

#include "scoria/device.hpp"

namespace scoria::ascend {

constexpr std::string_view shipped_chips = R"([
{"commonWord":"Ascend910A","memoryAllocatable":32768,"templates":[{"name":"vir02","memory":2184},
 {"name":"vir04","memory":4369},{"name":"vir08","memory":8738},{"name":"vir16","memory":17476}]},
{"commonWord":"Ascend910B2","memoryAllocatable":65536,"templates":[{"name":"vir03_1c_8g","memory":8192},
 {"name":"vir06_1c_16g","memory":16384},{"name":"vir12_3c_32g","memory":32768}]},
{"commonWord":"Ascend910B3","memoryAllocatable":65536,
 "templates":[{"name":"vir05_1c_16g","memory":16384},{"name":"vir10_3c_32g","memory":32768}]},
{"commonWord":"Ascend910B4-1","memoryAllocatable":65536,
 "templates":[{"name":"vir05_1c_16g","memory":16384},{"name":"vir10_3c_32g","memory":32768}]},
{"commonWord":"Ascend910B4","memoryAllocatable":32768,
 "templates":[{"name":"vir05_1c_8g","memory":8192},{"name":"vir10_3c_16g","memory":16384}]},
{"commonWord":"Ascend310P","memoryAllocatable":21527,"memoryCapacity":24576,
 "templates":[{"name":"vir01","memory":3072},{"name":"vir02","memory":6144},{"name":"vir04","memory":12288}]},
{"commonWord":"Ascend910C","memoryAllocatable":65536,"superPod":true,
 "templates":[{"name":"vir05_1c_16g","memory":16384},{"name":"vir10_3c_32g","memory":32768}]}])";

/// A fixed slice of a card.
struct Template {
  std::string name;
  int32_t memory;
};

struct Hardware {
  int32_t allocatable;  ///< MiB that a whole card gives.
  int32_t capacity;     ///< MiB that a request for a whole card may name.
  bool paired;          ///< Cards 2k and 2k+1 form a module.
  bool whole_modules;   ///< Not even a single card may be taken from one.
  std::vector<Template> templates;

  /// The smallest that holds this much memory, or null.
  const Template* template_for(int32_t memory) const {
    const Template* best = nullptr;
    for (const Template& slice : templates) {
      if (slice.memory >= memory && (best == nullptr || slice.memory < best->memory)) best = &slice;
    }
    return best;
  }
};

/// Rows have the keys of HAMi's table, some of which concern only the node.
inline device::Fields chip_row(Value chip) {
  return device::table_with(
      chip, {"commonWord", "chipName", "resourceName", "resourceMemoryName", "resourceCoreName",
             "memoryAllocatable", "memoryCapacity", "memoryFactor", "aiCore", "aiCPU", "runtimeClassName",
             "overwriteEnv", "superPod", "templates"});
}

inline Hardware read_hardware(const device::Fields& row) {
  const int32_t allocatable = row.integer("memoryAllocatable");
  if (allocatable == 0) device::refuse("a chip needs memoryAllocatable");
  Hardware hardware{.allocatable = allocatable,
                    .capacity = std::max(allocatable, row.integer("memoryCapacity")),
                    .paired = row.boolean("superPod") || row.string("commonWord") == "Ascend910C",
                    .whole_modules = row.boolean("superPod")};
  for (const Value item : row.array("templates")) {
    const device::Fields slice = device::table_with(item, {"name", "memory", "aiCore", "aiCPU"});
    if (slice.string("name").empty() || slice.integer("memory") == 0) {
      device::refuse("a template needs a name and memory");
    }
    hardware.templates.push_back({std::string(slice.string("name")), slice.integer("memory")});
  }
  return hardware;
}

}  // namespace scoria::ascend

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

class Hygon : public Backend {
 public:
  static Description describe() {
    return description(
        "hygon", "Hygon DCUs, whole or shared",
        {count_argument("hygon.com/dcunum", "hygon"), memory_argument("hygon.com/dcumem", "hygon"),
         cores_argument("hygon.com/dcucores", "hygon"), factor_argument("hygon.memoryFactor")});
  }

  Hygon(Host host, Value arguments) : Backend(host, arguments) {
    add<Chip>({.word = "DCU",
               .count_resource = resource_from(arguments, "count_resource"),
               .memory_resource = resource_from(arguments, "memory_resource"),
               .cores_resource = resource_from(arguments, "cores_resource"),
               .memory_unit = factor_from(arguments),
               .default_cores = whole_percent,
               .register_key = "hami.io/node-dcu-register",
               .lists = both_lists("dcu"),
               .selectors = uuid_selectors("hygon.com/") +
                            use_and_nouse(SelectorKey::Model, "hygon.com/", "dcutype")});
  }
};

}  // namespace

SCORIA_EXPORT(Hygon)

#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

class BirenChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    std::unique_ptr<Board> board = Chip::discover(node, annotation);
    count_slots_only(*board);
    return board;
  }
};

class Biren : public Backend {
 public:
  static Description describe() {
    return description("biren", "Biren GPUs, by count", {count_argument("birentech.com/gpu", "biren")});
  }

  Biren(Host host, Value arguments) : Backend(host, arguments) {
    ListKeys lists = both_lists("Biren");
    lists.either_is_emptied = true;
    add<BirenChip>({.word = "Biren",
                    .count_resource = resource_from(arguments, "count_resource"),
                    .register_key = "hami.io/node-biren-register",
                    .lists = lists,
                    .selectors = uuid_selectors("birentech.com/")});
  }
};

}  // namespace

SCORIA_EXPORT(Biren)

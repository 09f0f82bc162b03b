#include <cmath>

#include "scoria/kit/shortfall.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Overcommit : public Quota {
 public:
  static Description describe() {
    return {
        .id = "overcommit",
        .summary = "Admits jobs while all that is held and reserved stays within a multiple of the cluster",
        .arguments = {
            {"factor", SCORIA_ARGUMENT_NUMBER, "1.2", "The multiple, from 1 to 1000", "overcommit-factor"}}};
  }

  Overcommit(Host host, Value arguments)
      : host_(host), thousandths_(std::llround(number_between(arguments, "factor", 1, 1000) * 1000)) {}

  Objection admit(Request& request) override {
    if (host_.cluster().autoscaling != 0) return std::nullopt;
    const Queue& root = *host_.queues().front();
    for (const Amount need : Amounts(request.amounts)) {
      if (!limited_by_cluster(host_, need.resource)) continue;
      const Quantity limit = scaled(host_.total()[need.resource]);
      const Quantity left =
          limit.beyond(Amounts(root.allocated)[need.resource] + Amounts(root.reserved)[need.resource]);
      if (need.quantity <= left) continue;
      return refuse(host_, request, {need, left, limit, "the overcommit limit", &root, true},
                    [] { return "cluster"; });
    }
    return std::nullopt;
  }

  Objection charge(Request& /*request*/) override { return std::nullopt; }

 private:
  /// In integers, so that 1.2 x 5 is 6.
  Quantity scaled(Quantity total) const {
    return Quantity(total.units() / 1000) * thousandths_ +
           Quantity(total.units() % 1000 * thousandths_ / 1000);
  }

  Host host_;
  int64_t thousandths_;
};

}  // namespace

SCORIA_EXPORT(Overcommit)

// A quota: no one job may hold more than a set amount of a resource. The host keeps every sum, so there is
// nothing to count or undo here.
#include "scoria/plugin.hpp"
#include "scoria/kit/shortfall.hpp"

namespace {

using namespace scoria;

class JobLimit : public Quota {
 public:
  static Description describe() {
    return {.id = "com.example.@NAME@",
            .summary = "Limits what one job may hold",
            .arguments = {{"resource", SCORIA_ARGUMENT_STRING, R"("cpu")", "The resource to limit"},
                          {"limit", SCORIA_ARGUMENT_STRING, R"("64")", "A quantity, such as 64 or 512Gi"}}};
  }

  JobLimit(Host host, Value arguments) : host_(host), resource_(host.resource(arguments["resource"].text())) {
    const std::optional<Quantity> limit = host.parse_quantity(resource_, arguments["limit"].text());
    if (!limit || !limit->positive()) throw BadArgument("limit", "must be a quantity above zero");
    limit_ = *limit;
  }

  /// May the job reserve its minResources?
  Objection admit(Request& request) override { return check(request); }

  /// May one more of its pods be placed?
  Objection charge(Request& request) override { return check(request); }

 private:
  Objection check(Request& request) const {
    const Job& job = *request.job;
    const Quantity need = Amounts(request.amounts)[resource_];
    const Quantity left = limit_.beyond(Amounts(job.allocated)[resource_]);
    if (need <= left) return std::nullopt;
    const Shortfall shortfall{
        .need = {resource_, need}, .left = left, .limit = limit_, .limit_name = "the job limit"};
    return refuse(host_, request, shortfall, [&job] { return concat("job ", job.name); });
  }

  Host host_;
  Resource resource_;
  Quantity limit_;
};

}  // namespace

SCORIA_EXPORT(JobLimit)

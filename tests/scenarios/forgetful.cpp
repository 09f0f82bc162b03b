// A quota with two faults that steps must show. It opens at a time without asking for a retry, and it keeps
// the name of the only job that it lets through in a static variable, which a restart loses.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

std::string first_job;

class Forgetful : public Quota {
 public:
  static Description describe() {
    return {.id = "forgetful",
            .summary = "Lets one job through, from a time on",
            .arguments = {{"opens", SCORIA_ARGUMENT_INTEGER, "0", "The time, in milliseconds since 1970"}}};
  }
  Forgetful(Host host, Value arguments) : host_(host), opens_(arguments["opens"].integer().value_or(0)) {}

  Objection admit(Request& /*request*/) override { return std::nullopt; }
  Objection charge(Request& request) override {
    if (host_.cluster().now < opens_) return "it is too early";
    if (first_job.empty()) first_job = text(request.job->name);
    return first_job == text(request.job->name) ? Objection() : "another job came first";
  }

 private:
  Host host_;
  int64_t opens_;
};

}  // namespace

SCORIA_EXPORT(Forgetful)

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

/// Volcano's job controller sets each role's minimum to its replicas, even under a lower minMember. So, as in
/// Volcano, the roles' minimums count only if minMember has room for them all.
bool roles_count(const Job& job) {
  int64_t sum = 0;
  for (const scoria_role& role : roles_of(job)) sum += role.minimum;
  return sum > 0 && sum <= job.min_member;
}

class Gang : public GangRule, public JobOrder, public VictimGuard {
 public:
  static Description describe() {
    return {.id = "gang",
            .summary = "A job starts with minMember pods and each role's minimum, or holds nothing",
            .arguments = {{"evict_whole", SCORIA_ARGUMENT_BOOLEAN, "true",
                           "Whether a whole gang may be evicted, when its surplus pods are not enough",
                           "allowWholeBundle"}},
            .implements = {SCORIA_RULE_GANG}};
  }

  Gang(Host /*host*/, Value arguments) : evict_whole_(arguments["evict_whole"].boolean().value_or(true)) {}

  Objection viable(const Job& job) override {
    if (job.started + job.waiting < job.min_member) {
      return concat("gang of ", job.min_member, " has only ", job.started + job.waiting,
                    " of its pods ready to place");
    }
    if (!roles_count(job)) return std::nullopt;
    for (const scoria_role& role : roles_of(job)) {
      if (role.started + role.waiting >= role.minimum) continue;
      return concat("gang needs ", role.minimum, " pods of role ", role.name, ", and has only ",
                    role.started + role.waiting, " ready to place");
    }
    return std::nullopt;
  }

  bool whole(const Job& job) override {
    const auto has_minimum = [](const scoria_role& role) { return role.started >= role.minimum; };
    return (job.min_member <= 1 || job.started >= job.min_member) &&
           (!roles_count(job) || std::ranges::all_of(roles_of(job), has_minimum));
  }

  uint32_t need(const Pod& pod, bool started) override {
    const Job& job = *pod.job;
    const scoria_role& role = job.roles[pod.role];
    const int32_t itself = started ? 1 : 0;
    if (role.started - itself < role.minimum && roles_count(job)) return SCORIA_NEED_FOR_ROLE;
    return job.started - itself < job.min_member ? SCORIA_NEED_FOR_JOB : SCORIA_NEED_SURPLUS;
  }

  /// First the gangs that hold room but are not whole, then jobs that have yet to start, then the rest.
  int64_t job_key(const Job& job) override {
    if (job.started == 0) return 1;
    return whole(job) ? 2 : 0;
  }

  Objection permit(const scoria_victim_args& eviction) override {
    if (evict_whole_ || eviction.whole_gang == 0) return std::nullopt;
    if (eviction.count == 1 && eviction.pods[0]->job->min_member <= 1) return std::nullopt;
    return "its gang would fall below its minimum";
  }

 private:
  bool evict_whole_;
};

}  // namespace

SCORIA_EXPORT(Gang)

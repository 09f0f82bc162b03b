#include "scoria/plugin.hpp"
#include "subgroup_policy.hpp"

namespace {

using namespace scoria;

/// Volcano's job controller sets each role's minimum to its replicas, even under a lower minMember. So, as in
/// Volcano, the roles' minimums count only if minMember has room for them all.
bool roles_count(const Job& job) {
  int64_t sum = 0;
  for (const scoria_role& role : roles_of(job)) {
    sum += role.minimum;
    if (sum > job.min_member) return false;
  }
  return sum > 0;
}

Objection too_few_subgroups(const Job& job) {
  check_size_of_policies(job);
  for (uint32_t i = 0; i < policies_of(job).size(); ++i) {
    const SubgroupPolicy policy(job, i);
    policy.selector();  // If it cannot be read, that is the cause.
    const int64_t within_reach = policy.whole_subgroups(true);
    if (within_reach >= policy.subgroups_needed()) continue;
    return concat("gang needs ", policy.subgroups_needed(), " subgroups of ", policy.name(), " with ",
                  policy.size(), " pods each, and has only ", within_reach, " ready to place");
  }
  return std::nullopt;
}

bool has_its_subgroups(const Job& job) {
  const size_t policies = policies_of(job).size();
  for (uint32_t i = 0; i < policies; ++i) {
    const SubgroupPolicy policy(job, i);
    if (policy.whole_subgroups() < policy.subgroups_needed()) return false;
  }
  return true;
}

/// Whether without this pod a part of its subgroup would be left, or too few whole subgroups.
bool subgroup_needs(const Pod& pod, int32_t itself) {
  if (pod.subgroup == SCORIA_NO_SUBGROUP) return false;
  const scoria_subgroup& subgroup = pod.job->subgroups[pod.subgroup];
  const int32_t mates = subgroup.started - itself;
  if (mates > 0) return mates < subgroup.minimum;
  const SubgroupPolicy policy(*pod.job, subgroup.policy);
  return policy.whole_subgroups() - (subgroup.started >= subgroup.minimum ? 1 : 0) <
         policy.subgroups_needed();
}

class Gang : public GangRule, public SubgroupRule, public JobOrder, public VictimGuard {
 public:
  static Description describe() {
    return {.id = "gang",
            .summary =
                "A job starts with minMember pods, each role's minimum and its subgroups, or holds nothing",
            .arguments = {{"evict_whole", SCORIA_ARGUMENT_BOOLEAN, "true",
                           "Whether a whole gang may be evicted, when its surplus pods are not enough",
                           "gangpreempt.allowWholeBundle|gangreclaim.allowWholeBundle"}},
            .implements = {SCORIA_RULE_GANG, SCORIA_RULE_SUBGROUPS}};
  }

  Gang(Host /*host*/, Value arguments) : evict_whole_(arguments["evict_whole"].boolean().value_or(true)) {}

  Objection viable(const Job& job) override {
    if (job.started + job.waiting < job.min_member) {
      return concat("gang of ", job.min_member, " has only ", job.started + job.waiting,
                    " of its pods ready to place");
    }
    if (Objection objection = too_few_subgroups(job)) return objection;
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
           (!roles_count(job) || std::ranges::all_of(roles_of(job), has_minimum)) && has_its_subgroups(job);
  }

  uint32_t need(const Pod& pod, bool started) override {
    const Job& job = *pod.job;
    const scoria_role& role = job.roles[pod.role];
    const int32_t itself = started ? 1 : 0;
    if (role.started - itself < role.minimum && roles_count(job)) return SCORIA_NEED_FOR_ROLE;
    if (subgroup_needs(pod, itself)) return SCORIA_NEED_FOR_ROLE;
    return job.started - itself < job.min_member ? SCORIA_NEED_FOR_JOB : SCORIA_NEED_SURPLUS;
  }

  /// By the first policy that covers the pod.
  bool subgroup(scoria_subgroup_args& request) override {
    const Job& job = *request.pod->job;
    check_size_of_policies(job);
    for (uint32_t i = 0; i < policies_of(job).size(); ++i) {
      const SubgroupPolicy policy(job, i);
      std::optional<std::string> name = policy.subgroup_of(*request.pod);
      if (!name) continue;
      subgroup_name_ = std::move(*name);
      request.name = to_abi(subgroup_name_);
      request.policy = i;
      request.minimum = policy.size();
      return true;
    }
    return false;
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
  std::string subgroup_name_;
};

}  // namespace

SCORIA_EXPORT(Gang)

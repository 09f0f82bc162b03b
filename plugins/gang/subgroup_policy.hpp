// A PodGroup's subGroupPolicy.
#pragma once

#include "scoria/kit/selector.hpp"

namespace scoria {

inline Value policies_of(const Job& job) {
  return Value(job.object)["spec"]["subGroupPolicy"];
}

/// Whether it holds more values than are `left`, at any depth. It looks at no more than that.
inline bool has_more_values(Value value, int64_t& left) {
  left -= static_cast<int64_t>(value.size());
  return left < 0 ||
         std::any_of(value.begin(), value.end(), [&left](Value part) { return has_more_values(part, left); });
}

/// Each of a job's pods is held against its policies, so this throws Refusal if they are very large.
inline void check_size_of_policies(const Job& job) {
  constexpr int64_t most_values = 4096;
  if (int64_t left = most_values; has_more_values(policies_of(job), left))
    throw Refusal(
        concat("subGroupPolicy has more than the limit of ", most_values, " fields and list items"));
}

class SubgroupPolicy {
 public:
  SubgroupPolicy(const Job& job, uint32_t index)
      : job_(job), index_(index), policy_(policies_of(job).at(index)) {}

  std::string name() const {
    const std::string_view written = policy_["name"].text();
    return written.empty() ? concat("policy-", index_) : concat(written);
  }
  int32_t size() const { return std::max(count("subGroupSize"), 1); }
  int32_t subgroups_needed() const { return count("minSubGroups"); }

  /// Throws Refusal if it cannot be read.
  LabelSelector selector() const {
    try {
      return LabelSelector(policy_["labelSelector"]);
    } catch (const Refusal& refusal) {
      throw Refusal(concat("subGroupPolicy ", name(), ": ", refusal.what()));
    }
  }

  /// The name of the pod's subgroup, if the policy covers it.
  std::optional<std::string> subgroup_of(const Pod& pod) const {
    const LabelSelector covered = selector();
    const Value keys = policy_["matchLabelKeys"];
    if (keys.empty() || !(covered.absent() || covered.matches(pod.labels))) return std::nullopt;
    std::string subgroup = name();
    for (const Value key : keys) {
      const std::string_view value = Value(pod.labels)[key.text()].text();
      if (value.empty()) return std::nullopt;
      subgroup += concat("/", value);
    }
    return subgroup;
  }

  /// How many of its subgroups have their minimum, or with their waiting pods could have.
  int64_t whole_subgroups(bool with_waiting = false) const {
    return std::ranges::count_if(subgroups_of(job_), [&](const scoria_subgroup& each) {
      return each.policy == index_ && each.started + (with_waiting ? each.waiting : 0) >= each.minimum;
    });
  }

 private:
  int32_t count(std::string_view field) const {
    return parse_integer<int32_t>(policy_[field].text()).value_or(0);
  }

  const Job& job_;
  uint32_t index_;
  Value policy_;
};

}  // namespace scoria

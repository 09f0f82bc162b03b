#include "core/engine/ingest/workload_group.hpp"

#include "base/text.hpp"

namespace scoria::host {
namespace {

std::string problem_of(Value entry, int32_t min_member) {
  const Value policy = entry["policy"];
  if (policy["gang"] && min_member < 1) return "its minCount must be at least 1";
  const size_t known = policy["gang"] || policy["basic"] ? 1 : 0;
  return policy.size() == known && policy["gang"].size() <= 1 ? "" : "Scoria does not support its policy";
}

}  // namespace

std::optional<GroupObject> workload_group(const Cluster& cluster, const Job& job, Millis created) {
  const std::vector<std::string_view> names = split(job.name, '/');
  const std::string key = ObservedObject::key_of(group_kind(GroupApi::Workload).api_version, "Workload",
                                                 job.namespace_name, names.front());
  const Document* workload = find_in(cluster.observed, key);
  if (workload == nullptr || names.size() < 2) return std::nullopt;
  const Value metadata = workload->root()["metadata"];
  for (const Value entry : workload->root()["spec"]["podGroups"]) {
    if (entry["name"].text() != names[1]) continue;
    const int32_t min_member = parse_integer<int32_t>(entry["policy"]["gang"]["minCount"].text()).value_or(0);
    return GroupObject{
        .meta = {*workload, job.namespace_name, job.name, std::string(metadata["uid"].text()), created},
        .api = GroupApi::Workload,
        .queue_name = metadata["annotations"]["scheduling.volcano.sh/queue-name"].text(),
        .min_member = std::max(min_member, 0),
        .problem = problem_of(entry, min_member)};
  }
  return std::nullopt;
}

}  // namespace scoria::host

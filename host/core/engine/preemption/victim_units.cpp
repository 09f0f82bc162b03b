#include "core/engine/preemption/victim_units.hpp"

namespace scoria::host {
namespace {

bool is_lone(const Job& job) {
  return job.pods.size() == 1 && job.min_member <= 1;
}

}  // namespace

Harm VictimUnits::harm_of(const Pod& pod, const VictimClass& victim_class) const {
  if (!rights_.evicts()) return {.pods = 1};
  Harm harm = Harm::of(pod, context_.cluster.resources);
  harm.highest = victim_class;
  return harm;
}

bool VictimUnits::is_surplus(const Pod& pod) const {
  const Job& job = *pod.job;
  if (job.group && job.group->evicted_whole) return false;
  // Pods that are not bound yet may never be, so they cannot make another one surplus.
  if (job.view.started - job.count(PodState::Held) - job.count(PodState::Binding) <= job.min_member)
    return false;
  // Deleting a pod deletes the pods that it owns.
  return !context_.cluster.pods_owned.contains(pod.object.meta.uid) &&
         context_.gangs.need(pod) == Need::Surplus;
}

std::optional<VictimUnit> VictimUnits::smallest_with(Pod& pod, ResourceMask lacking) const {
  const std::optional<EvictionRights::Match> cover = rights_.cover(claimant_, pod, lacking);
  if (!cover) {
    if (!lingers(pod)) return std::nullopt;
    return VictimUnit{&pod, nullptr, VictimUnit::OnePod, {.lingers = true, .gone_in = pod.leaves_by}};
  }
  const Job& job = *pod.job;
  VictimUnit unit{&pod, cover->policy, VictimUnit::OnePod, harm_of(pod, cover->victim_class)};
  if (!rights_.evicts()) return unit;
  if (is_lone(job)) {
    unit.extent = VictimUnit::WholeGang;
    return unit;
  }
  unit.surplus = context_.victim_log.summary_of(job).surplus;
  if (unit.surplus == 0) return whole_gang(unit);
  // A pod that is being bound may soon be surplus, and is then worth waiting for.
  if (claimant_ == nullptr || pod.state() == PodState::Binding || is_surplus(pod)) return unit;
  if (pod.subgroup == no_subgroup || job.subgroups[pod.subgroup].started > job.view.started - job.min_member)
    return whole_gang(unit);
  unit.extent = VictimUnit::Subgroup;
  for (const Pod* mate : job.pods) {
    if (mate != &pod && unit.includes(*mate)) unit.harm.add(harm_of(*mate, cover->victim_class));
  }
  return unit;
}

std::optional<VictimUnit> VictimUnits::whole_gang(const VictimUnit& part) const {
  const Job& job = *part.pod->job;
  GangSummary summary = context_.victim_log.whole_summary_of(job);
  if (summary.pinned || (rights_.only_surplus && summary.whole.pods > 1)) return std::nullopt;
  Harm& harm = summary.whole;
  harm.highest = part.harm.highest;
  harm.highest.priority = std::max(job.priority, summary.top_priority);
  return VictimUnit{part.pod, part.policy, VictimUnit::WholeGang, harm};
}

void VictimUnits::list(const Node& node, ResourceMask lacking, std::vector<VictimUnit>& units) const {
  const auto first = static_cast<ptrdiff_t>(units.size());
  // A gang's unit is known by its earliest pod, whatever the order of the node's list.
  const auto add = [&](const VictimUnit& unit) {
    const auto same = [&](const VictimUnit& known) {
      return known.extent == unit.extent && known.includes(*unit.pod);
    };
    const bool alone = unit.extent == VictimUnit::OnePod || is_lone(*unit.pod->job);
    const auto known = alone ? units.end() : std::find_if(units.begin() + first, units.end(), same);
    if (known == units.end()) {
      units.push_back(unit);
    } else if (unit.pod->arrival < known->pod->arrival) {
      *known = unit;
    }
  };
  for (Pod* pod : node.pods) {
    const std::optional<VictimUnit> unit = smallest_with(*pod, lacking);
    if (!unit) continue;
    add(*unit);
    if (unit->extent == VictimUnit::WholeGang || unit->surplus >= GangSummary::ample_surplus) continue;
    if (const std::optional<VictimUnit> gang = whole_gang(*unit)) add(*gang);
  }
  std::sort(units.begin() + first, units.end(), [](const VictimUnit& a, const VictimUnit& b) {
    return std::tie(a.harm, b.pod->arrival, a.extent) < std::tie(b.harm, a.pod->arrival, b.extent);
  });
}

}  // namespace scoria::host

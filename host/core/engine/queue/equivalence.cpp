#include "core/engine/queue/equivalence.hpp"

#include "core/model/queue.hpp"

namespace scoria::host {
namespace {

/// A gang with more changes of kind among its pods is unlikely to have a twin.
constexpr int most_runs = 16;

uintptr_t address_of(const void* record) {
  return reinterpret_cast<uintptr_t>(record);
}

void append_run(std::string& key, int position, const Pod& first) {
  key += concat(' ', position, '@', address_of(first.shape.get()), first.may_preempt ? 'p' : '-',
                first.object.preemptable ? 'e' : '-', first.priority, ' ', first.role, ' ', first.subgroup);
  append_signature(key, first.object.priority_class);
  key += concat(first.run_time.is_limited() ? 'l' : '-', first.run_time.estimate > 0 ? 'x' : '-',
                first.object.grace_period);
}

}  // namespace

bool alike(const Pod& a, const Pod& b) {
  return a.shape == b.shape && a.subgroup == b.subgroup && a.grouping_fault == b.grouping_fault &&
         a.may_preempt == b.may_preempt && a.priority == b.priority &&
         a.object.preemptable == b.object.preemptable && a.object.priority_class == b.object.priority_class &&
         a.run_time == b.run_time;
}

std::string equivalence_key(const Job& job, const PendingReason& failure) {
  if ((job.backing_off && job.pods.empty()) || job.pending.size() != job.pods.size()) return {};
  const bool preemptable = !job.group || job.group->preemptable;
  std::string key =
      concat(address_of(job.queue), ' ', address_of(job.space), ' ', job.priority, ' ', job.min_member,
             job.may_preempt ? 'p' : '-', job.admitted ? 'a' : '-', job.backing_off ? 'b' : '-',
             preemptable ? 'e' : '-', failure.more_nodes_help ? 'n' : '-', job.pods.size());
  for (const auto [resource, quantity] : job.unmet) key += concat(' ', resource, '=', quantity.units());
  for (const scoria_role& role : job.roles) key += concat(' ', role.minimum, '/', role.waiting);
  for (const scoria_subgroup& each : job.subgroups)
    key += concat(' ', each.policy, ':', each.minimum, '/', each.waiting);

  const Pod* previous = nullptr;
  int position = 0;
  int runs = 0;
  for (const Pod* pod : job.pending) {
    ++position;
    if (previous != nullptr && alike(*pod, *previous) && pod->role == previous->role) continue;
    if (!pod->shape || pod->grouping_fault || ++runs > most_runs) return {};
    append_run(key, position, *pod);
    previous = pod;
  }
  if (job.confined() || !job.subgroups.empty()) {
    // The opening of the reason names the network limit, wherever the plugin found that.
    append_signature(key, std::string_view(failure.message).substr(0, failure.message.find(':')));
    if (job.group) append_signature(key, job.group->meta.document.root()["spec"]);
  }
  // A limit may tell pods of one shape apart, so it must have refused them in the same words.
  if (!lacks_nodes(failure.kind)) append_signature(key, failure.message);
  return key;
}

}  // namespace scoria::host

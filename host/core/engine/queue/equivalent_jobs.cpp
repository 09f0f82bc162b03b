#include "core/engine/queue/equivalent_jobs.hpp"

namespace scoria::host {
namespace {

/// All that a pod's turn depends on, besides its job.
auto traits_of(const Pod& pod) {
  return std::tie(pod.shape, pod.may_preempt, pod.object.priority_class, pod.grouping_fault);
}

uintptr_t address_of(const void* record) {
  return reinterpret_cast<uintptr_t>(record);
}

}  // namespace

/// Empty unless the job holds nothing, its pods are all alike, and nothing but room decides its turn.
std::string EquivalentJobs::key_of(const Job& job) const {
  const QueueingState& queueing = job.queueing;
  const bool plain = queueing.wake_on == WakeOn::Room && queueing.spent && job.pending_reason &&
                     !job.backing_off && job.pending.size() == job.pods.size() && !job.queue->object.fifo &&
                     !job.confined() && job.subgroups.empty();
  if (!plain) return {};

  const bool starving = job.starves_at && *job.starves_at <= context_.now();
  std::string key =
      concat(address_of(job.queue), " ", address_of(job.space), " ", job.priority, " ", job.min_member,
             job.may_preempt ? "p" : "-", job.admitted ? "a" : "-", starving ? "s" : "-",
             job.pending_reason->more_nodes_help ? "n" : "-", job.pods.size());
  for (const auto [resource, quantity] : job.unmet) key += concat(" ", resource, "=", quantity.units());
  for (const scoria_role& role : job.roles) key += concat(" ", role.minimum, "/", role.waiting);
  if (!job.pods.empty()) {
    const Pod& first = *job.pods.front();
    const auto like_first = [&](const Pod* pod) { return traits_of(*pod) == traits_of(first); };
    if (!first.shape || first.grouping_fault || !std::ranges::all_of(job.pods, like_first)) return {};
    key += concat(" ", address_of(first.shape.get()), first.may_preempt ? "p" : "-");
    append_signature(key, first.object.priority_class);
  }
  // A limit may tell pods of one shape apart, so it must have refused them in the same words.
  if (job.pending_reason->kind != PendingCause::Nodes) append_signature(key, job.pending_reason->message);
  return key;
}

bool EquivalentJobs::enrol(Job& job) {
  std::string key = key_of(job);
  if (key.empty()) return false;
  const Table::iterator home = by_key_.try_emplace(std::move(key)).first;
  home->second.insert(&job);
  homes_.emplace(&job, home);
  return true;
}

void EquivalentJobs::remove(Job& job) {
  const auto found = homes_.find(&job);
  if (found == homes_.end()) return;
  const Table::iterator home = found->second;
  homes_.erase(found);
  home->second.erase(&job);
  if (home->second.empty()) by_key_.erase(home);
}

std::vector<Job*> EquivalentJobs::members() const {
  std::vector<Job*> all;
  for (const auto& [key, members] : by_key_) all.insert(all.end(), members.begin(), members.end());
  return all;
}

std::vector<EquivalentJobs::Probe> EquivalentJobs::probes(
    const std::unordered_set<const Queue*>* queues) const {
  std::vector<Probe> firsts;
  for (const auto& [key, members] : by_key_) {
    Job* first = *members.begin();
    if (queues == nullptr || queues->contains(first->queue)) firsts.push_back({first, key});
  }
  return firsts;
}

void EquivalentJobs::send(const Probe& probe) {
  if (by_key_.contains(probe.key)) away_.emplace(probe.job, probe.key);
}

void EquivalentJobs::note_return(Job& job) {
  if (away_.empty()) return;
  if (auto entry = away_.extract(&job)) returned_.push_back({&job, std::move(entry.mapped())});
}

std::vector<EquivalentJobs::Probe> EquivalentJobs::followers() {
  std::vector<Probe> next;
  for (Probe& back : std::exchange(returned_, {})) {
    const auto home = by_key_.find(back.key);
    if (home == by_key_.end() || key_of(*back.job) == back.key) continue;
    Job* first = *home->second.begin();
    remove(*first);
    next.push_back({first, std::move(back.key)});
  }
  return next;
}

}  // namespace scoria::host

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
std::string Cohorts::likeness_of(const Job& job) const {
  const Progress& progress = job.progress;
  const bool plain = progress.cure == Cure::Room && progress.spent && job.wait && !progress.on_probation &&
                     job.pending.size() == job.pods.size() && !job.queue->object.fifo && !job.confined() &&
                     job.subgroups.empty();
  if (!plain) return {};

  const bool starving = progress.starves_at && *progress.starves_at <= context_.now();
  std::string likeness = concat(address_of(job.queue), " ", address_of(job.space), " ", job.priority, " ",
                                job.min_member, job.may_preempt ? "p" : "-", job.admitted ? "a" : "-",
                                starving ? "s" : "-", job.wait->more_nodes_help ? "n" : "-", job.pods.size());
  for (const auto [resource, quantity] : job.unmet) likeness += concat(" ", resource, "=", quantity.units());
  for (const scoria_role& role : job.roles) likeness += concat(" ", role.minimum, "/", role.waiting);
  if (!job.pods.empty()) {
    const Pod& first = *job.pods.front();
    const auto like_first = [&](const Pod* pod) { return traits_of(*pod) == traits_of(first); };
    if (!first.shape || first.grouping_fault || !std::ranges::all_of(job.pods, like_first)) return {};
    likeness += concat(" ", address_of(first.shape.get()), first.may_preempt ? "p" : "-");
    append_signature(likeness, first.object.priority_class);
  }
  // A limit may tell pods of one shape apart, so it must have refused them in the same words.
  if (job.wait->kind != WaitKind::Nodes) append_signature(likeness, job.wait->message);
  return likeness;
}

bool Cohorts::enrol(Job& job) {
  std::string likeness = likeness_of(job);
  if (likeness.empty()) return false;
  const Table::iterator home = by_likeness_.try_emplace(std::move(likeness)).first;
  home->second.insert(&job);
  homes_.emplace(&job, home);
  return true;
}

void Cohorts::remove(Job& job) {
  const auto found = homes_.find(&job);
  if (found == homes_.end()) return;
  const Table::iterator home = found->second;
  homes_.erase(found);
  home->second.erase(&job);
  if (home->second.empty()) by_likeness_.erase(home);
}

std::vector<Job*> Cohorts::members() const {
  std::vector<Job*> all;
  for (const auto& [likeness, members] : by_likeness_) all.insert(all.end(), members.begin(), members.end());
  return all;
}

std::vector<Cohorts::Scout> Cohorts::scouts(const std::unordered_set<const Queue*>* queues) const {
  std::vector<Scout> firsts;
  for (const auto& [likeness, members] : by_likeness_) {
    Job* first = *members.begin();
    if (queues == nullptr || queues->contains(first->queue)) firsts.push_back({first, likeness});
  }
  return firsts;
}

void Cohorts::send(const Scout& scout) {
  if (by_likeness_.contains(scout.likeness)) away_.emplace(scout.job, scout.likeness);
}

void Cohorts::note_return(Job& job) {
  if (away_.empty()) return;
  if (auto entry = away_.extract(&job)) returned_.push_back({&job, std::move(entry.mapped())});
}

std::vector<Cohorts::Scout> Cohorts::followers() {
  std::vector<Scout> next;
  for (Scout& back : std::exchange(returned_, {})) {
    const auto home = by_likeness_.find(back.likeness);
    if (home == by_likeness_.end() || likeness_of(*back.job) == back.likeness) continue;
    Job* first = *home->second.begin();
    remove(*first);
    next.push_back({first, std::move(back.likeness)});
  }
  return next;
}

}  // namespace scoria::host

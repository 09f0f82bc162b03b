#include "core/engine/queue/parked_jobs.hpp"

#include "core/engine/queue/equivalence.hpp"

namespace scoria::host {
namespace {

RunTime shortest_run_of(const Job& job) {
  RunTime shortest;
  const auto lower = [](Millis& least, Millis other) {
    least = least == 0 ? other : std::min(least, other > 0 ? other : least);
  };
  for (const Pod* pod : job.pending) {
    lower(shortest.limit, pod->run_time.limit);
    lower(shortest.deadline, pod->run_time.deadline);
    lower(shortest.estimate, pod->run_time.estimate);
  }
  return shortest;
}

}  // namespace

std::string ParkedJobs::key_of(const Job& job) const {
  const QueueingState& queueing = job.queueing;
  if (queueing.wake_on == WakeOn::OwnChange) return {};
  std::string key;
  if (queueing.spent && !queueing.alone && job.pending_reason && job.queue->stalled_head != &job) {
    const PendingReason& failure = queueing.failure ? *queueing.failure : *job.pending_reason;
    key = failure.kind == PendingCause::Order ? concat(job.queue->view.index, failure.message)
                                              : equivalence_key(job, failure);
  }
  if (key.empty() || job.preempts_again_at > context_.now()) return concat('#', job.id);
  return concat(static_cast<int>(queueing.wake_on), context_.timetable.was_displaced(job) ? 'd' : ' ', key);
}

void ParkedJobs::end_turn(Job& job) {
  leave(job);
  if (context_.settings.slow) return;
  std::string key = key_of(job);
  if (const auto entry = probes_.extract(&job)) {
    Class* probed = entry.mapped();
    std::erase(probed->probes, &job);
    if (probed->key != key) to_follow_.push_back(probed->key);
    if (probed->key == key && job.queueing.kept_out) pass_to_shorter(*probed, job);
    probed->forced &= probed->key != key;
    drop_if_unused(*probed);
  }
  if (!key.empty()) park(job, std::move(key));
}

/// The probe was kept out of room that a later job of its class may be short enough for.
void ParkedJobs::pass_to_shorter(Class& group, Job& probe) {
  const Millis now = context_.now();
  const Millis gap_ends = now + probe.queueing.gap;
  if (gap_ends <= now) return;
  const auto shorter =
      std::find_if(group.members.upper_bound(&probe), group.members.end(), [&](const Job* job) {
        const RunTime& run = job->queueing.shortest;
        return std::min(run.stops_at(now), run.expected_end(now)) <= gap_ends;
      });
  if (shorter != group.members.end()) shorter_probes_.push_back(send_probe(group, shorter));
}

void ParkedJobs::park(Job& job, std::string key) {
  if (context_.timetable.has_run_times) job.queueing.shortest = shortest_run_of(job);
  const auto [entry, added] = by_key_.try_emplace(key);
  Class& group = entry->second;
  if (!added) unfile(group);
  group.key = std::move(key);
  group.queue = job.queue;
  group.wake_on = job.queueing.wake_on;
  group.need = find_need_(job);
  // Whatever gives the sums room must then wake the class, and nothing else can.
  if (!group.need.met()) group.wake_on |= WakeOn::Anything;
  if (job.queueing.kept_out || job.queueing.may_move)
    group.wake_on |= WakeOn::Room | WakeOn::Crowding | WakeOn::Preemptee | WakeOn::Borrower | WakeOn::Shares;
  file(group);
  group.members.insert(&job);
  homes_.emplace(&job, &group);
}

void ParkedJobs::file(Class& group) {
  by_index_[group.need.index.get()].insert(&group);
  by_queue_[group.queue].insert(&group);
}

void ParkedJobs::unfile(Class& group) {
  const auto erase = [&](auto& table, auto key) {
    const auto entry = table.find(key);
    entry->second.erase(&group);
    if (entry->second.empty()) table.erase(entry);
  };
  erase(by_index_, group.need.index.get());
  erase(by_queue_, group.queue);
}

void ParkedJobs::drop_if_unused(Class& group) {
  if (!group.members.empty() || !group.probes.empty()) return;
  unfile(group);
  erase_from(by_key_, group.key);
}

void ParkedJobs::leave(Job& job) {
  if (homes_.empty()) return;
  const auto entry = homes_.extract(&job);
  if (entry.empty()) return;
  entry.mapped()->members.erase(&job);
  drop_if_unused(*entry.mapped());
}

void ParkedJobs::remove(Job& job) {
  leave(job);
  if (probes_.empty()) return;
  const auto entry = probes_.extract(&job);
  if (entry.empty()) return;
  std::erase(entry.mapped()->probes, &job);
  std::erase(shorter_probes_, &job);
  to_follow_.push_back(entry.mapped()->key);
  drop_if_unused(*entry.mapped());
}

std::vector<Job*> ParkedJobs::all() const {
  std::vector<Job*> jobs;
  for (const auto& [key, group] : by_key_)
    jobs.insert(jobs.end(), group.members.begin(), group.members.end());
  return jobs;
}

bool ParkedJobs::concerns(const Class& group, const Events& events) {
  if (group.members.empty()) return false;
  if (overlap(group.wake_on, events.kinds)) return true;
  if (!overlap(group.wake_on, WakeOn::Preemptee) || events.preemptees.empty()) return false;
  const auto lowest = events.preemptees.find(group.queue);
  return lowest != events.preemptees.end() && lowest->second < (*group.members.begin())->priority;
}

std::vector<Job*> ParkedJobs::take_probes(const Events& events) {
  if (by_key_.empty()) return {};
  std::vector<Class*> due;
  // Rights also follow the cluster's total and the sizes of its cards.
  if (overlap(events.kinds, WakeOn::Cluster)) review_rights(context_.cluster.queues.root(), true, due);
  for (const auto& [queue, of_every_job] : events.rights) review_rights(*queue, of_every_job, due);
  for (const auto& [index, groups] : by_index_) {
    for (Class* group : groups) {
      if (!group->need.met()) break;
      if (concerns(*group, events)) due.push_back(group);
    }
  }
  for (const Queue* queue : events.turns) {
    const auto groups = by_queue_.find(queue);
    if (groups == by_queue_.end()) continue;
    for (Class* group : groups->second) {
      if (!overlap(group->wake_on, WakeOn::Turn)) continue;
      group->forced = true;
      due.push_back(group);
    }
  }
  return send_probes(due);
}

/// New rights come with another index.
void ParkedJobs::review_rights(const Queue& queue, bool of_every_job, std::vector<Class*>& due) {
  for (const Queue* child : queue.children) review_rights(*child, of_every_job, due);
  if (queue.jobs_by_priority.size() < (of_every_job ? 1U : 2U)) return;
  const auto groups = by_queue_.find(&queue);
  if (groups == by_queue_.end()) return;
  for (Class* group : std::vector(groups->second.begin(), groups->second.end())) {
    if (group->members.empty() || group->wake_on == WakeOn::Turn) continue;
    RoomNeed need = group->need.index ? find_need_(**group->members.begin()) : RoomNeed();
    const bool changed = need.index != group->need.index;
    if (changed) {
      unfile(*group);
      group->need = std::move(need);
      group->wake_on |= WakeOn::Anything;
      file(*group);
    }
    const bool may_gain = (!group->need.index || overlap(group->wake_on, WakeOn::Borrower)) &&
                          (of_every_job || overlap(group->wake_on, WakeOn::Preemptee));
    if ((changed || may_gain) && group->need.met()) due.push_back(group);
  }
}

std::vector<Job*> ParkedJobs::take_followers() {
  if (to_follow_.empty()) return std::exchange(shorter_probes_, {});
  std::vector<Class*> due;
  for (const std::string& key : std::exchange(to_follow_, {})) {
    Class* group = find_in(by_key_, key);
    if (group == nullptr) continue;
    if (group->forced || group->need.met()) {
      due.push_back(group);
    } else {
      group->wake_on |= WakeOn::Anything;
    }
  }
  std::vector<Job*> jobs = send_probes(due);
  jobs.insert(jobs.end(), shorter_probes_.begin(), shorter_probes_.end());
  shorter_probes_.clear();
  return jobs;
}

Job* ParkedJobs::send_probe(Class& group, std::set<Job*, TriedFirst>::iterator member) {
  Job* job = group.members.extract(member).value();
  homes_.erase(job);
  group.probes.push_back(job);
  probes_.emplace(job, &group);
  return job;
}

void ParkedJobs::sort_again(const Queue& queue, const std::function<void(Job&)>& set_keys) {
  const auto groups = by_queue_.find(&queue);
  if (groups == by_queue_.end()) return;
  for (Class* group : groups->second) {
    for (Job* job : std::exchange(group->members, {})) {
      set_keys(*job);
      group->members.insert(job);
    }
  }
}

std::vector<Job*> ParkedJobs::send_probes(const std::vector<Class*>& groups) {
  std::vector<Job*> jobs;
  for (Class* group : groups) {
    if (group->members.empty()) continue;
    Job* first = *group->members.begin();
    // A probe that is still to have its turn will see these events too.
    if (std::ranges::any_of(group->probes, [&](const Job* probe) { return TriedFirst()(probe, first); }))
      continue;
    jobs.push_back(send_probe(*group, group->members.begin()));
  }
  return jobs;
}

}  // namespace scoria::host

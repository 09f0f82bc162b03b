// Moves jobs through admission, their phases and their time-outs. Only it writes a job's DurableJobState.
#pragma once

#include "core/engine/state/gang_rules.hpp"
#include "core/engine/state/wakeups.hpp"
#include "core/model/ledger.hpp"
#include "core/model/settings.hpp"

namespace scoria::host {

/// An event that changes what is admitted or approved leaves the job's reservation stale until recompute().
class JobLifecycle {
 public:
  JobLifecycle(const Cluster& cluster, const Settings& settings, Ledger& ledger, const GangRules& gangs,
               Wakeups& wakeups)
      : cluster_(cluster), settings_(settings), ledger_(ledger), gangs_(gangs), wakeups_(wakeups) {}

  void created(Job& job) const { job.first_seen = cluster_.now(); }
  /// A PodGroup's phase counts only when it is first seen. Anyone can write it, so the job reserves nothing
  /// until the Enqueuer has checked it.
  static void group_first_seen(Job& job, GroupPhase phase);
  static void found_running(Job& job) { job.has_run = true; }
  static void left_to_others(Job& job) { job.phase = GroupPhase::Completed; }
  static void queue_changed(Job& job);
  void dropped(Job& job);

  /// The limits have room for all that the job still needs.
  static void approve(Job& job) { job.approved = job.unmet; }
  /// A job that is backing off is admitted only by starting.
  static void admit(Job& job) { job.admitted = !job.backing_off; }
  static void approve_growth(Job& job) { job.approved.raise_to(job.unmet); }
  static void deny_growth(Job& job) { job.denied = job.unmet; }
  /// The job loses its admission, or only its reservation if it has placed pods. This also recomputes.
  void deny(Job& job);
  /// The job loses its admission until the moment that it can start, or until it lacks pods.
  void back_off(Job& job);
  /// Changes the job's reservation tentatively, and wakes nobody. A second call changes it back.
  void swap_approved(Job& job, Resources& approved);

  /// The job has a reservation, which keeps its quota for it and lets other jobs use that meanwhile.
  void admit_by_reservation(Job& job);
  void pause_preemption(Job& job, Millis pause) { job.preempts_again_at = wakeups_.wake_after(pause, job); }

  /// A controller that restarts the whole job does so about when the victim leaves.
  static void lost_pod_by_eviction(Job& job, Millis leaves_by) {
    constexpr Millis reaction_time = 60'000;
    job.may_restart_until = (Quantity(leaves_by) + Quantity(reaction_time)).units();
  }

  /// Works out what the job reserves, outside any transaction.
  void recompute(Job& job);
  /// Applies the job's time-outs and sets its phase. False if it has completed, or has nothing to place.
  bool advance(Job& job);
  static void update_phase(Job& job);
  /// Whether a gang that is only partly bound has run out of time to become whole.
  bool must_roll_back(const Job& job) const;
  static void put_off_rollback(Job& job) { job.rolls_back_at.reset(); }

  static void inherit_history(Job& job, const Job& old);
  void inherit(Job& job, const Job& old, const ResourceTable& old_resources) const;

  const std::set<Job*, ByArrival>& reservers() const { return reservers_; }
  /// The admitted jobs that would reserve more, and have yet to ask.
  const std::set<Job*, ByArrival>& unapproved() const { return unapproved_; }

 private:
  void update_admission(Job& job, bool whole);
  void update_reservation(Job& job);
  void update_rollback(Job& job, bool whole);
  bool lacks_pods(const Job& job) const;

  const Cluster& cluster_;
  const Settings& settings_;
  Ledger& ledger_;
  const GangRules& gangs_;
  Wakeups& wakeups_;
  std::set<Job*, ByArrival> reservers_;
  std::set<Job*, ByArrival> unapproved_;
};

}  // namespace scoria::host

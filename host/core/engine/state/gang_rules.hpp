// Combines the gang plugins' answers on whether a job has enough pods to run, which is to be whole.
#pragma once

#include <algorithm>
#include <span>

#include "core/hooks/hooks.hpp"

namespace scoria::host {

class GangRules {
 public:
  explicit GangRules(const Hooks& hooks) : hooks_(hooks) {}

  bool plugins_agree(const Job& job) const {
    return std::ranges::all_of(hooks_.gangs, [&job](const auto& gang) { return gang->whole(job); });
  }
  /// Whatever the plugins say, a job needs one pod to be whole.
  bool whole(const Job& job) const { return job.view.started > 0 && plugins_agree(job); }
  /// Whether the job is whole without counting on pods that are only held.
  bool has_started(const Job& job) const { return !job.held_whole && whole(job); }

  /// Whether the job of these pods is whole, and so are their subgroups.
  bool may_run(std::span<Pod* const> pods) const {
    const Job& job = *pods.front()->job;
    return whole(job) &&
           std::ranges::all_of(pods, [&](const Pod* pod) { return job.lack_of(pod->subgroup) == 0; });
  }

  /// Fails if the job would not be whole even with all its waiting pods started.
  Status viability(const Job& job) const {
    for (const auto& gang : hooks_.gangs) {
      if (Status status = gang->viable(job); !status.ok()) return status;
    }
    return {};
  }

  Need need(const Pod& pod) const {
    const bool started = pod.state() != PodState::Pending;
    Need most = pod.job->view.started == 0 ? Need::ForJob : Need::Surplus;
    for (const auto& gang : hooks_.gangs) most = std::max(most, gang->need(pod, started));
    return most;
  }

 private:
  const Hooks& hooks_;
};

}  // namespace scoria::host

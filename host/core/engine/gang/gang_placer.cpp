#include "core/engine/gang/gang_placer.hpp"

#include "core/engine/gang/backtracking.hpp"
#include "core/engine/gang/topology_search.hpp"

namespace scoria::host {
namespace {

/// How many other places are tried for a gang whose members seek each other.
constexpr int most_fresh_starts = 32;

FillStatus place_in(PlacementRun& run, Pod& pod, const Domain* domain) {
  const Placer::Scope scope(run.framework().placer, domain);
  return run.place(pod);
}

template <typename Pods>
std::vector<Pod*> pending_mates(const Pods& pods, const Pod& pod) {
  std::vector<Pod*> mates;
  std::ranges::copy_if(pods, std::back_inserter(mates), [&](const Pod* other) {
    return other->subgroup == pod.subgroup && other->state() == PodState::Pending;
  });
  return mates;
}

/// Fails if the subgroup cannot take more pods now, whatever room there is.
SchedulingStatus check_subgroup(const PodSet& pod_set) {
  const scoria_subgroup& subgroup = pod_set.job.subgroups[pod_set.subgroup];
  const auto held = std::ranges::count_if(pod_set.job.held, [&](const Pod* pod) {
    return pod->subgroup == pod_set.subgroup && pod->state() == PodState::Held;
  });
  if (held > 0 && subgroup.started - held < subgroup.minimum) {
    return must_wait(
        PendingCause::Eviction,
        concat("subgroup ", subgroup.name, " starts once the pods that are being evicted for it have gone"));
  }
  if (std::ssize(pod_set.pods) >= pod_set.count) return {};
  return must_wait(PendingCause::Gang,
                   concat("subgroup ", subgroup.name, " of ", subgroup.minimum, " has only ",
                          subgroup.started + std::ssize(pod_set.pods), " of its pods ready to place"));
}

/// Places one pod set within one domain. The search is greedy, with three kinds of retry:
///
/// 1. A try goes over the pods in passes, those that a role's minimum needs first. It stops once enough are
///    placed, or more have failed than the set can spare. A pod with affinity to its peers may fail only
///    because none is placed yet, so the try goes round again whenever a pod was placed after such a failure.
/// 2. If pods of several shapes were tried, small ones may have taken the only nodes that a large one
///    fits. So a second try starts with the shape of the first pod that failed.
/// 3. A gang with affinity to itself goes wherever its first pod does. After such a try fails, AffinitySeeds
///    rules that place out, and a fresh start puts the first pod elsewhere, up to `most_fresh_starts` times.
///
/// Each failed try is undone. A failure reports the first try, or a fresh start that placed more pods.
class GangPlacer {
 public:
  GangPlacer(PlacementRun& run, const PodSet& pod_set, const Domain* domain)
      : run_(run), pod_set_(pod_set), job_(pod_set.job), domain_(domain) {}

  FillStatus run() {
    FillStatus result = try_once(nullptr);
    if (result.ok() || misfit_ == nullptr) return result;
    Pod& misfit = *misfit_;
    const bool mixed =
        !std::ranges::all_of(pod_set_.pods, [&](Pod* pod) { return same_shape(*pod, misfit); });
    // Then another job's placement could make this greedy search go another way.
    const bool has_inter_pod_rules = result.placed > 0 && misfit.shape->is_volatile;
    if (mixed || order_matters_ || has_inter_pod_rules) run_.note(WakeOn::Room | WakeOn::Placement);
    // Smaller pods may have taken the only nodes that the misfit can use.
    if (mixed && result.placed > 0 && try_once(&misfit).ok()) return {};
    for (int starts = 0; starts < most_fresh_starts && std::exchange(ruled_out_more_, false); ++starts) {
      fresh_start_ = true;
      FillStatus again = try_once(nullptr);
      if (again.ok() || again.placed > result.placed) result = std::move(again);
      if (result.ok()) break;
    }
    return result;
  }

 private:
  enum class Filled : uint8_t { NotYet, Enough, Never };

  int32_t placed() const { return job_.view.started - started_before_; }
  bool enough() const {
    return pod_set_.until_whole ? run_.framework().context.gangs.whole(job_) : placed() >= pod_set_.count;
  }
  bool same_shape(Pod& a, Pod& b) const {
    Shapes& shapes = run_.framework().shapes;
    return shapes.of(a)->signature == shapes.of(b)->signature;
  }

  /// Pods like `goes_first` are tried before the others that are needed as much.
  FillStatus try_once(Pod* goes_first) {
    first_reason_.reset();
    misfit_ = first_placed_ = last_failed_ = nullptr;
    Filled filled = Filled::NotYet;
    do {
      seeker_ = nullptr;
      peer_came_ = false;
      filled = go_round(goes_first);
    } while (filled == Filled::NotYet && peer_came_);
    if (filled == Filled::Enough) return {};

    if (seeker_ != nullptr && first_placed_ != nullptr) {
      if (!seeds_) seeds_.emplace(run_.framework(), domain_);
      seeds_->rule_out(pod_set_.pods, *first_placed_, *seeker_);
      ruled_out_more_ = !seeds_->left().nodes.empty();
    }
    FillStatus result(first_reason_, placed());
    run_.undo_to(start_);
    if (first_reason_) return result;
    return FillStatus::untried(PendingCause::Gang,
                               "its gang would not be whole even with all its pods placed");
  }

  Filled go_round(Pod* goes_first) {
    Filled filled = Filled::NotYet;
    for (const Need least : {Need::ForRole, pod_set_.until_whole ? Need::ForJob : Need::Surplus}) {
      if (filled == Filled::NotYet && goes_first != nullptr) filled = pass(least, goes_first);
      if (filled == Filled::NotYet) filled = pass(least, nullptr);
    }
    return filled;
  }

  /// Tries each pod that the job needs at least this much, and that is like `only` if there is one.
  Filled pass(Need least, Pod* only) {
    auto spare = std::ssize(pod_set_.pods) - pod_set_.count;
    std::set<uint32_t> failed_subgroups;
    for (Pod* pod : pod_set_.pods) {
      if (pod->state() != PodState::Pending || (only != nullptr && !same_shape(*pod, *only))) continue;
      if (run_.framework().context.gangs.need(*pod) < least) continue;
      if (!failed_subgroups.contains(pod->subgroup) && place_member(*pod)) {
        if (enough()) return Filled::Enough;
        continue;
      }
      if (starts_subgroup(*pod)) failed_subgroups.insert(pod->subgroup);
      if (seeks_peers(*pod)) {
        seeker_ = pod;  // Its peer may come later.
      } else if (--spare < 0) {
        return Filled::Never;
      }
    }
    return Filled::NotYet;
  }

  bool starts_subgroup(const Pod& pod) const {
    return pod_set_.subgroup == no_subgroup && job_.lack_of(pod.subgroup) > 0;
  }

  bool place_member(Pod& pod) {
    const bool hopeless = last_failed_ != nullptr && last_failed_->subgroup == pod.subgroup &&
                          last_failed_->may_preempt == pod.may_preempt && !last_failed_->grouping_fault &&
                          same_shape(*last_failed_, pod);
    if (hopeless) return false;
    FillStatus result = fresh_start_ && placed() == 0 ? place_first(pod) : place_with_mates(pod, domain_);
    if (!result.ok()) {
      last_failed_ = &pod;
      if (!first_reason_) first_reason_ = std::move(result.pending_reason);
      if (misfit_ == nullptr) misfit_ = &pod;
      return false;
    }
    last_failed_ = nullptr;
    peer_came_ |= seeker_ != nullptr;
    order_matters_ |= !pod.allocation.grants.empty() || pod.subgroup != pod_set_.subgroup;
    if (first_placed_ == nullptr && pod.allocation.node != nullptr) first_placed_ = &pod;
    return true;
  }

  FillStatus place_first(Pod& pod) {
    const Domain roomier = seeds_->roomier(pod);
    return place_with_mates(pod, &roomier).ok() ? FillStatus() : place_with_mates(pod, &seeds_->left());
  }

  FillStatus place_with_mates(Pod& pod, const Domain* domain) {
    if (pod.subgroup == pod_set_.subgroup) return place_in(run_, pod, domain);
    const bool needs_all = std::ssize(pod_set_.pods) == pod_set_.count;
    const int32_t lack = job_.lack_of(pod.subgroup);
    PodSet mates{job_, needs_all || lack > 0 ? pending_mates(pod_set_.pods, pod) : std::vector{&pod}};
    mates.count = std::max(needs_all ? static_cast<int32_t>(mates.pods.size()) : 1, lack);
    mates.subgroup = pod.subgroup;
    if (const SchedulingStatus status = check_subgroup(mates); !status.ok())
      return FillStatus(status.pending_reason);
    return fill(run_, mates, domain);
  }

  PlacementRun& run_;
  const PodSet& pod_set_;
  const Job& job_;
  const Domain* domain_;
  const Transaction::Mark start_ = run_.mark();
  const int32_t started_before_ = job_.view.started;
  bool order_matters_ = false;

  // These members describe the present try.
  SharedPendingReason first_reason_;
  Pod* misfit_ = nullptr;  ///< The first pod that failed.
  Pod* first_placed_ = nullptr;
  Pod* last_failed_ = nullptr;  ///< The last pod that failed, if nothing was placed since.
  Pod* seeker_ = nullptr;       ///< A pod that failed in this round, and has affinity to its peers.
  bool peer_came_ = false;      ///< Another pod was placed after `seeker_` failed.

  std::optional<AffinitySeeds> seeds_;
  bool ruled_out_more_ = false;
  bool fresh_start_ = false;
};

SchedulingStatus with_wake_on(const PlacementRun& run, FillStatus result) {
  return result.ok() ? SchedulingStatus() : SchedulingStatus(std::move(result.pending_reason), run.wake_on());
}

}  // namespace

FillStatus fill(PlacementRun& run, const PodSet& pod_set, const Domain* within) {
  return search_domains(run, pod_set, within,
                        [&](const Domain* domain) { return GangPlacer(run, pod_set, domain).run(); });
}

PodSet pod_set_with(Pod& pod) {
  const Job& job = *pod.job;
  const int32_t lack = job.lack_of(pod.subgroup);
  return lack > 0 ? PodSet{job, pending_mates(job.pending, pod), lack} : PodSet{job, {&pod}};
}

SchedulingStatus place_in_free_room(const Framework& framework, const PodSet& pod_set,
                                    Transaction& transaction) {
  PlacementRun run(framework, transaction);
  FillStatus result = fill(run, pod_set);
  if (result.ok() || result.pending_reason->kind != PendingCause::Nodes)
    return with_wake_on(run, std::move(result));
  for (Pod* pod : pod_set.pods) framework.shapes.of(*pod);
  if (!Backtracking::could_help(pod_set)) return with_wake_on(run, std::move(result));
  const Backtracking::Result found = Backtracking(framework, pod_set, transaction).run();
  if (found == Backtracking::Result::Placed) return {};
  if (found == Backtracking::Result::OutOfBudget) {
    run.note(WakeOn::Room | WakeOn::Placement);
    result.pending_reason = reworded(
        *result.pending_reason,
        concat(result.pending_reason->message, "; the search for another arrangement ran out of budget"));
  }
  return with_wake_on(run, std::move(result));
}

SchedulingStatus place_in_free_room(const Framework& framework, Pod& pod, Transaction& transaction) {
  if (pod.subgroup != no_subgroup || pod.job->confined())
    return place_in_free_room(framework, pod_set_with(pod), transaction);
  PlacementRun run(framework, transaction);
  return with_wake_on(run, place_in(run, pod, nullptr));
}

}  // namespace scoria::host

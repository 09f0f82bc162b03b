#include "core/engine/gang/gang_placer.hpp"

#include "core/engine/gang/topology_search.hpp"

namespace scoria::host {
namespace {

/// How many other places are tried for a gang whose members seek each other.
constexpr int most_fresh_starts = 32;

FillResult place_in(Trial& trial, Pod& pod, const Domain* domain) {
  const Placer::Scope scope(trial.tools().placer, domain);
  return trial.place(pod) ? FillResult() : Shortfall{trial.account_for_miss(pod)};
}

template <typename Pods>
std::vector<Pod*> pending_mates(const Pods& pods, const Pod& pod) {
  std::vector<Pod*> mates;
  std::ranges::copy_if(pods, std::back_inserter(mates), [&](const Pod* other) {
    return other->subgroup == pod.subgroup && other->state() == PodState::Pending;
  });
  return mates;
}

/// Why the party's subgroup cannot take more pods now, whatever room there is. Null if it can.
SharedWait subgroup_blocker(const Party& party) {
  const scoria_subgroup& subgroup = party.job.subgroups[party.subgroup];
  const auto held = std::ranges::count_if(party.job.held, [&](const Pod* pod) {
    return pod->subgroup == party.subgroup && pod->state() == PodState::Held;
  });
  if (held > 0 && subgroup.started - held < subgroup.minimum) {
    return make_wait(
        WaitKind::Eviction,
        concat("subgroup ", subgroup.name, " starts once the pods that are being evicted for it have gone"));
  }
  if (std::ssize(party.pods) >= party.count) return nullptr;
  return make_wait(WaitKind::Gang,
                   concat("subgroup ", subgroup.name, " of ", subgroup.minimum, " has only ",
                          subgroup.started + std::ssize(party.pods), " of its pods ready to place"));
}

/// Places one party within one domain.
class DomainFiller {
 public:
  DomainFiller(Trial& trial, const Party& party, const Domain* domain)
      : trial_(trial), party_(party), job_(party.job), domain_(domain) {}

  FillResult run() {
    FillResult shortfall = try_once(nullptr);
    if (!shortfall || misfit_ == nullptr) return shortfall;
    Pod& misfit = *misfit_;
    const bool mixed = !std::ranges::all_of(party_.pods, [&](Pod* pod) { return same_shape(*pod, misfit); });
    // Then another job's placement could make this greedy search go another way.
    if (mixed || order_matters_) trial_.note(Cure::Anything);
    // Smaller pods may have taken the only nodes that the misfit can use.
    if (mixed && shortfall->placed > 0 && !try_once(&misfit)) return std::nullopt;
    for (int starts = 0; starts < most_fresh_starts && std::exchange(ruled_out_more_, false); ++starts) {
      fresh_start_ = true;
      FillResult again = try_once(nullptr);
      if (!again || again->placed > shortfall->placed) shortfall = std::move(again);
      if (!shortfall) break;
    }
    return shortfall;
  }

 private:
  enum class Filled : uint8_t { NotYet, Enough, Never };

  int32_t placed() const { return job_.view.started - started_before_; }
  bool enough() const {
    return party_.until_whole ? trial_.tools().context.whole(job_) : placed() >= party_.count;
  }
  bool same_shape(Pod& a, Pod& b) const {
    Shapes& shapes = trial_.tools().shapes;
    return shapes.of(a)->signature == shapes.of(b)->signature;
  }

  /// Pods like `goes_first` are tried before the others that are needed as much.
  FillResult try_once(Pod* goes_first) {
    first_wait_.reset();
    misfit_ = first_placed_ = last_failed_ = nullptr;
    Filled filled = Filled::NotYet;
    do {
      seeker_ = nullptr;
      peer_came_ = false;
      filled = go_round(goes_first);
    } while (filled == Filled::NotYet && peer_came_);
    if (filled == Filled::Enough) return std::nullopt;

    if (seeker_ != nullptr && first_placed_ != nullptr) {
      if (!first_nodes_) first_nodes_.emplace(trial_.tools(), domain_);
      first_nodes_->rule_out(party_.pods, *first_placed_, *seeker_);
      ruled_out_more_ = !first_nodes_->left().nodes.empty();
    }
    Shortfall shortfall{first_wait_, placed()};
    trial_.undo_to(start_);
    if (first_wait_) return shortfall;
    return Shortfall{
        .wait = make_wait(WaitKind::Gang, "its gang would not be whole even with all its pods placed"),
        .tried = false};
  }

  Filled go_round(Pod* goes_first) {
    Filled filled = Filled::NotYet;
    for (const Need least : {Need::ForRole, party_.until_whole ? Need::ForJob : Need::Surplus}) {
      if (filled == Filled::NotYet && goes_first != nullptr) filled = pass(least, goes_first);
      if (filled == Filled::NotYet) filled = pass(least, nullptr);
    }
    return filled;
  }

  /// Over the pods that the job needs at least this much, and that are like `only` if there is one.
  Filled pass(Need least, Pod* only) {
    auto spare = std::ssize(party_.pods) - party_.count;
    std::set<uint32_t> failed_subgroups;
    for (Pod* pod : party_.pods) {
      if (pod->state() != PodState::Pending || (only != nullptr && !same_shape(*pod, *only))) continue;
      if (trial_.tools().context.need(*pod) < least) continue;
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
    return party_.subgroup == no_subgroup && job_.lack_of(pod.subgroup) > 0;
  }

  bool place_member(Pod& pod) {
    const bool hopeless = last_failed_ != nullptr && last_failed_->subgroup == pod.subgroup &&
                          last_failed_->may_preempt == pod.may_preempt && !last_failed_->grouping_fault &&
                          same_shape(*last_failed_, pod);
    if (hopeless) return false;
    FillResult shortfall = fresh_start_ && placed() == 0 ? place_first(pod) : place_with_mates(pod, domain_);
    if (shortfall) {
      last_failed_ = &pod;
      if (!first_wait_) first_wait_ = std::move(shortfall->wait);
      if (misfit_ == nullptr) misfit_ = &pod;
      return false;
    }
    last_failed_ = nullptr;
    peer_came_ |= seeker_ != nullptr;
    order_matters_ |= !pod.holding.grants.empty() || pod.subgroup != party_.subgroup;
    if (first_placed_ == nullptr && pod.holding.node != nullptr) first_placed_ = &pod;
    return true;
  }

  FillResult place_first(Pod& pod) {
    const Domain roomier = first_nodes_->roomier(pod);
    return place_with_mates(pod, &roomier) ? place_with_mates(pod, &first_nodes_->left()) : std::nullopt;
  }

  FillResult place_with_mates(Pod& pod, const Domain* domain) {
    if (pod.subgroup == party_.subgroup) return place_in(trial_, pod, domain);
    const bool needs_all = std::ssize(party_.pods) == party_.count;
    const int32_t lack = job_.lack_of(pod.subgroup);
    Party mates{job_, needs_all || lack > 0 ? pending_mates(party_.pods, pod) : std::vector{&pod}};
    mates.count = std::max(needs_all ? static_cast<int32_t>(mates.pods.size()) : 1, lack);
    mates.subgroup = pod.subgroup;
    if (SharedWait wait = subgroup_blocker(mates)) return Shortfall{std::move(wait)};
    return fill(trial_, mates, domain);
  }

  Trial& trial_;
  const Party& party_;
  const Job& job_;
  const Domain* domain_;
  const Transaction::Mark start_ = trial_.mark();
  const int32_t started_before_ = job_.view.started;
  bool order_matters_ = false;

  // Of the present try.
  SharedWait first_wait_;
  Pod* misfit_ = nullptr;  ///< The first that failed.
  Pod* first_placed_ = nullptr;
  Pod* last_failed_ = nullptr;  ///< If nothing was placed since.
  Pod* seeker_ = nullptr;       ///< One that failed in this round, and seeks peers.
  bool peer_came_ = false;      ///< Another was placed after that.

  std::optional<FirstNodes> first_nodes_;
  bool ruled_out_more_ = false;
  bool fresh_start_ = false;
};

std::optional<Failure> failure_of(const Trial& trial, FillResult shortfall) {
  return shortfall ? std::optional(Failure{std::move(shortfall->wait), trial.cure()}) : std::nullopt;
}

}  // namespace

FillResult fill(Trial& trial, const Party& party, const Domain* within) {
  return search_domains(trial, party, within,
                        [&](const Domain* domain) { return DomainFiller(trial, party, domain).run(); });
}

FillResult fill_with_pod(Trial& trial, Pod& pod) {
  if (stands_alone(pod)) return place_in(trial, pod, nullptr);
  const Job& job = *pod.job;
  const int32_t lack = job.lack_of(pod.subgroup);
  return fill(trial, lack > 0 ? Party{job, pending_mates(job.pending, pod), lack} : Party{job, {&pod}});
}

std::optional<Failure> place_in_free_room(const Tools& tools, const Party& party, Transaction& transaction) {
  Trial trial(tools, transaction);
  return failure_of(trial, fill(trial, party));
}

std::optional<Failure> place_in_free_room(const Tools& tools, Pod& pod, Transaction& transaction) {
  Trial trial(tools, transaction);
  return failure_of(trial, fill_with_pod(trial, pod));
}

}  // namespace scoria::host

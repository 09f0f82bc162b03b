#include "core/engine/time/start_plan.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/preemption/limit_relief.hpp"
#include "core/engine/preemption/node_indexes.hpp"
#include "core/engine/time/room_guard.hpp"

namespace scoria::host {
namespace {

bool is_over_capability(const QuotaStatus& objection, Amounts claim) {
  return objection.full_queue != nullptr &&
         objection.full_queue->object.capability.find(objection.short_of).value_or(Quantity::unlimited()) <
             claim[objection.short_of];
}

bool is_overfull(const ResourceTable& resources, const Node& node, const Pod& pod) {
  return std::any_of(pod.request().begin(), pod.request().end(), [&](Amount wanted) {
    return !resources.may_be_unlisted(wanted.resource) &&
           node.used[wanted.resource] > node.object.allocatable[wanted.resource];
  });
}

/// The sums say which pods to wait for first. The real placement then has the last word, so every rule holds.
class StartSearch {
 public:
  StartSearch(const Framework& framework, const Job& job, PlanScope scope, std::optional<Wait> longest)
      : framework_(framework),
        job_(job),
        scope_(scope),
        longest_(longest),
        guard_(framework, job,
               scope == PlanScope::AllNodes ? RoomGuard::Mode::NoReservations : RoomGuard::Mode::Planning) {
    guard_.heeds_kept_room = scope != PlanScope::AllNodes;
  }

  std::optional<Reservation> run() {
    const Footprint footprint(context_.cluster, framework_.shapes, gang_);
    plan_.index = framework_.indexes.openings(footprint);
    plan_.copies = std::max(footprint.count(), 1);
    plan_.charge =
        gang_.least_sum([this](Pod& pod) -> Amounts { return framework_.shapes.of(pod)->least_charge; });
    const QuotaStatus objection = ask_limits();
    if (!objection.ok() && (!objection.eviction_helps || is_over_capability(objection, plan_.charge)))
      return std::nullopt;
    plan_.awaits_quota = !objection.ok();
    framework_.placer.ignores_quota = plan_.awaits_quota;
    const bool placed = place_gang();
    if (placed) keep_needed_pods();
    if (placed) charge_capped_models();
    framework_.placer.ignores_quota = false;
    if (!placed || (plan_.awaits_quota && !await_quota())) return std::nullopt;
    transaction_.undo_to(0);
    describe_wait();
    return longest_ && plan_.wait > *longest_ ? std::nullopt : std::optional(std::move(plan_));
  }

 private:
  QuotaStatus ask_limits() const { return framework_.placer.charge(*gang_.pods.front(), plan_.charge); }

  /// Each try that fails is followed by one with twice as many openings more.
  bool place_gang() {
    OpeningStream stream(context_, *plan_.index, job_, plan_.copies, scope_);
    const auto most_awaited_pods =
        static_cast<size_t>(context_.settings.eviction_budget) * (1 + gang_.pods.size() / 16);
    std::vector<Pod*> leaving;
    Wait wait;
    int64_t copies = 0;
    for (int64_t wanted = plan_.copies, more = 1;; wanted = copies + more, more *= 2) {
      const int64_t before = copies;
      while (copies < wanted) {
        const std::optional<Opening> opening = stream.next();
        if (!opening || (longest_ && opening->wait.until > longest_->until)) break;
        wait.add(opening->wait);
        copies += opening->copies;
        leaving.insert(leaving.end(), opening->pods.begin(), opening->pods.end());
      }
      if (copies < plan_.copies || copies == before || leaving.size() > most_awaited_pods) return false;
      for (; removed_ < leaving.size(); ++removed_) transaction_.remove_tentatively(*leaving[removed_]);
      guard_.start = wait.is_known() ? std::max(wait.until, context_.now()) : context_.now();
      if (place_in_free_room(framework_, gang_, transaction_).ok()) return true;
    }
  }

  /// Puts back, the latest first, each pod that the gang has room beside.
  void keep_needed_pods() {
    std::unordered_map<const Node*, std::vector<Pod*>> placed;
    for (const Transaction::Entry& entry : std::span(transaction_.log()).subspan(removed_)) {
      plan_.places.push_back({entry.pod, entry.pod->allocation.node->index});
      placed[entry.pod->allocation.node].push_back(entry.pod);
    }
    const Placer::Scope anywhere(framework_.placer, nullptr);
    for (Transaction::Mark entry = removed_; entry-- > 0;) {
      Pod& pod = *transaction_.log()[entry].pod;
      Node& node = *transaction_.log()[entry].before.node;
      const Transaction::Mark without = transaction_.mark();
      transaction_.put_back(entry);
      const auto members = placed.find(&node);
      if (members == placed.end() || fit_again(members->second, node)) continue;
      transaction_.undo_to(without);
      plan_.awaited.push_back(&pod);
    }
    std::map<NodeIndex, Quantity> accelerators;
    for (const auto [pod, node] : plan_.places)
      accelerators[node] += context_.cluster.resources.accelerators_in(pod->allocation.charge);
    plan_.nodes.assign(accelerators.begin(), accelerators.end());
  }

  /// A pod has a model only once it has cards, and pods on any node of that model may be what fills its
  /// limit.
  void charge_capped_models() {
    for (const Resource model : context_.cluster.resources.models()) {
      const Queue* capped = job_.queue;
      while (capped != nullptr && !capped->object.capability.find(model)) capped = capped->parent;
      if (capped == nullptr) continue;
      for (const auto [pod, node] : plan_.places) plan_.charge.add(model, pod->allocation.charge[model]);
      plan_.awaits_quota |= plan_.charge[model].positive();
    }
  }

  bool fit_again(std::span<Pod* const> members, Node& node) {
    const auto overfills = [&](const Pod* pod) {
      return is_overfull(context_.cluster.resources, node, *pod);
    };
    if (std::ranges::any_of(members, overfills)) return false;
    for (Pod* pod : members) transaction_.unplace(*pod);
    return std::ranges::all_of(
        members, [&](Pod* pod) { return framework_.placer.place_on(*pod, node, transaction_).ok(); });
  }

  /// Unless the pods on its nodes free enough quota too, the job reserves only quota, and leaves the nodes to
  /// other queues for now.
  bool await_quota() {
    for (const Reservation::Place& place : plan_.places) transaction_.unplace(*place.pod);
    if (ask_limits().ok()) return true;
    transaction_.undo_to(0);
    plan_.places.clear();
    plan_.nodes.clear();
    plan_.awaited.clear();
    for (QuotaStatus objection = ask_limits(); !objection.ok();) {
      if (objection.kind != Status::No || !objection.eviction_helps || !relieve(objection)) return false;
    }
    return true;
  }

  /// Awaits pods until the objection is gone or has become another.
  bool relieve(QuotaStatus& objection) {
    using Candidate = std::tuple<Wait, uint64_t, Pod*>;
    std::vector<Candidate> heap;
    const auto consider = [&](Pod* pod) {
      if (takes_room(pod->state()) && relieves(*pod, objection, job_) && end_of(context_, *pod))
        heap.emplace_back(wait_for(context_, *pod, &job_), pod->arrival, pod);
    };
    for (const Queue* queue : context_.cluster.queues.ordered()) {
      if (objection.full_queue != nullptr && !queue->within(*objection.full_queue)) continue;
      for (const Job* other : queue->victims) {
        if (other != &job_) std::ranges::for_each(other->bound, consider);
      }
    }
    for (Pod* pod : context_.ledger.starting()) {
      if (pod->job != &job_) consider(pod);
    }
    std::ranges::for_each(context_.terminating, consider);
    for (std::ranges::make_heap(heap, std::greater()); !heap.empty(); heap.pop_back()) {
      std::ranges::pop_heap(heap, std::greater());
      transaction_.remove_tentatively(*plan_.awaited.emplace_back(std::get<Pod*>(heap.back())));
      const QuotaStatus before = std::exchange(objection, ask_limits());
      if (objection.ok() || objection.short_of != before.short_of ||
          objection.full_queue != before.full_queue)
        return true;
    }
    return false;
  }

  void describe_wait() {
    std::ranges::sort(plan_.awaited, std::greater(), [this](const Pod* pod) {
      return std::pair(wait_for(context_, *pod, &job_), -static_cast<int64_t>(pod->arrival));
    });
    plan_.promised = !plan_.nodes.empty();
    for (const Pod* pod : plan_.awaited) {
      plan_.wait.add(wait_for(context_, *pod, &job_));
      plan_.promised &= borrows_from(*pod, job_) || end_of(context_, *pod)->is_certain;
    }
  }

  const Framework& framework_;
  EngineContext& context_ = framework_.context;
  const Job& job_;
  const PodSet gang_ = PodSet::gang_of(job_);
  PlanScope scope_;
  std::optional<Wait> longest_;
  RoomGuard guard_;
  Transaction transaction_{context_.ledger};
  size_t removed_ = 0;  ///< The transaction begins with the removal of so many pods.
  Reservation plan_;
};

}  // namespace

std::optional<Reservation> plan_start(const Framework& framework, const Job& job, PlanScope scope,
                                      std::optional<Wait> longest) {
  if (job.pending.empty() || !framework.context.gangs.viability(job).ok()) return std::nullopt;
  return StartSearch(framework, job, scope, longest).run();
}

bool may_start_sooner(EngineContext& context, const Job& job) {
  const Reservation& reservation = *job.reservation;
  if (reservation.nodes.empty() || reservation.wait == Wait()) return false;
  OpeningStream stream(context, *reservation.index, job, reservation.copies, PlanScope::Unreserved);
  Wait wait;
  for (int64_t copies = 0; copies < reservation.copies;) {
    const std::optional<Opening> opening = stream.next();
    if (!opening) return false;
    wait.add(opening->wait);
    if (wait >= reservation.wait) return false;
    copies += opening->copies;
  }
  return true;
}

}  // namespace scoria::host

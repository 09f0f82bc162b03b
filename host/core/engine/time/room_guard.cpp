#include "core/engine/time/room_guard.hpp"

#include "core/engine/gang/affinity_seeds.hpp"
#include "core/engine/preemption/reclaim_policy.hpp"
#include "core/engine/time/maintenance.hpp"

namespace scoria::host {
namespace {

/// Whether the node's sums have room for the pod beside this much more than they hold now.
bool fits_beside(const ResourceTable& resources, const Pod& pod, const Node& node, const Resources& more) {
  const Resources& request = pod.shape->request;
  return std::all_of(request.begin(), request.end(), [&](Amount wanted) {
    return resources.may_be_unlisted(wanted.resource) ||
           node.used[wanted.resource] + more[wanted.resource] + wanted.quantity <=
               node.object.allocatable[wanted.resource];
  });
}

/// How the node's sums will have changed once the reservation's job has started. Amounts may be negative.
Resources change_at_start(const Reservation& reservation, const Node& node) {
  Resources change;
  for (const auto [pod, index] : reservation.places) {
    if (index == node.index) change.add(pod->request());
  }
  for (const Pod* pod : reservation.awaited) {
    if (pod->allocation.node != &node) continue;
    for (const auto [resource, quantity] : pod->request()) change.add(resource, quantity * -1);
  }
  return change;
}

bool take_part(scoria_card& card, const scoria_tenant& part) {
  if (int64_t{card.used_slots} + part.slots > card.slots ||
      int64_t{card.used_memory} + part.memory > card.memory ||
      int64_t{card.used_cores} + part.cores > card.cores || (card.used_partitions & part.partitions) != 0)
    return false;
  card.used_slots += part.slots;
  card.used_memory += part.memory;
  card.used_cores += part.cores;
  card.used_partitions |= part.partitions;
  return true;
}

/// The planned card is taken if it has room, and else any other of its size.
bool take_card(std::span<scoria_card> cards, const CardHold& hold) {
  if (hold.card >= cards.size() || take_part(cards[hold.card], hold.tenant)) return true;
  return std::ranges::any_of(cards, [&](scoria_card& card) {
    return card.healthy != 0 && card.memory == cards[hold.card].memory && take_part(card, hold.tenant);
  });
}

}  // namespace

RoomGuard::RoomGuard(const Framework& framework, const Job& job, Mode first_mode)
    : mode(first_mode), start(framework.context.now()), framework_(framework), job_(job) {
  const bool restricts = context_.timetable.restricts_placement();
  framework_.placer.guard = restricts ? this : nullptr;
  const size_t own = job.queue->reserved_for != nullptr ? 1 : 0;
  if (mode == Mode::Turn && context_.timetable.holders().size() > own && !job.pending.empty() &&
      job.queue->in_tree)
    measure_rank();
}

void RoomGuard::measure_rank() {
  const auto least_charge = [this](Pod& pod) -> Amounts { return framework_.shapes.of(pod)->least_charge; };
  claim_ = context_.gangs.plugins_agree(job_) ? Resources(least_charge(**job_.pending.begin()))
                                              : PodSet::gang_of(job_).least_sum(least_charge);
  within_share_ = context_.hooks.shares && ReclaimPolicy::ask_before_search(context_, job_, claim_).ok();
  for (Queue* queue = job_.queue; queue->parent != nullptr; queue = queue->parent)
    queue_keys_.emplace_back(queue, framework_.scheduling_queue.keys_of(*queue));
}

bool RoomGuard::comes_first(const Job& holder) const {
  for (const auto& [queue, keys] : queue_keys_) {
    if (!holder.queue->within(*queue->parent)) continue;
    Queue* theirs = holder.queue;
    while (theirs->parent != nullptr && theirs->parent != queue->parent) theirs = theirs->parent;
    return keys < framework_.scheduling_queue.keys_of(*theirs);
  }
  return false;
}

/// A reservation keeps smaller jobs from passing for ever. Among jobs that are no smaller, the order decides.
bool RoomGuard::outranks(const Job& holder) {
  if (holder.queue == job_.queue) return TriedFirst()(&job_, &holder);
  const auto [known, added] = outranked_.try_emplace(&holder);
  if (!added) return known->second;
  const Resources& charge = holder.reservation->charge;
  const ResourceTable& resources = context_.cluster.resources;
  const Quantity accelerators = resources.accelerators_in(charge);
  const bool is_no_smaller = accelerators.positive() ? resources.accelerators_in(claim_) >= accelerators
                                                     : claim_[SCORIA_CPU] >= charge[SCORIA_CPU];
  known->second = (within_share_ && !ReclaimPolicy::ask_before_search(context_, holder, charge).ok()) ||
                  (is_no_smaller && !context_.timetable.was_displaced(job_) && comes_first(holder));
  return known->second;
}

bool RoomGuard::must_leave_room(const Pod& pod, const Job& holder) {
  if (&holder == &job_ || &holder == pod.job) return false;
  const Wait& wait = holder.reservation->wait;
  if (wait.is_known() && pod.gone_by(start) <= wait.until) return false;
  return mode == Mode::Everyones || pod.job != &job_ || !outranks(holder);
}

bool RoomGuard::heeds(const Timetable::KeptOnNode& kept, const Pod& pod) const {
  return heeds_kept_room && (pod.job != &job_ || *kept.job_key != job_.key);
}

bool RoomGuard::leaves_kept_room(const Pod& pod, const Node& node) {
  Resources kept;
  for (const Timetable::KeptOnNode& each : context_.timetable.kept_on(node)) {
    if (heeds(each, pod)) kept.add(each.room->request);
  }
  return kept.empty() || fits_beside(context_.cluster.resources, pod, node, kept);
}

bool RoomGuard::leaves_kept_cards(const Pod& pod, const Allocation& allocation) {
  const Node& node = *allocation.node;
  const std::span kept = context_.timetable.kept_on(node);
  if (kept.empty()) return true;
  std::map<ChipIndex, std::vector<scoria_card>> cards;
  for (const CardHold& hold : allocation.cards) {
    const std::span now = node.inventory(hold.chip)->cards();
    take_part(cards.try_emplace(hold.chip, now.begin(), now.end()).first->second[hold.card], hold.tenant);
  }
  const auto has_card = [&](const CardHold& hold) {
    const auto chip = cards.find(hold.chip);
    return chip == cards.end() || take_card(chip->second, hold);
  };
  return std::ranges::all_of(kept, [&](const Timetable::KeptOnNode& each) {
    return !heeds(each, pod) || std::ranges::all_of(each.room->cards, has_card);
  });
}

bool RoomGuard::allows_node(const Pod& pod, const Node& node) {
  if (!ends_before_maintenance(context_.settings, pod, node, start)) {
    findings.gap = std::max(findings.gap, node.maintenance->start - start);
    return refuse(node, "due for maintenance");
  }
  if (drains != Drains::Accepted && node.maintenance && !pod.object.owner_is_daemon_set &&
      std::min(pod.gone_by(start), pod.run_time.expected_end(start)) > node.maintenance->start) {
    drains = Drains::Met;
    return false;
  }
  if (!leaves_kept_room(pod, node)) return refuse(node, "held for a pod that is about to come");
  if (mode == Mode::NoReservations) return true;
  for (const Job* holder : context_.timetable.holders_on(node)) {
    const bool fits = mode == Mode::Planning ? holder->queue == job_.queue
                                             : !must_leave_room(pod, *holder) ||
                                                   fits_beside(context_.cluster.resources, pod, node,
                                                               change_at_start(*holder->reservation, node));
    if (!fits) return refuse_for(*holder, node);
  }
  return true;
}

bool RoomGuard::allows_cards(Pod& pod, const Allocation& allocation) {
  const Node& node = *allocation.node;
  if (!leaves_kept_cards(pod, allocation)) return refuse(node, "held for a pod that is about to come");
  if (mode == Mode::NoReservations || mode == Mode::Planning) return true;
  for (const Job* holder : context_.timetable.holders_on(node)) {
    if (!must_leave_room(pod, *holder)) continue;
    Transaction trial(context_.ledger);
    trial.set(pod, allocation);
    if (!still_fits(*holder, &node)) return refuse_for(*holder, node);
  }
  return true;
}

bool RoomGuard::still_fits(const Job& holder, const Node* node) const {
  const Reservation& reservation = *holder.reservation;
  const auto needs_peers = [](const Reservation::Place& place) { return seeks_peers(*place.pod); };
  if (std::ranges::any_of(reservation.places, needs_peers)) node = nullptr;
  Transaction trial(context_.ledger);
  for (Pod* pod : reservation.awaited) {
    if (takes_room(pod->state()) && (node == nullptr || pod->allocation.node == node))
      trial.remove_tentatively(*pod);
  }
  Placer placer = framework_.placer.for_trial();
  const Placer::Scope anywhere(placer, nullptr);
  return std::ranges::all_of(reservation.places, [&](const Reservation::Place& place) {
    return (node != nullptr && place.node != node->index) ||
           placer.place_on(*place.pod, *context_.cluster.nodes.at(place.node), trial).ok();
  });
}

void RoomGuard::note_kept_out(const Job& holder) {
  findings.kept_out = findings.by_reservation = true;
  if (const Wait& wait = holder.reservation->wait; wait.is_known())
    findings.gap = std::max(findings.gap, wait.until - start);
}

bool RoomGuard::refuse_for(const Job& holder, const Node& node) {
  note_kept_out(holder);
  return refuse(node, "reserved for ", &holder);
}

bool RoomGuard::refuse(const Node& node, std::string_view words, const Job* job) {
  findings.kept_out = true;
  refused_.push_back({node.index, words, job});
  return false;
}

std::string RoomGuard::refusals() const {
  std::map<std::pair<std::string_view, uint64_t>, std::pair<const Job*, std::set<NodeIndex>>> groups;
  for (const Refusal& each : refused_) {
    auto& [job, nodes] = groups[{each.words, each.job != nullptr ? each.job->id : 0}];
    job = each.job;
    nodes.insert(each.node);
  }
  std::string words;
  for (const auto& [cause, group] : groups) {
    words += concat(words.empty() ? "" : ", ", group.second.size(), " ", cause.first,
                    group.first != nullptr ? group.first->display_name() : "");
  }
  return words;
}

}  // namespace scoria::host

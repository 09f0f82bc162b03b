#include "core/engine/state/timetable.hpp"

namespace scoria::host {
namespace {

/// A job's name may be used again, so its eviction is not held against it for ever.
constexpr Millis displacement_memory = Millis{7} * 86'400'000;

}  // namespace

void Timetable::join_line(Job& job) {
  job.queueing.in_line = job.queue;
  job.queue->line.insert(job.queue->line.end(), &job);
  if (job.queue->reserved_for != nullptr) reordered_lines.insert(job.queue->name);
}

void Timetable::leave_line(Job& job) {
  Queue* queue = std::exchange(job.queueing.in_line, nullptr);
  if (queue == nullptr) return;
  if (*queue->line.begin() == &job && queue->line.size() > 1) changed_lines_.insert(queue->name);
  queue->line.erase(&job);
  if (queue->reserved_for != nullptr) reordered_lines.insert(queue->name);
}

bool Timetable::is_first(const Job& job) {
  const Queue& queue = *job.queue;
  const auto is_ahead = [&job](const Job* other) { return other != nullptr && TriedFirst()(other, &job); };
  return !is_ahead(queue.reserved_for) && (queue.line.empty() || !is_ahead(*queue.line.begin()));
}

std::span<Job* const> Timetable::holders_on(const Node& node) const {
  const auto entry = holders_by_node_.find(node.index);
  return entry != holders_by_node_.end() ? entry->second : std::span<Job* const>();
}

void Timetable::reserve(Job& job, Reservation reservation) {
  Queue& queue = *job.queue;
  if (queue.reserved_for != nullptr && queue.reserved_for != &job) release(*queue.reserved_for);
  if (job.reservation) {
    const Reservation& old = *job.reservation;
    if (old.nodes != reservation.nodes || old.wait != reservation.wait) wakeups_.room_freed();
    unfile(job);
  }
  job.reservation = std::make_unique<Reservation>(std::move(reservation));
  queue.reserved_for = &job;
  holders_.insert(&job);
  reordered_lines.insert(queue.name);
  for (const auto& [node, accelerators] : job.reservation->nodes) holders_by_node_[node].push_back(&job);
  for (const Pod* pod : job.reservation->awaited) awaited_.emplace(pod, &job);
}

void Timetable::unfile(Job& job) {
  mark_stale(job);
  for (const auto& [node, accelerators] : job.reservation->nodes) {
    std::vector<Job*>& holders = holders_by_node_[node];
    std::erase(holders, &job);
    if (holders.empty()) holders_by_node_.erase(node);
  }
}

void Timetable::release(Job& job) {
  if (!job.reservation) return;
  unfile(job);
  job.reservation.reset();
  job.queue->reserved_for = nullptr;
  // Its admission is checked against the limits again, unless it has started.
  job.denied.clear();
  holders_.erase(&job);
  wakeups_.room_freed();
  reordered_lines.insert(job.queue->name);
  unblock_lines(job.queue);
}

/// The first job in these lines had no room left to reserve, which may have changed.
void Timetable::unblock_lines(const Queue* also) {
  for (Queue* queue : cluster_.queues.ordered()) {
    if (std::exchange(queue->blocked_front, 0) == 0 && queue != also) continue;
    queue->served_front = 0;
    changed_lines_.insert(queue->name);
  }
}

void Timetable::kept_room_released() {
  kept_rooms_changed();
  wakeups_.room_freed();
  note_departure();
  unblock_lines(nullptr);
}

void Timetable::mark_stale(const Job& job) {
  if (!job.reservation || std::exchange(job.reservation->stale, true)) return;
  has_stale_ = true;
  for (const Pod* pod : job.reservation->awaited) {
    const auto [first, last] = awaited_.equal_range(pod);
    awaited_.erase(std::find_if(first, last, [&job](const auto& entry) { return entry.second == &job; }));
  }
  job.reservation->awaited.clear();
  job.reservation->places.clear();
}

void Timetable::mark_all_stale() {
  for (const Job* job : holders_) mark_stale(*job);
}

void Timetable::pod_changed(const Pod& pod, const Node* node) {
  if (holders_.empty()) return;
  if (pod.job != nullptr) mark_stale(*pod.job);
  for (auto entry = awaited_.find(&pod); entry != awaited_.end(); entry = awaited_.find(&pod))
    mark_stale(*entry->second);
  if (node == nullptr) return;
  for (const Job* job : holders_on(*node)) mark_stale(*job);
  const Job* neighbour = pod.job != nullptr ? pod.job->queue->reserved_for : nullptr;
  if (neighbour != nullptr && neighbour->reservation->awaits_quota) mark_stale(*neighbour);
}

std::span<const KeptRoom> Timetable::kept_for(const Job& job) const {
  const std::vector<KeptRoom>* rooms = kept_.empty() ? nullptr : find_in(kept_, job.key);
  return rooms != nullptr ? *rooms : std::span<const KeptRoom>();
}

std::span<const Timetable::KeptOnNode> Timetable::kept_on(const Node& node) {
  if (kept_.empty()) return {};
  if (!kept_by_node_) {
    kept_by_node_.emplace();
    for (const auto& [key, rooms] : kept_) {
      for (const KeptRoom& room : rooms) (*kept_by_node_)[room.node].push_back({&key, &room});
    }
  }
  const std::vector<KeptOnNode>* rooms = find_in(*kept_by_node_, node.name);
  return rooms != nullptr ? *rooms : std::span<const KeptOnNode>();
}

KeptRoom Timetable::room_of(const Pod& pod, const Allocation& allocation, KeptRoom::Purpose purpose,
                            Millis until) const {
  KeptRoom room{.purpose = purpose,
                .node = allocation.node->name,
                .queue = pod.job->queue->name,
                .pod_uid = pod.object.meta.uid,
                .request = pod.request(allocation),
                .charge = allocation.charge,
                .cards = allocation.cards,
                .since = cluster_.now(),
                .until = until};
  for (CardHold& hold : room.cards) hold.tenant.pod = nullptr;
  return room;
}

void Timetable::keep(const std::string& job_key, KeptRoom room) {
  room.until = wakeups_.wake_all_at(room.until);
  first_expiry_ = std::min(first_expiry_, room.until);
  kept_[job_key].push_back(std::move(room));
  kept_rooms_changed();
}

void Timetable::kept_rooms_changed() {
  kept_by_node_.reset();
  ++revision;
}

std::optional<KeptRoom> Timetable::use_kept_room(const Pod& pod) {
  const auto entry = kept_.empty() ? kept_.end() : kept_.find(pod.job->key);
  if (entry == kept_.end()) return std::nullopt;
  const auto likeness = [&pod](const KeptRoom& room) {
    return std::tuple(room.pod_uid == pod.object.meta.uid, room.request == pod.request(),
                      room.node == pod.allocation.node->name);
  };
  const auto best = std::ranges::max_element(entry->second, {}, likeness);
  if (likeness(*best) == std::tuple(false, false, false)) return std::nullopt;
  KeptRoom used = *best;
  entry->second.erase(best);
  if (entry->second.empty()) kept_.erase(entry);
  kept_room_released();
  return used;
}

void Timetable::drop_kept_if(KeptByJob::iterator entry, const std::function<bool(const KeptRoom&)>& is_over) {
  if (std::erase_if(entry->second, is_over) == 0) return;
  if (entry->second.empty()) kept_.erase(entry);
  kept_room_released();
}

void Timetable::drop_kept_rooms(const Job& job, KeptRoom::Purpose purpose) {
  if (const auto entry = kept_.find(job.key); entry != kept_.end())
    drop_kept_if(entry, [purpose](const KeptRoom& room) { return room.purpose == purpose; });
}

void Timetable::drop_expired_rooms() {
  if (first_expiry_ > cluster_.now()) return;
  first_expiry_ = unknown_end;
  for (auto entry = kept_.begin(); entry != kept_.end();) {
    drop_kept_if(entry++, [this](const KeptRoom& room) {
      if (room.until > cluster_.now()) first_expiry_ = std::min(first_expiry_, room.until);
      return room.until <= cluster_.now();
    });
  }
}

void Timetable::note_displaced(const std::string& job_key, Millis time) {
  std::erase_if(displaced_, [time](const auto& entry) { return entry.second + displacement_memory <= time; });
  displaced_[job_key] = time;
  ++revision;
}

bool Timetable::was_displaced(const Job& job) const {
  const Millis* time = displaced_.empty() ? nullptr : find_in(displaced_, job.key);
  return time != nullptr && *time + displacement_memory > cluster_.now();
}

}  // namespace scoria::host

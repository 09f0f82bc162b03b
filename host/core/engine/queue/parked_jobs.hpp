// Keeps the jobs that have failed until an event could help them. Jobs that would fail alike form a class, of
// which only the first is woken, as its probe. The next follows unless the probe fails just as before, so a
// backlog costs one try for each class, however long it is. A class that the nodes' sums rule out costs none.
#pragma once

#include "core/engine/preemption/room_index.hpp"

namespace scoria::host {

/// A job's turn is in vain while the index has room for fewer pods than this. Without an index, none is.
struct RoomNeed {
  bool met() const { return !index || index->holds(pods); }

  std::shared_ptr<RoomIndex> index;
  int32_t pods = 0;
};

class ParkedJobs {
 public:
  using NeedFinder = std::function<RoomNeed(Job&)>;

  ParkedJobs(const EngineContext& context, NeedFinder find_need)
      : context_(context), find_need_(std::move(find_need)) {}

  /// Call it at the end of each turn. It parks the job if that has failed.
  void end_turn(Job& job);
  /// The job is about to change, or to be destroyed.
  void remove(Job& job);
  std::vector<Job*> all() const;
  size_t classes() const { return by_key_.size(); }

  /// Takes out the first job of each class that these events could help. The caller wakes them.
  std::vector<Job*> take_probes(const Events& events);
  /// Does the same for the classes whose probes have come back changed.
  std::vector<Job*> take_followers();
  /// Gives the queue's parked jobs new keys, and wakes none.
  void sort_again(const Queue& queue, const std::function<void(Job&)>& set_keys);

 private:
  struct Class {
    std::string key;
    std::set<Job*, TriedFirst> members;
    std::vector<const Job*> probes;  ///< They have been woken, and have yet to have their turn.
    WakeOn wake_on = WakeOn::OwnChange;
    const Queue* queue = nullptr;
    RoomNeed need;
    bool forced = false;  ///< Its members are owed a turn whatever the sums say.
  };

  struct FewestPodsFirst {
    bool operator()(const Class* a, const Class* b) const {
      return std::pair(a->need.pods, a) < std::pair(b->need.pods, b);
    }
  };

  std::string key_of(const Job& job) const;
  void park(Job& job, std::string key);
  void pass_to_shorter(Class& group, Job& probe);
  Job* send_probe(Class& group, std::set<Job*, TriedFirst>::iterator member);
  void leave(Job& job);
  void file(Class& group);
  void unfile(Class& group);
  void drop_if_unused(Class& group);
  static bool concerns(const Class& group, const Events& events);
  void review_rights(const Queue& queue, bool of_every_job, std::vector<Class*>& due);
  std::vector<Job*> send_probes(const std::vector<Class*>& groups);

  const EngineContext& context_;
  NeedFinder find_need_;
  NameMap<Class> by_key_;
  std::unordered_map<RoomIndex*, std::set<Class*, FewestPodsFirst>> by_index_;
  std::unordered_map<const Queue*, std::unordered_set<Class*>> by_queue_;
  std::unordered_map<const Job*, Class*> homes_;
  std::unordered_map<const Job*, Class*> probes_;
  std::vector<std::string> to_follow_;
  std::vector<Job*> shorter_probes_;
};

}  // namespace scoria::host

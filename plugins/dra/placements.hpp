// Follows the host's placements, trials included, and plans devices for those of unbound pods.
#pragma once

#include <deque>

#include "needs.hpp"

namespace scoria::dra {

class Placements {
 public:
  explicit Placements(World& world) : world_(world) {}

  void observe(const scoria_placement_args& placement);

  /// Call before any other change to the book.
  void forget_trials() { trials_.clear(); }

  /// Counts the devices of abandoned claims as taken again, once the controller has had time to clear them.
  void end_patience();

  /// Whether nothing has happened since a trial placed the pod, so that its plans are up to date.
  bool has_just_placed(const Pod& pod) const {
    return !trials_.empty() && trials_.back().placed && trials_.back().uid == text(pod.uid);
  }

  /// The placed pods by UID, each with the keys of its claims.
  const std::unordered_map<std::string, std::vector<std::string>>& placed() const { return keys_by_pod_; }

 private:
  /// Undoing it brings back the plans as they were. Choosing afresh could give other devices, or none.
  struct Trial {
    std::string uid;
    uint32_t node;
    bool placed;
    std::vector<std::pair<std::string, std::shared_ptr<const Allocation>>> plans_before;
  };

  /// Records the trial, unless it undoes the last one, which it then returns.
  std::optional<Trial> note_trial(const std::string& uid, std::span<const std::string> keys, uint32_t node,
                                  bool placed);
  void place(const Claimant& pod, std::span<const std::string> keys, uint32_t node);
  void unplace(const std::string& uid, std::span<const std::string> keys);
  void set_away(const Pod& pod, uint32_t node, bool away);
  void plan(const Claimant& pod, const Node& node);
  void review_supply(std::span<const std::string> keys, const Node& node) const;

  World& world_;
  std::unordered_map<std::string, std::vector<std::string>> keys_by_pod_;
  std::vector<Trial> trials_;
  std::deque<std::pair<int64_t, std::string>> abandoned_;  ///< Each key has the time when its owner left.
};

}  // namespace scoria::dra

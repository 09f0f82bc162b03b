// Follows the host's placements, trials included, and plans devices for those of unbound pods.
#pragma once

#include "needs.hpp"

namespace scoria::dra {

class Placements {
 public:
  explicit Placements(World& world) : world_(world) {}

  void observe(const scoria_placement_args& placement);

  /// Call before any other change to the book.
  void forget_trials() { trials_.clear(); }

 private:
  /// Undoing it brings back the plans as they were. Choosing afresh could give other devices, or none.
  struct Trial {
    std::string uid;
    uint32_t node;
    bool placed;
    std::vector<std::pair<std::string, std::shared_ptr<const Allocation>>> plans_before;
  };

  /// Records the trial, unless it undoes the last one, which it then returns.
  std::optional<Trial> note_trial(const Claimant& pod, uint32_t node, bool placed);
  void place(const Claimant& pod, bool bound, uint32_t node);
  void unplace(const std::string& uid);

  World& world_;
  std::unordered_map<std::string, std::vector<std::string>> keys_by_pod_;
  std::vector<Trial> trials_;
};

}  // namespace scoria::dra

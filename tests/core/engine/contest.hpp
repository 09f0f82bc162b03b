// A small, full cluster with one claimant, and the rules of eviction worked out by brute force. It shares no
// code with the engine.
#pragma once

#include <bitset>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace scoria::host {

class Contest {
 public:
  static constexpr size_t most_pods = 11;
  using Victims = std::bitset<most_pods>;
  /// Out of proportion, the dearest victim's tier and priority, the quarter cards, the grace period and the
  /// pods.
  using Cost = std::tuple<bool, std::pair<int, int>, int, int, int>;

  explicit Contest(uint32_t seed);

  std::string running_yaml() const;
  std::string claimant_yaml() const;
  static std::string pod_name(size_t pod) { return "run-" + std::to_string(pod); }
  bool has_subgroups() const;
  bool shares_cards() const { return shares_cards_; }
  bool has_tree() const { return queues_.size() > 3; }

  /// Returns what is wrong with evicting these pods, or nothing.
  std::string objection(Victims victims) const;
  /// Returns a pod that could stay, with those that must stay with it, if there is one.
  std::optional<size_t> needless(Victims victims) const;
  Cost cost_of(Victims victims) const;
  /// It counts on no victim's finding another place.
  std::optional<Cost> least_cost() const;

 private:
  /// Sizes are in quarters of a card.
  struct Pod {
    size_t job;
    size_t node;
    size_t card;
    int size;
    int part;
  };
  struct Job {
    size_t queue;
    int priority;
    int minimum;
    int grace;
    bool in_pairs;
  };
  struct Queue {
    std::string name;
    std::optional<size_t> parent;
    std::optional<int> share;
  };
  /// By node, the room on each card, or on a plain node on all together.
  using Room = std::vector<std::vector<int>>;

  int below(int bound) { return static_cast<int>(random_() % static_cast<uint32_t>(bound)); }
  void make_queues();
  void add_job(Room& room);
  std::string limits(int size) const;

  bool within(size_t queue, size_t ancestor) const;
  std::optional<int> share_of(size_t queue) const;
  int held(size_t queue, Victims gone) const;
  std::vector<Victims> units_of(Victims victims) const;
  Room room_without(Victims victims) const;
  bool claimant_fits(Victims victims) const;
  bool leaves_jobs_whole(Victims victims) const;
  bool owes(size_t queue, Victims victims, bool whole_branch) const;
  bool may_reclaim(Victims victims, Victims moved) const;
  bool fits_elsewhere(Victims victims, Victims moved) const;
  std::string objection(Victims victims, bool counts_on_moves) const;

  std::mt19937 random_;
  bool shares_cards_;
  size_t nodes_;
  int cards_;
  std::vector<Queue> queues_;  ///< The claimant is in the first.
  std::vector<size_t> leaves_;
  std::optional<int> capability_;
  std::vector<Job> jobs_;
  std::vector<Pod> pods_;
  int claimant_pods_;
  int claimant_size_;
  int claimant_priority_;
};

}  // namespace scoria::host

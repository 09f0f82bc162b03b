// While it lives, the Placer keeps one job's pods out of room that is reserved or kept for others, or due for
// maintenance. A pod that ends in time, or that the reserving job has room beside, is let through.
#pragma once

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

class RoomGuard final : public PlacementGuard {
 public:
  enum class Mode : uint8_t {
    Turn,            ///< The job heeds the reservations of all but the jobs that it outranks.
    Everyones,       ///< It outranks nobody.
    NoReservations,  ///< It heeds only kept room and maintenance.
    Planning,        ///< It stays off the nodes that other queues have reserved, however it would fit there.
  };

  /// How it treats a node whose maintenance begins before the pod is likely to end.
  enum class Drains : uint8_t { Accepted, Avoided, Met };

  /// What the guard's refusals have come to.
  struct Findings {
    bool kept_out = false;
    bool by_reservation = false;
    Millis gap = 0;  ///< A pod that ends within this time might have been let through.
  };

  RoomGuard(const Framework& framework, const Job& job, Mode first_mode);
  ~RoomGuard() override { framework_.placer.guard = outer_; }

  bool is_active() const { return framework_.placer.guard == this; }
  void begin_pod() override { refused_.clear(); }
  bool allows_node(const Pod& pod, const Node& node) override;
  bool allows_cards(Pod& pod, const Allocation& allocation) override;
  std::string refusals() const override;

  /// Whether the pod must leave this job the room that it has reserved.
  bool must_leave_room(const Pod& pod, const Job& holder);
  /// Whether the holder would still fit as planned, on this node or with null on all of its nodes.
  bool still_fits(const Job& holder, const Node* node) const;
  void note_kept_out(const Job& holder);

  Mode mode;
  Drains drains = Drains::Accepted;  ///< It turns from Avoided to Met when such a node is passed over.
  bool heeds_kept_room = true;
  Millis start;  ///< The pods that are being placed would start then.
  Findings findings;

 private:
  /// A node and the words for it, which name a job unless that is null.
  struct Refusal {
    NodeIndex node;
    std::string_view words;
    const Job* job;
  };

  void measure_rank();
  bool outranks(const Job& holder);
  bool comes_first(const Job& holder) const;
  bool heeds(const Timetable::KeptOnNode& kept, const Pod& pod) const;
  bool leaves_kept_room(const Pod& pod, const Node& node);
  bool leaves_kept_cards(const Pod& pod, const Allocation& allocation);
  bool refuse(const Node& node, std::string_view words, const Job* job = nullptr);
  bool refuse_for(const Job& holder, const Node& node);

  Framework framework_;
  EngineContext& context_ = framework_.context;
  const Job& job_;
  PlacementGuard* outer_ = framework_.placer.guard;
  std::vector<Refusal> refused_;

  // These describe the job before any of its pods was placed, for a comparison with other queues' jobs.
  Resources claim_;
  bool within_share_ = false;
  std::vector<std::pair<const Queue*, SortKeys>> queue_keys_;  ///< Its own queue is first.
  std::unordered_map<const Job*, bool> outranked_;
};

}  // namespace scoria::host

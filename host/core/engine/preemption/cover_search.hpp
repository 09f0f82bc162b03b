// Finds the least harmful units that free enough room by sums, by branch and bound. It touches no ledger.
#pragma once

#include <functional>

#include "core/engine/gang/footprint.hpp"
#include "core/engine/preemption/victim_units.hpp"

namespace scoria::host {

class CoverSearch {
 public:
  struct Goal {
    int32_t copies = 1;  ///< So many pods must fit into the rooms together.
    int64_t relief = 0;  ///< The units must also free this much of a limit.
    int64_t most_accelerators = any_accelerators;
    std::optional<Harm> below;
    int64_t steps = 0;
    bool tries_all = false;  ///< Even units that free nothing which is short are tried.
  };

  struct Verdict {
    std::optional<Harm> below;  ///< From now on, only covers with less harm are wanted.
    bool worth_adding_to = false;
    int64_t steps = 0;
  };
  /// Is given each cover that might be the best so far, with the harm that it has by sums.
  using Judge = std::function<Verdict(std::span<const VictimUnit> units, const Harm& harm)>;

  void clear();
  /// Returns the room's number.
  uint32_t add_room(const Room& room);
  /// Of units that free the same, only those of equal `likeness` are taken to be interchangeable.
  void add_unit(const VictimUnit& unit, uintptr_t likeness, int64_t relief = 0);
  /// The unit that was added last frees this much in that room.
  void add_part(uint32_t room, const Sums& freed);

  bool has_unit_in_several_rooms() const {
    return std::ranges::any_of(items_, [](const Item& item) { return item.part_count > 1; });
  }
  size_t units() const { return items_.size(); }

  /// Returns the steps that are left, which are negative if they ended the search.
  int64_t run(const Goal& goal, const Judge& judge);

 private:
  struct Part {
    uint32_t room;
    Sums freed;

    bool operator==(const Part&) const = default;
  };

  struct Item {
    VictimUnit unit;
    uintptr_t likeness;
    int64_t relief;
    uint32_t first_part;
    uint32_t part_count = 0;
    uint32_t arrival;
    double worth = 0;  ///< How many pods' needs it frees.
    bool admitted = false;
    bool like_previous = false;
  };

  /// The rooms with some units' parts added, and how many pods they then hold.
  struct Tally {
    void post(const CoverSearch& search, const Item& item, int64_t sign);

    std::vector<Room> rooms;
    std::vector<int32_t> copies;
    int64_t total = 0;
    int64_t relief = 0;
  };

  std::span<const Part> parts_of(const Item& item) const {
    return std::span(parts_).subspan(item.first_part, item.part_count);
  }
  bool reaches_goal(const Tally& tally) const {
    return tally.total >= goal_.copies && tally.relief >= goal_.relief;
  }
  void prepare();
  void appraise(Item& item);
  void admit(const Harm& level);
  void extend(size_t from, const Harm& harm);
  bool goes_with_chosen(const Item& item) const;
  bool helps(const Item& item) const;
  bool promising(Harm harm) const;

  std::vector<Item> items_;
  std::vector<Part> parts_;
  Tally chosen_;    ///< With the chosen units.
  Tally possible_;  ///< With those that are not ruled out.
  std::vector<VictimUnit> units_;
  Goal goal_;
  const Judge* judge_ = nullptr;
  Harm level_;
  /// By dimension, the least accelerators and pods that one unit of it costs.
  std::array<double, Sums().size()> accelerator_price_{};
  std::array<double, Sums().size()> pod_price_{};
};

}  // namespace scoria::host

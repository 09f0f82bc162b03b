// Keeps the RoomIndex, the HarmIndex and the OpeningIndex of the footprints and rights that were asked about
// lately.
#pragma once

#include <list>

#include "core/engine/preemption/harm_index.hpp"
#include "core/engine/preemption/room_index.hpp"
#include "core/engine/time/openings.hpp"

namespace scoria::host {

class NodeIndexes {
 public:
  NodeIndexes(EngineContext& context, NodeEvaluator& evaluator) : context_(context), evaluator_(evaluator) {}

  std::shared_ptr<RoomIndex> room(const Footprint& footprint, const EvictionRights& rights = {});
  std::shared_ptr<HarmIndex> harm(const std::shared_ptr<Shape>& shape, const EvictionRights& rights,
                                  int64_t most_accelerators);
  std::shared_ptr<OpeningIndex> openings(const Footprint& footprint);

  /// Call it when the shapes are discarded, and when the queues are linked again.
  void clear() {
    rooms_ = {};
    harms_ = {};
    openings_ = {};
  }

  NodeCover& node_cover() { return node_cover_; }

 private:
  /// An index that someone else holds, such as a parked job, is found even once it is no longer recent.
  template <typename Index>
  class Cache {
   public:
    template <typename Make>
    std::shared_ptr<Index> find_or_make(const std::string& key, size_t most_recent, const Make& make);

   private:
    using Recent = std::list<std::pair<std::string, std::shared_ptr<Index>>>;
    struct Slot {
      std::weak_ptr<Index> index;
      std::optional<typename Recent::iterator> recent;
    };

    NameMap<Slot> slots_;
    Recent recent_;
    size_t sweep_at_ = 0;
  };

  size_t most_recent() const;

  EngineContext& context_;
  NodeEvaluator& evaluator_;
  NodeCover node_cover_{context_.cluster};
  Cache<RoomIndex> rooms_;
  Cache<HarmIndex> harms_;
  Cache<OpeningIndex> openings_;
};

}  // namespace scoria::host

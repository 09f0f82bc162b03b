// Each claim with the pods that use it. Usage belongs to the claim, so sharing one costs nothing more.
#pragma once

#include <set>

#include "inventory.hpp"

namespace scoria::dra {

using QueueNames = std::set<std::string, std::less<>>;

struct ClaimState {
  struct User {
    std::string queue;  ///< Empty for another scheduler's pod.
    bool bound;
    uint32_t node;
    bool charged;       ///< The claim's devices are in this pod's request, and in no other's.
    bool away = false;  ///< A trial asks what the pod's leaving would free.
    std::string name;   ///< It is set while the pod is away.
  };

  /// What the claim holds, or will hold. Null if nothing.
  const Allocation* allocation() const { return shared_allocation().get(); }
  std::shared_ptr<const Allocation> shared_allocation() const;
  /// Whether all who use the claim are away, so that the controller would clear its allocation.
  bool is_vacated() const;
  /// Whether the pod that it was made for has ended, and the controller has yet to clear its allocation.
  bool is_abandoned() const;
  bool is_charged_to_other_than(const std::string& uid) const;
  QueueNames queues() const;

  std::shared_ptr<const Claim> claim;      ///< As last observed. Null while there is none.
  std::shared_ptr<const Allocation> plan;  ///< Chosen here, for a pod that is placed or being bound.
  std::map<std::string, User> users;       ///< The placed pods, by UID.
  int binds = 0;                           ///< Begun and not ended.
  std::optional<int64_t> owner_left_at;
};

class ClaimBook {
 public:
  explicit ClaimBook(Inventory& inventory) : inventory_(inventory) {}

  /// The key is "namespace/name". An unknown one has an empty state.
  const ClaimState& operator[](const std::string& key) const;

  /// The only way to change a state, so that the sums follow. A plan goes with its last pod.
  template <typename Change>
  void edit(const std::string& key, const Change& change) {
    ClaimState& state = states_[key];
    post(state, -1);
    change(state);
    conclude(key, state);
  }

  /// Call it before the state's claim is replaced.
  void note_owner(const std::string& key, const Claim* before, const Claim* after);
  /// Returns the keys of the claims that were made for the pod's extended resources.
  std::vector<std::string> extended_claims_of(const std::string& uid) const;

  /// The devices of the claims that have users in exactly these queues.
  const std::map<QueueNames, ClassCounts>& usage() const { return usage_; }

 private:
  void post(const ClaimState& state, int change);
  void conclude(const std::string& key, ClaimState& state);

  Inventory& inventory_;
  std::unordered_map<std::string, ClaimState> states_;
  std::map<QueueNames, ClassCounts> usage_;
  std::set<std::pair<std::string, std::string>> extended_claims_;  ///< Each has its owner's UID and its key.
  ClaimState unknown_;
};

}  // namespace scoria::dra

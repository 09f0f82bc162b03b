// The writes that allocate and reserve a pod's claims before its Binding, and those that take them back.
#pragma once

#include "needs.hpp"

namespace scoria::dra {

/// Its functions are those of BindPreparer.
class Binds {
 public:
  explicit Binds(World& world) : world_(world) {}

  void begin(const Pod& pod, const Node& node, bool has_fresh_plans);
  void advance(const std::string& uid, BindSteps steps);
  void undo(const std::string& uid, BindSteps steps);
  /// Returns the keys of its claims.
  std::vector<std::string> end(const std::string& uid);

 private:
  struct Bind {
    std::string uid;
    std::string namespace_name;
    std::string name;
    uint32_t node;
    std::string node_name;
    std::map<std::string, std::string> claim_uids;  ///< By key.
    std::shared_ptr<const Draft> draft;             ///< Its UID above is empty until it has been observed.
    std::string pod_status;  ///< This merge patch is empty if the status is to stay as it is.
    std::set<std::string> deleted;
    bool undoing = false;
  };

  void advance(const Bind& bind, const Node& node, const ClaimState& state, BindSteps steps) const;
  void discard(Bind& bind, const std::string& key, BindSteps steps) const;
  std::string pod_status_of(const Pod& pod, const Claimant& claimant, const Node& node) const;
  bool still_wanted(const std::string& key) const;

  World& world_;
  std::unordered_map<std::string, Bind> binds_;
};

}  // namespace scoria::dra

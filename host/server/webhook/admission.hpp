// Decides what the webhook does to a new pod. The device backends supply the changes.
#pragma once

#include "core/hooks/hooks.hpp"

namespace scoria::host {

struct Admitted {
  Status status;      ///< No denies the pod. After a fault, the webhook's failure policy decides.
  Document pod;       ///< The pod is as it was, unless there is a patch.
  std::string patch;  ///< This JSON Patch is empty if nothing changes.
};

/// Calls into plugins, so it is for one thread at a time.
class Admission {
 public:
  /// The cluster, the hooks and the settings must outlive this object.
  Admission(const Cluster& cluster, Hooks& hooks, const Settings& settings);

  /// Admitting the result again changes nothing.
  Admitted admit(const Document& pod);

 private:
  bool concerns(Value pod) const;
  bool wants_cards(Value container) const;

  Hooks& hooks_;
  const Settings& settings_;
  NameMap<bool> card_resources_;
};

}  // namespace scoria::host

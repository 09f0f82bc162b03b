// The taints of devices, the rules that add more, and the tolerations of requests.
#pragma once

#include <span>

#include "scoria/value.hpp"

namespace scoria::dra {

struct DeviceTaint {
  explicit DeviceTaint(Value taint);

  /// Kubernetes asks that effects which a scheduler does not know be treated like `None`.
  bool blocks() const { return effect == "NoSchedule" || effect == "NoExecute"; }

  std::string key;
  std::string value;
  std::string effect;
};

struct DeviceToleration {
  explicit DeviceToleration(Value toleration);
  bool covers(const DeviceTaint& taint) const;
  bool operator==(const DeviceToleration&) const = default;

  std::string key;
  std::string relation;
  std::string value;
  std::string effect;
};

bool tolerates(std::span<const DeviceToleration> tolerations, std::span<const DeviceTaint* const> taints);

/// It covers at least the devices that Kubernetes would taint: the class and the selectors that a rule may
/// have in 1.34 are not looked at.
class TaintRule {
 public:
  explicit TaintRule(Value object);

  bool covers(std::string_view driver, std::string_view pool, std::string_view device) const;
  const DeviceTaint& taint() const { return taint_; }

 private:
  DeviceTaint taint_;
  bool in_force_;
  std::string driver_;
  std::string pool_;
  std::string device_;
};

}  // namespace scoria::dra

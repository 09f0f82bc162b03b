#include "taints.hpp"

namespace scoria::dra {

DeviceTaint::DeviceTaint(Value taint)
    : key(taint["key"].text()), value(taint["value"].text()), effect(taint["effect"].text()) {}

DeviceToleration::DeviceToleration(Value toleration)
    : key(toleration["key"].text()),
      relation(toleration["operator"].text()),
      value(toleration["value"].text()),
      effect(toleration["effect"].text()) {
  if (relation.empty()) relation = "Equal";
}

bool DeviceToleration::covers(const DeviceTaint& taint) const {
  return (effect.empty() || effect == taint.effect) && (key.empty() || key == taint.key) &&
         (relation == "Exists" || (relation == "Equal" && value == taint.value));
}

bool tolerates(std::span<const DeviceToleration> tolerations, std::span<const DeviceTaint* const> taints) {
  return std::ranges::all_of(taints, [&](const DeviceTaint* taint) {
    return std::ranges::any_of(tolerations,
                               [&](const DeviceToleration& each) { return each.covers(*taint); });
  });
}

TaintRule::TaintRule(Value object) : taint_(object["spec"]["taint"]) {
  const Value selector = object["spec"]["deviceSelector"];
  in_force_ = selector && taint_.blocks();
  driver_ = selector["driver"].text();
  pool_ = selector["pool"].text();
  device_ = selector["device"].text();
}

bool TaintRule::covers(std::string_view driver, std::string_view pool, std::string_view device) const {
  return in_force_ && (driver_.empty() || driver_ == driver) && (pool_.empty() || pool_ == pool) &&
         (device_.empty() || device_ == device);
}

}  // namespace scoria::dra

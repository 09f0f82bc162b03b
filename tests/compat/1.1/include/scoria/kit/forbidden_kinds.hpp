// For a plugin whose objects set limits: a kind that the host may not list must not pass for an empty one.
#pragma once

#include <set>

#include "scoria/hooks.hpp"

namespace scoria {

class ForbiddenKinds {
 public:
  /// Call it from ObjectObserver::observe_access.
  void observe(const ObjectObserver& observer, const scoria_access_args& access) {
    const std::string plural(text(observer.kinds()[access.kind].plural));
    if (access.forbidden != 0) {
      plurals_.insert(plural);
    } else {
      plurals_.erase(plural);
    }
  }

  /// Nothing while every kind can be listed.
  Objection objection() const {
    if (plurals_.empty()) return std::nullopt;
    return concat("the scheduler is not allowed to list ", *plurals_.begin(), ", which may limit the pod");
  }

 private:
  std::set<std::string> plurals_;
};

}  // namespace scoria

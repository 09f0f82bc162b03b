// Whether the devices of an allocated claim are ready for a pod's Binding.
#pragma once

#include "scoria/value.hpp"

namespace scoria::dra {

class BindingConditions {
 public:
  /// Takes a claim's status.
  explicit BindingConditions(Value status = {});

  /// It is empty once the devices are ready. Otherwise it reads well after "waiting for".
  const std::string& awaited() const { return awaited_; }
  /// It is empty unless the allocation must be given up. Then it reads well after "which".
  std::string failure(int64_t now) const;

 private:
  std::string awaited_;
  std::string failure_;
  std::optional<int64_t> allocated_at_;
};

}  // namespace scoria::dra

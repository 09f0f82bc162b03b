// Gives a bound pod the activeDeadlineSeconds that its Binding recorded for its queue. The kubelet then
// enforces the limit, whatever becomes of the scheduler. Keys are UIDs.
#pragma once

#include "server/status/object_writer.hpp"

namespace scoria::host {

class TimeLimitWriter : public ObjectWriter {
 public:
  explicit TimeLimitWriter(const WriteContext& context) : ObjectWriter(context, Duration::zero()) {}

  void pod_changed(std::string_view uid);

 private:
  std::optional<Write> compose(const std::string& uid) override;
};

}  // namespace scoria::host

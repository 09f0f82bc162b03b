// Removes the queue-allocation gate from the pods that have passed it. Keys are UIDs.
#pragma once

#include "server/status/object_writer.hpp"

namespace scoria::host {

class GateWriter : public ObjectWriter {
 public:
  explicit GateWriter(const WriteContext& context) : ObjectWriter(context, Duration::zero()) {}

 private:
  std::optional<Write> compose(const std::string& uid) override;
};

}  // namespace scoria::host

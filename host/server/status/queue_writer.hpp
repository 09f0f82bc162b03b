// Writes what queues hold to their status, and creates `root` and the default queue. Keys are names.
#pragma once

#include "server/status/object_writer.hpp"

namespace scoria::host {

class QueueWriter : public ObjectWriter {
 public:
  explicit QueueWriter(const WriteContext& context)
      : ObjectWriter(context, std::chrono::seconds(2)), timer_(context.env) {}

  /// Reviews every queue soon. Sums change with each bind, so many calls share one review.
  void queues_changed();

  /// Whether the server has the Queue kind, and the cluster all its objects.
  void set_listed(bool listed);

 private:
  std::optional<Write> compose(const std::string& name) override;
  std::optional<Write> creation(const std::string& name) const;

  Timer timer_;
  bool review_planned_ = false;
  Moment next_review_;
  bool listed_ = false;
};

}  // namespace scoria::host

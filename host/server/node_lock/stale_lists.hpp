// Empties the device lists that a device plugin would take for the next pod's, though their own pods are
// past admission. See scoria_chip.stale_list_annotation.
//
// It asks the server for the node's pods, since the cluster's records lack other schedulers' finished ones.
#pragma once

#include "base/status.hpp"
#include "server/api/api.hpp"
#include "server/api/write_context.hpp"

namespace scoria::host {

class StaleLists {
 public:
  /// Gets the first failure: No if the server refused, and Fault if asking again may help.
  using Done = std::function<void(const Status&)>;

  explicit StaleLists(const WriteContext& context) : context_(context) {}

  /// This must last until `done` is called, which is never from within this call.
  void empty(const std::string& node, std::vector<std::string> annotations, Done done);
  bool busy() const { return unanswered_ > 0; }

 private:
  void empty_in(Value pod, const std::vector<std::string>& annotations);
  void on_answer(const kube::Response& response, bool succeeded);

  const WriteContext& context_;
  Done done_;
  Status status_;
  int unanswered_ = 0;
};

}  // namespace scoria::host

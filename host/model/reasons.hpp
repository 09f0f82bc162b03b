// Why nodes are refused, and why pods wait.
#pragma once

#include <memory>
#include <vector>

#include "model/name_map.hpp"
#include "scoria/abi/host.h"

namespace scoria::host {

using Reason = scoria_reason;

/// Codes for the texts that follow a count of nodes.
class ReasonTable {
 public:
  /// Codes from here up are the node search's own.
  static constexpr Reason limit = 0xF000;

  ReasonTable();

  /// A full table gives one catch-all code.
  Reason code(std::string_view words, bool eviction_helps, bool holds_for_any_node = false);

  bool knows(Reason reason) const { return reason < entries_.size(); }
  const std::string& words(Reason reason) const { return entries_[reason].words; }
  bool eviction_helps(Reason reason) const { return entries_[reason].eviction_helps; }
  bool holds_for_any_node(Reason reason) const { return knows(reason) && entries_[reason].any_node; }

 private:
  struct Entry {
    std::string words;
    bool eviction_helps;
    bool any_node = false;
  };

  std::vector<Entry> entries_;
  NameMap<Reason> codes_;
};

struct Wait {
  std::string message;
  /// Only then may the pod's condition say Unschedulable, because autoscalers buy nodes for that word.
  bool more_nodes_help = false;

  bool operator==(const Wait&) const = default;
};

/// Pods that wait for one cause share it.
using SharedWait = std::shared_ptr<const Wait>;

inline SharedWait make_wait(std::string message, bool more_nodes_help = false) {
  return std::make_shared<const Wait>(Wait{std::move(message), more_nodes_help});
}

}  // namespace scoria::host

// Why nodes are refused, and why pods wait.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <vector>

#include "base/name_map.hpp"
#include "core/model/wake_on.hpp"
#include "scoria/abi/host.h"

namespace scoria::host {

using Reason = scoria_reason;

/// Codes for the texts that follow a count of nodes.
class ReasonTable {
 public:
  /// Codes from here up are the node search's own.
  static constexpr Reason limit = 0xF000;
  static constexpr uint32_t any_cure = ~uint32_t{0};

  ReasonTable();

  /// A full table gives one catch-all code. `cures` is a sum of SCORIA_CURED_BY_*, and may have other flags.
  Reason code(std::string_view words, bool eviction_helps, bool holds_for_any_node = false,
              uint32_t cures = 0);

  /// For a text with tenants' words, which holds for any node. The code goes to another text once
  /// SCORIA_PASSING_REASONS others have been asked for since.
  Reason passing_code(std::string_view words, uint32_t cures = 0);

  bool knows(Reason reason) const { return reason < entries_.size(); }
  const std::string& words(Reason reason) const { return entries_[reason].words; }
  bool eviction_helps(Reason reason) const { return entries_[reason].eviction_helps; }
  bool holds_for_any_node(Reason reason) const { return knows(reason) && entries_[reason].any_node; }
  /// Returns a sum of SCORIA_CURED_BY_*, or `any_cure` if a plugin gave the reason without a hint.
  uint32_t cures(Reason reason) const { return entries_[reason].cures; }

 private:
  struct Entry {
    std::string words;
    bool eviction_helps;
    bool any_node = false;
    uint32_t cures = any_cure;
  };

  std::vector<Entry> entries_;
  NameMap<Reason> codes_;
  std::list<Reason> passing_;  ///< The one that was asked for longest ago is first.
  NameMap<std::list<Reason>::iterator> passing_codes_;
};

/// The cause under which metrics count a pending pod.
enum class PendingCause : uint8_t {
  Nodes,     ///< No node fits.
  Quota,     ///< A limit of a queue, a namespace or the cluster.
  Queue,     ///< Its queue is missing, closed or broken.
  Order,     ///< It is behind another job in a first-in, first-out queue.
  Gang,      ///< Its group is missing, or lacks members.
  Eviction,  ///< Room is held for it, and others have yet to leave.
  Gated,
  Bind,     ///< Its last bind failed.
  Refused,  ///< No node could run it as it is: a plugin refuses it, or none implements what it needs.
  Other,
  Reserved,  ///< There is room, but it is reserved or held for another job, or due for maintenance.
};

/// The names are in the order of PendingCause.
constexpr auto pending_cause_names =
    std::to_array<std::string_view>({"nodes", "quota", "queue", "order", "gang", "eviction", "gated", "bind",
                                     "refused", "other", "reserved"});

constexpr bool lacks_nodes(PendingCause cause) {
  return cause == PendingCause::Nodes || cause == PendingCause::Reserved;
}

struct PendingReason {
  std::string message;
  /// Only then may the pod's condition say Unschedulable, because autoscalers buy nodes for that word.
  bool more_nodes_help = false;
  PendingCause kind = PendingCause::Other;
  WakeOn cured_by = WakeOn::Room;  ///< It is set only when no node fits.

  bool operator==(const PendingReason&) const = default;
};

/// Pods that wait for one cause share it.
using SharedPendingReason = std::shared_ptr<const PendingReason>;

inline SharedPendingReason make_pending_reason(PendingCause kind, std::string message,
                                               bool more_nodes_help = false) {
  return std::make_shared<const PendingReason>(PendingReason{std::move(message), more_nodes_help, kind});
}

/// Copies a pending reason with another message.
inline SharedPendingReason reworded(const PendingReason& pending_reason, std::string message) {
  return make_pending_reason(pending_reason.kind, std::move(message), pending_reason.more_nodes_help);
}

}  // namespace scoria::host

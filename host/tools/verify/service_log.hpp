// Records what the plugin under test asks of the host's services.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scoria/abi.h"

namespace scoria::host::verify {

/// It covers all instances in the process, which runs one check. The check clears what it is about to watch.
struct ServiceLog {
  static ServiceLog& get();
  /// Makes this copy of the host's table note each call, and then pass it on.
  static void intercept(scoria_host& table);

  struct Proposal {
    std::string pod;
    bool holds_room = false;
    bool in_trial = false;
  };

  std::optional<int64_t> first_expiry;  ///< It is the earliest time given to valid_until or retry_at.
  bool forgets_node_answers = false;
  bool forgets_keys = false;
  std::optional<int64_t> timer;
  size_t state_changes = 0;
  std::map<std::string, std::set<std::string>> event_messages;  ///< The key names a reason and an object.
  std::vector<Proposal> proposals;
  bool in_trial = false;  ///< The running call tells of a placement that may be undone.
};

}  // namespace scoria::host::verify

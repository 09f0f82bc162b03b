// Takes and clears the locks of one node. Every write is a compare-and-swap on the version of the node that
// the watch last showed, so a watch that lags can cost a conflict but never another's lock.
#pragma once

#include <map>

#include "server/api/api.hpp"
#include "server/node_lock/observed_lock.hpp"

namespace scoria::host {

class NodeLocks {
 public:
  /// `changed` is called when an answer has come. It must not destroy this.
  NodeLocks(const WriteContext& context, const LockProtocols& protocols, std::function<void()> changed)
      : context_(context), protocols_(protocols), changed_(std::move(changed)) {}

  /// Judges the locks that the node shows, for the calls that follow.
  void inspect(const Node& node);

  bool available(const std::vector<LockNeed>& needs) const;

  /// Takes all the locks in one write, in the place of stale ones. They must be available.
  void take(const Node& node, const std::vector<LockNeed>& needs, const ObjectName& pod,
            kube::Client::Callback answered);

  void clear_stale(const Node& node);

  /// Returns when to inspect again if nothing changes, or Moment::max() if there is no lock to look after.
  Moment next_look() const;

  /// Whether some lock's holder is known only by reading it.
  bool has_foreign() const;
  /// Returns whether that pod holds such a lock.
  bool pod_changed(std::string_view namespace_name, std::string_view name);

  bool writing() const { return writing_; }
  bool awaits_answer() const { return writing_ || reads_ > 0; }

 private:
  struct Entry {
    std::shared_ptr<ObservedLock> lock;
    Moment stale_at;
  };

  bool may_write() const { return !writing_ && inspected_ >= next_write_; }
  void read_holder(const std::shared_ptr<ObservedLock>& lock, const std::string& node);
  void patch(const Node& node, const JsonObject& annotations, kube::Client::Callback answered);

  const WriteContext& context_;
  const LockProtocols& protocols_;
  std::function<void()> changed_;

  std::map<std::string, Entry> found_;  ///< The key is the lock's annotation.
  NameMap<std::string> own_;            ///< Pod UIDs, by the text of each lock of ours that may be there.
  Moment inspected_;

  bool writing_ = false;
  int reads_ = 0;
  std::string spent_version_;  ///< The node has moved on from it, and the watch has yet to show how.
  Moment next_write_;
  kube::Backoff backoff_ = api::urgent_backoff;
};

}  // namespace scoria::host

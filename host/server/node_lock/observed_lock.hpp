// One lock that was seen on a node, and what is known about its holder.
#pragma once

#include "server/api/write_context.hpp"
#include "server/node_lock/lock_protocols.hpp"

namespace scoria::host {

/// The text of a new lock: an RFC 3339 time, and for some chips ",<namespace>,<pod>" after it.
std::string lock_text(const LockNeed& need, const ObjectName& pod, Millis now);

class ObservedLock {
 public:
  /// `own_pod` is the UID of the pod that this process took the lock for, or else empty.
  ObservedLock(const Env& env, std::string_view text, Duration expiry, std::string own_pod);

  const std::string& text() const { return text_; }

  /// The pod that it names. Empty for a bare time and for a malformed lock.
  const ObjectName& holder() const { return holder_; }
  /// Whether we learn about the holder by reading it. The pod watch cannot tell that a pod does not exist.
  bool is_foreign() const { return !holder_.name.empty() && own_pod_.empty(); }

  /// Whether the holder should be read now.
  bool needs_read() const;
  /// Names the read, so that an answer which a later change has overtaken is ignored.
  uint64_t begin_read();
  void end_read(uint64_t read, const kube::Response& response, const WriteContext& context,
                std::string_view node);
  void holder_changed() { knowledge_ = Knowledge::None; }

  /// When it stops blocking the node, unless something changes first. Not while a Binding is under way there.
  Moment stale_at(const Node& node, const WriteContext& context, const LockProtocols& protocols);
  /// Returns when a read that failed is due again.
  Moment next_read() const { return knowledge_ == Knowledge::None ? next_read_ : Moment::max(); }

 private:
  enum class Knowledge : uint8_t {
    None,
    Reading,
    Done,       ///< Gone, past its start, or on another node.
    Abandoned,  ///< Ours to schedule and unbound, so a crash left the lock.
    Unbound,    ///< Another scheduler is about to bind it.
    Starting,
  };

  Moment after_grace();

  const Env& env_;
  std::string text_;
  std::string own_pod_;
  ObjectName holder_;
  Moment expires_;
  std::optional<Moment> grace_ends_;
  Knowledge knowledge_ = Knowledge::None;
  uint64_t latest_read_ = 0;
  Moment next_read_;
};

}  // namespace scoria::host

#pragma once

#include <set>

#include "server/status/event_writer.hpp"
#include "server/status/label_writer.hpp"

namespace scoria::host {

/// Sends Bindings, and tells the engine how each one ended. A Binding that got no clear answer may still
/// land, so its pod keeps the room until the answer is definite.
class Binder {
 public:
  Binder(const WriteContext& context, EventWriter& events, LabelWriter& labels)
      : context_(context), events_(events), labels_(labels) {}

  /// `done` is called after the engine has been told, and never from within this call.
  void bind(Bind bind, std::function<void()> done = {});

  /// Whether the engine still waits for this bind.
  bool wanted(const Bind& bind) const;

  /// For a bind that is certain not to land.
  void give_up(const Bind& bind, const std::string& cause);

  /// Gets a failed bind that has preparers in place of the engine. It gives the bind up again without them.
  std::function<void(const Bind& bind, const std::string& cause)> undo_first;

  bool busy() const { return !unfinished_.empty(); }
  bool is_sending(const std::string& uid) const { return unfinished_.contains(uid); }

  /// The binder before this one may have sent the pod's Binding.
  void presume_sent(const std::string& uid);

 private:
  struct PendingBind;
  using SharedBind = std::shared_ptr<PendingBind>;

  void post(const SharedBind& pending);
  void on_answer(const SharedBind& pending, const kube::Response& response);
  void read_pod(const SharedBind& pending, const kube::Response& cause);
  bool settle_by(PendingBind& pending, const kube::Response& read);
  void retry(const SharedBind& pending, const kube::Response& cause);

  void succeed(PendingBind& pending);
  void fail(PendingBind& pending, const std::string& cause);
  void finish(PendingBind& pending);

  const WriteContext& context_;
  EventWriter& events_;
  LabelWriter& labels_;
  std::multiset<std::string> unfinished_;  ///< UIDs.
  NameMap<Moment> inherited_;              ///< Until when the last binder's Bindings may land.
};

}  // namespace scoria::host

// Sends Bindings until their outcome is certain.
#pragma once

#include <set>

#include "server/status/event_writer.hpp"
#include "server/status/label_writer.hpp"

namespace scoria::host {

/// Takes a bind that is certain not to land.
using BindFailure = std::function<void(const Bind& bind, const std::string& cause)>;

/// A Binding that got no clear answer may still land, so its pod keeps the room until the answer is definite.
class Binder {
 public:
  Binder(const WriteContext& context, EventWriter& events, LabelWriter& labels, const BindFailure& give_up)
      : context_(context), events_(events), labels_(labels), give_up_(give_up) {}

  /// `done` is called once the bind has succeeded or been given up, and never from within this call.
  void bind(Bind bind, std::function<void()> done = {});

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
  const BindFailure& give_up_;
  std::multiset<std::string> unfinished_;  ///< UIDs.
  NameMap<Moment> inherited_;              ///< The last binder's Bindings may land until then.
};

}  // namespace scoria::host

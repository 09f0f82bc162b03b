#include "server/node_lock/node_bind_queue.hpp"

#include "base/json/reader.hpp"

namespace scoria::host {
namespace {

// Most turns come sooner than this, and then cost no write.
constexpr std::chrono::seconds unannounced_wait(1);

std::optional<Millis> bind_time_of(const Pod& pod) {
  const Value condition = api::find_condition(pod.object.meta.document.root()["status"], "PodScheduled");
  if (condition["status"].text() != "True") return std::nullopt;
  return parse_time(condition["lastTransitionTime"].text());
}

}  // namespace

NodeBindQueue::NodeBindQueue(const WriteContext& context, const LockProtocols& protocols, Binder& binder,
                             const BindFailure& give_up, BindWaitWriter& turns, std::string node,
                             const std::function<void()>& wake)
    : context_(context),
      protocols_(protocols),
      binder_(binder),
      give_up_(give_up),
      turns_(turns),
      node_(std::move(node)),
      wake_(wake),
      locks_(context, protocols, wake),
      stale_lists_(context),
      timer_(context.env) {}

bool NodeBindQueue::advance() {
  if (binding_ || locks_.writing() || stale_lists_.busy()) return true;
  const Node* node = context_.cluster.nodes.find(node_);
  if (node == nullptr || !node->present || !node->in_pool) {
    const char* cause = node != nullptr && node->present ? "the node has left the pool" : "the node is gone";
    while (!waiting_.empty()) give_up_(take_next(), cause);
    return locks_.awaits_answer();
  }

  locks_.inspect(*node);
  const Moment next_try = try_next(*node);
  locks_.clear_stale(*node);

  const Moment next = std::min({next_try, locks_.next_look(), announce_waits()});
  if (next != Moment::max()) timer_.set(next, wake_);
  return next != Moment::max() || busy() || locks_.awaits_answer();
}

// Returns when to try again, unless it is a lock or an answer that is awaited.
Moment NodeBindQueue::try_next(const Node& node) {
  while (!waiting_.empty() && !context_.awaits(waiting_.front().bind)) take_next();
  if (waiting_.empty()) return Moment::max();

  const Bind& next = waiting_.front().bind;
  const bool lists_emptied = std::exchange(lists_emptied_, false);
  const Moment blocked = blocked_until(node, next.needs_quiet_node);
  if (context_.env.now() < blocked) return blocked;
  if (next.needs_quiet_node && blocked != Moment::min()) {
    // The device plugin would take the other pod for this one, and both would fail.
    give_up_(take_next(),
             "another device pod is still starting there, and the device plugin could not tell them apart");
    return context_.env.now();
  }

  const std::vector<LockNeed> needs = protocols_.locks_for(next);
  if (!needs.empty() && !locks_.available(needs)) return Moment::max();
  // This comes before the lock, so that a crash in between leaves none behind.
  if (std::vector<std::string> lists = protocols_.stale_lists_for(next); !lists.empty() && !lists_emptied)
    return empty_stale_lists(std::move(lists));
  if (needs.empty()) {
    bind_next();
  } else {
    locks_.take(node, needs, next.pod, [this](const kube::Response& response) { on_lock_answer(response); });
  }
  return Moment::max();
}

// Returns when to try again, after an attempt that failed.
Moment NodeBindQueue::empty_stale_lists(std::vector<std::string> annotations) {
  if (context_.env.now() < next_listing_) return next_listing_;
  stale_lists_.empty(node_, std::move(annotations), [this](const Status& status) {
    lists_emptied_ = status.ok();
    if (status.ok()) {
      listing_backoff_.reset();
    } else if (status.kind == Status::No) {
      give_up_(take_next(), "cannot empty an earlier pod's device list: " + status.message);
    } else {
      next_listing_ = context_.env.now() + listing_backoff_.next();
    }
    wake_();
  });
  return Moment::max();
}

// Returns when the next pod will have waited long enough.
Moment NodeBindQueue::announce_waits() {
  const Moment now = context_.env.now();
  for (const Waiter& waiter : waiting_) {
    if (now < waiter.since + unannounced_wait) return waiter.since + unannounced_wait;
    if (context_.awaits(waiter.bind)) turns_.waits(waiter.bind);
  }
  return Moment::max();
}

// Returns Moment::min() if no pod stands in the way.
Moment NodeBindQueue::blocked_until(const Node& node, bool needs_quiet) {
  Moment until = Moment::min();
  NameMap<Moment> ends;
  for (const Pod* pod : node.pods) {
    const bool is_new = is_starting_on(node, *pod) || protocols_.is_yet_to_be_reported(node, *pod);
    const std::optional<Duration> patience = is_new ? protocols_.patience_with(*pod) : std::nullopt;
    if (!patience) continue;
    const std::string& uid = pod->object.meta.uid;
    const Moment* known = find_in(patience_ends_, uid);
    const Moment end = ends[uid] =
        known != nullptr ? *known : context_.env.end_of(*patience, bind_time_of(*pod));
    if (needs_quiet || !protocols_.handed_over(*pod)) until = std::max(until, end);
  }
  patience_ends_ = std::move(ends);
  return until;
}

void NodeBindQueue::on_lock_answer(const kube::Response& response) {
  if (response.ok()) return bind_next();
  if (!api::refused(response)) return;
  give_up_(take_next(), "cannot lock the node: " + response.describe());
}

void NodeBindQueue::bind_next() {
  binding_ = true;
  binder_.bind(take_next(), [this] {
    binding_ = false;
    wake_();
  });
}

Bind NodeBindQueue::take_next() {
  Bind bind = std::move(waiting_.front().bind);
  waiting_.pop_front();
  turns_.forget(bind);
  lists_emptied_ = false;
  return bind;
}

void NodeBindQueue::keep_only_gangs() {
  const auto stands_alone = [this](const Waiter& waiter) {
    const Pod* pod = context_.find_pod(waiter.bind.pod.uid);
    return pod == nullptr || pod->job == nullptr || pod->job->min_member <= 1;
  };
  // A write that is under way may be for the first.
  const bool first_has_begun = (locks_.writing() || stale_lists_.busy()) && !waiting_.empty();
  const auto first = waiting_.begin() + (first_has_begun ? 1 : 0);
  lists_emptied_ = false;
  waiting_.erase(std::remove_if(first, waiting_.end(), stands_alone), waiting_.end());
}

}  // namespace scoria::host

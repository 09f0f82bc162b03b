#include "live/lane.hpp"

#include "objects/json.hpp"

namespace scoria::host {
namespace {

std::optional<Millis> bind_time_of(const Pod& pod) {
  const Value condition = api::find_condition(pod.object.meta.document.root()["status"], "PodScheduled");
  if (condition["status"].text() != "True") return std::nullopt;
  return parse_time(condition["lastTransitionTime"].text());
}

}  // namespace

Lane::Lane(const Services& services, const ChipRules& rules, Binder& binder, std::string node,
           const std::function<void()>& wake)
    : services_(services),
      rules_(rules),
      binder_(binder),
      node_(std::move(node)),
      wake_(wake),
      locks_(services, rules, wake),
      alarm_(services.client) {}

bool Lane::advance() {
  if (binding_ || locks_.writing()) return true;
  const Node* node = services_.cluster.nodes.find(node_);
  if (node == nullptr || !node->present || !node->in_pool) {
    const char* cause = node != nullptr && node->present ? "the node has left the pool" : "the node is gone";
    for (const Bind& bind : std::exchange(waiting_, {})) binder_.give_up(bind, cause);
    return locks_.awaits_answer();
  }

  locks_.inspect(*node);
  const Moment next_try = try_next(*node);
  locks_.clear_stale(*node);

  const Moment next = std::min(next_try, locks_.next_look());
  if (next != Moment::max()) alarm_.set(next, wake_);
  return next != Moment::max() || busy() || locks_.awaits_answer();
}

// Returns when to try again, if it is a pod that stands in the way.
Moment Lane::try_next(const Node& node) {
  while (!waiting_.empty() && !binder_.wanted(waiting_.front())) waiting_.pop_front();
  if (waiting_.empty()) return Moment::max();

  const Bind& next = waiting_.front();
  const Moment blocked = blocked_until(node, next.needs_quiet_node);
  if (Steady::now() < blocked) return blocked;

  const std::vector<LockNeed> needs = rules_.locks_for(next);
  if (needs.empty()) {
    bind_next();
  } else if (locks_.available(needs)) {
    locks_.take(node, needs, next.pod, [this](const kube::Response& response) { on_lock_answer(response); });
  }
  return Moment::max();
}

Moment Lane::blocked_until(const Node& node, bool needs_quiet) {
  Moment until = Moment::min();
  NameMap<Moment> ends;
  for (const Pod* pod : node.pods) {
    const std::optional<Duration> patience =
        is_starting_on(node, *pod) ? rules_.patience_with(*pod) : std::nullopt;
    if (!patience) continue;
    const std::string& uid = pod->object.meta.uid;
    const Moment* known = find_in(patience_ends_, uid);
    const Moment end = ends[uid] = known != nullptr ? *known : end_of(*patience, bind_time_of(*pod));
    if (needs_quiet || !rules_.handed_over(*pod)) until = std::max(until, end);
  }
  patience_ends_ = std::move(ends);
  return until;
}

void Lane::on_lock_answer(const kube::Response& response) {
  if (response.ok()) return bind_next();
  if (!api::refused(response)) return;
  binder_.give_up(waiting_.front(), "cannot lock the node: " + response.describe());
  waiting_.pop_front();
}

void Lane::bind_next() {
  binding_ = true;
  binder_.bind(std::move(waiting_.front()), [this] {
    binding_ = false;
    wake_();
  });
  waiting_.pop_front();
}

void Lane::keep_only_gangs() {
  const auto stands_alone = [this](const Bind& bind) {
    const Pod* pod = services_.find_pod(bind.pod.uid);
    return pod == nullptr || pod->job == nullptr || pod->job->min_member <= 1;
  };
  // The lock that is being written may be for the first.
  const auto first = waiting_.begin() + (locks_.writing() && !waiting_.empty() ? 1 : 0);
  waiting_.erase(std::remove_if(first, waiting_.end(), stands_alone), waiting_.end());
}

}  // namespace scoria::host

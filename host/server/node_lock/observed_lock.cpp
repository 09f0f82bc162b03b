#include "server/node_lock/observed_lock.hpp"

#include "base/json/reader.hpp"
#include "base/text.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

// Time for a device plugin to release the lock itself, or for a dead scheduler's last Binding to land.
constexpr std::chrono::seconds grace(2);
constexpr std::chrono::seconds pause_after_failed_read(2);

}  // namespace

std::string lock_text(const LockNeed& need, const ObjectName& pod, Millis now) {
  const std::string time = format_time(now);
  return need.names_pod ? concat(time, ",", pod.namespace_name, ",", pod.name) : time;
}

ObservedLock::ObservedLock(const Env& env, std::string_view text, Duration expiry, std::string own_pod)
    : env_(env), text_(text), own_pod_(std::move(own_pod)) {
  const std::vector<std::string_view> parts = split(text, ',');
  const bool names_pod = parts.size() == 3 && is_object_name(parts[1]) && is_object_name(parts[2]);
  const bool ownerless = parts.size() == 1 || (parts.size() == 3 && parts[1].empty() && parts[2].empty());
  const std::optional<Millis> time = ownerless || names_pod ? parse_time(parts[0]) : std::nullopt;
  if (time && names_pod) holder_ = {.namespace_name = std::string(parts[1]), .name = std::string(parts[2])};
  expires_ = env.end_of(expiry, time);
}

bool ObservedLock::needs_read() const {
  const Moment now = env_.now();
  return is_foreign() && now >= next_read() && now < expires_;
}

uint64_t ObservedLock::begin_read() {
  knowledge_ = Knowledge::Reading;
  return ++latest_read_;
}

void ObservedLock::end_read(uint64_t read, const kube::Response& response, const WriteContext& context,
                            std::string_view node) {
  if (knowledge_ != Knowledge::Reading || read != latest_read_) return;
  const Document document = api::object_in(response);
  const Value pod = document.root();
  const std::string_view its_node = pod["spec"]["nodeName"].text();
  if (!pod && !api::absent(response)) {
    knowledge_ = Knowledge::None;
    next_read_ = env_.now() + pause_after_failed_read;
  } else if (pod["status"]["phase"].text() != "Pending" || (!its_node.empty() && its_node != node)) {
    knowledge_ = Knowledge::Done;
  } else if (its_node.empty()) {
    knowledge_ =
        context.serves(pod["spec"]["schedulerName"].text()) ? Knowledge::Abandoned : Knowledge::Unbound;
  } else {
    knowledge_ = Knowledge::Starting;
    holder_.uid = pod["metadata"]["uid"].text();
  }
}

Moment ObservedLock::stale_at(const Node& node, const WriteContext& context, const LockProtocols& protocols) {
  if (!own_pod_.empty()) {
    const Pod* pod = context.find_pod(own_pod_);
    if (pod == nullptr || !is_starting_on(node, *pod)) return Moment::min();
    return protocols.handed_over(*pod) ? after_grace() : expires_;
  }
  if (knowledge_ == Knowledge::Done) return Moment::min();
  if (knowledge_ == Knowledge::Abandoned) return after_grace();
  const Pod* pod = knowledge_ == Knowledge::Starting ? context.find_pod(holder_.uid) : nullptr;
  return pod != nullptr && protocols.handed_over(*pod) ? after_grace() : expires_;
}

Moment ObservedLock::after_grace() {
  if (!grace_ends_) grace_ends_ = env_.now() + grace;
  return std::min(*grace_ends_, expires_);
}

}  // namespace scoria::host

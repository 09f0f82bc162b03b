#include "server/node_lock/node_locks.hpp"

#include <spdlog/spdlog.h>

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

// A write that changed nothing leaves the version as it is, so the wait for a newer one must end.
constexpr std::chrono::seconds longest_wait_for_watch(5);

}  // namespace

void NodeLocks::inspect(const Node& node) {
  inspected_ = context_.env.now();
  if (!spent_version_.empty() && spent_version_ != api::version_of(node.object.meta.document)) {
    spent_version_.clear();
    next_write_ = {};
  }
  const Value annotations = annotations_of(node);
  for (const LockKind& kind : protocols_.locks()) {
    const Value value = annotations[kind.annotation];
    if (!value) {
      found_.erase(kind.annotation);
      continue;
    }
    Entry& entry = found_[kind.annotation];
    if (!entry.lock || entry.lock->text() != value.text()) {
      const std::string* own_pod = find_in(own_, value.text());
      entry.lock = std::make_shared<ObservedLock>(context_.env, value.text(), kind.expiry,
                                                  own_pod != nullptr ? *own_pod : "");
    }
    if (entry.lock->needs_read()) read_holder(entry.lock, node.name);
    entry.stale_at = entry.lock->stale_at(node, context_, protocols_);
  }
}

void NodeLocks::read_holder(const std::shared_ptr<ObservedLock>& lock, const std::string& node) {
  ++reads_;
  context_.requests.submit({.path = api::pod_path(lock->holder())},
                           [this, lock, node, read = lock->begin_read()](const kube::Response& response) {
                             --reads_;
                             lock->end_read(read, response, context_, node);
                             changed_();
                           });
}

bool NodeLocks::available(const std::vector<LockNeed>& needs) const {
  return may_write() && std::ranges::all_of(needs, [this](const LockNeed& need) {
           const auto entry = found_.find(need.annotation);
           return entry == found_.end() || entry->second.stale_at <= inspected_;
         });
}

void NodeLocks::take(const Node& node, const std::vector<LockNeed>& needs, const ObjectName& pod,
                     kube::Client::Callback answered) {
  JsonObject annotations;
  NameMap<std::string> taken;
  for (const LockNeed& need : needs) {
    const std::string text = lock_text(need, pod, context_.env.wall_time());
    annotations.text(need.annotation, text);
    taken[text] = own_[text] = pod.uid;
  }
  patch(node, annotations,
        [this, needs, taken = std::move(taken),
         answered = std::move(answered)](const kube::Response& response) {
          if (response.ok()) {
            own_ = taken;
            // The new text can equal the old, which had another holder.
            for (const LockNeed& need : needs) found_.erase(need.annotation);
          }
          answered(response);
        });
}

void NodeLocks::clear_stale(const Node& node) {
  if (!may_write()) return;
  JsonObject annotations;
  std::string texts;
  for (const auto& [annotation, entry] : found_) {
    if (entry.stale_at > inspected_) continue;
    annotations.raw(annotation, "null");
    texts += concat(" ", annotation, "=", json_string(entry.lock->text()));
  }
  if (texts.empty()) return;
  patch(node, annotations, [name = node.name, texts](const kube::Response& response) {
    if (response.ok()) spdlog::info("node {}: cleared the stale lock{}", name, texts);
    if (api::refused(response)) spdlog::warn("node {}: cannot clear a lock: {}", name, response.describe());
  });
}

void NodeLocks::patch(const Node& node, const JsonObject& annotations, kube::Client::Callback answered) {
  const std::string version(api::version_of(node.object.meta.document));
  JsonObject metadata;
  metadata.text("resourceVersion", version).object("annotations", annotations);
  writing_ = true;
  context_.requests.submit(api::merge_patch(kube::object_path(api::nodes, "", node.name), metadata),
                           [this, version, answered = std::move(answered)](const kube::Response& response) {
                             writing_ = false;
                             if (response.ok() || response.status == api::conflict) {
                               spent_version_ = version;
                               next_write_ = context_.env.now() + longest_wait_for_watch;
                               backoff_.reset();
                             } else {
                               next_write_ = context_.env.now() + backoff_.next();
                             }
                             answered(response);
                             changed_();
                           });
}

Moment NodeLocks::next_look() const {
  Moment next = Moment::max();
  const auto consider = [&](Moment time) {
    if (time > inspected_) next = std::min(next, time);
  };
  consider(next_write_);
  for (const auto& [annotation, entry] : found_) {
    consider(entry.stale_at);
    consider(entry.lock->next_read());
  }
  return next;
}

bool NodeLocks::has_foreign() const {
  return std::ranges::any_of(found_, [](const auto& found) { return found.second.lock->is_foreign(); });
}

bool NodeLocks::pod_changed(std::string_view namespace_name, std::string_view name) {
  bool holds = false;
  for (const auto& [annotation, entry] : found_) {
    const ObjectName& holder = entry.lock->holder();
    if (holder.name != name || holder.namespace_name != namespace_name) continue;
    entry.lock->holder_changed();
    holds = true;
  }
  return holds;
}

}  // namespace scoria::host

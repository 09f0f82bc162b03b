#include "server/bind/bind_pipeline.hpp"

#include <spdlog/spdlog.h>

namespace scoria::host {

void BindPipeline::bind(Bind bind) {
  if (!protocols_.takes_turns(bind)) return binder_.bind(std::move(bind));
  NodeBindQueue& queue = wake(bind.node);
  queue.add(std::move(bind));
}

void BindPipeline::give_up(const Bind& bind, const std::string& cause) {
  if (bind.preparers.empty()) return report_failure(bind, cause);
  if (context_.awaits(bind)) prebinder_.roll_back(bind, cause);
}

void BindPipeline::report_failure(const Bind& bind, const std::string& cause) {
  if (!context_.awaits(bind)) return;
  spdlog::warn("cannot bind {} to {}: {}", api::full_name(bind.pod), bind.node, cause);
  context_.metrics.count(Metrics::Incident::BindFailure);
  context_.driver.apply(BindFailed{bind.pod.uid, cause});
}

NodeBindQueue& BindPipeline::wake(const std::string& node) {
  woken_.push(node);
  if (NodeBindQueue* queue = find_in(node_queues_, node)) return *queue;
  const std::function<void()> wake_later = [this, node] { woken_.push(node); };
  return node_queues_.try_emplace(node, context_, protocols_, binder_, give_up_, turns_, node, wake_later)
      .first->second;
}

void BindPipeline::node_changed(std::string_view name) {
  const Node* node = context_.cluster.nodes.find(name);
  if (node_queues_.contains(name) || (node != nullptr && protocols_.has_lock(*node))) wake(std::string(name));
}

void BindPipeline::pod_changing(std::string_view namespace_name, std::string_view name,
                                std::string_view uid) {
  if (node_queues_.empty()) return;
  const Pod* pod = context_.find_pod(uid);
  const Node* home = pod != nullptr ? pod->allocation.node : nullptr;
  if (home != nullptr && node_queues_.contains(home->name)) woken_.push(home->name);
  for (const std::string& node : with_foreign_locks_) {
    if (node_queues_.at(node).locks().pod_changed(namespace_name, name)) woken_.push(node);
  }
}

void BindPipeline::advance() {
  while (!woken_.empty()) {
    const std::string node = woken_.pop();
    NodeBindQueue* queue = find_in(node_queues_, node);
    const bool needed = queue != nullptr && queue->advance();
    if (needed && queue->locks().has_foreign()) {
      with_foreign_locks_.insert(node);
    } else {
      with_foreign_locks_.erase(node);
    }
    if (!needed) node_queues_.erase(node);
  }
}

void BindPipeline::wind_down() {
  prebinder_.abandon("the scheduler is stopping");
  for (auto& [node, queue] : node_queues_) queue.keep_only_gangs();
}

bool BindPipeline::busy() const {
  return writing() ||
         std::ranges::any_of(node_queues_, [](const auto& entry) { return entry.second.busy(); });
}

}  // namespace scoria::host

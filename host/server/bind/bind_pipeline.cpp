#include "server/bind/bind_pipeline.hpp"

namespace scoria::host {

void BindPipeline::bind(Bind bind) {
  if (!rules_.takes_turns(bind)) return binder_.bind(std::move(bind));
  NodeBindQueue& lane = wake(bind.node);
  lane.add(std::move(bind));
}

NodeBindQueue& BindPipeline::wake(const std::string& node) {
  woken_.push(node);
  if (NodeBindQueue* lane = find_in(lanes_, node)) return *lane;
  const std::function<void()> wake_later = [this, node] { woken_.push(node); };
  return lanes_.try_emplace(node, services_, rules_, binder_, turns_, node, wake_later).first->second;
}

void BindPipeline::node_changed(std::string_view name) {
  const Node* node = services_.cluster.nodes.find(name);
  if (lanes_.contains(name) || (node != nullptr && rules_.has_lock(*node))) wake(std::string(name));
}

void BindPipeline::pod_changing(std::string_view namespace_name, std::string_view name,
                                std::string_view uid) {
  if (lanes_.empty()) return;
  const Pod* pod = services_.find_pod(uid);
  const Node* home = pod != nullptr ? pod->allocation.node : nullptr;
  if (home != nullptr && lanes_.contains(home->name)) woken_.push(home->name);
  for (const std::string& node : with_foreign_locks_) {
    if (lanes_.at(node).locks().pod_changed(namespace_name, name)) woken_.push(node);
  }
}

void BindPipeline::advance() {
  while (!woken_.empty()) {
    const std::string node = woken_.pop();
    NodeBindQueue* lane = find_in(lanes_, node);
    const bool needed = lane != nullptr && lane->advance();
    if (needed && lane->locks().has_foreign()) {
      with_foreign_locks_.insert(node);
    } else {
      with_foreign_locks_.erase(node);
    }
    if (!needed) lanes_.erase(node);
  }
}

void BindPipeline::wind_down() {
  prebinder_.abandon("the scheduler is stopping");
  for (auto& [node, lane] : lanes_) lane.keep_only_gangs();
}

bool BindPipeline::busy() const {
  return prebinder_.busy() ||
         std::ranges::any_of(lanes_, [](const auto& entry) { return entry.second.busy(); });
}

}  // namespace scoria::host

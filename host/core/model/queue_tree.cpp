#include "core/model/queue_tree.hpp"

namespace scoria::host {
namespace {

/// Far above real use, and low enough for plugins to recurse.
constexpr int deepest = 64;

std::string own_problem(const Queue& queue) {
  if (!queue.object.problem.empty())
    return concat("queue ", queue.name, " cannot be read: ", queue.object.problem);
  return queue.object.open ? "" : concat("queue ", queue.name, " is closed");
}

int depth_of(const Queue& queue) {
  return queue.parent == nullptr ? 0 : 1 + depth_of(*queue.parent);
}

}  // namespace

QueueTree::QueueTree(scoria_cluster& view, std::string_view default_name)
    : view_(view), default_name_(default_name) {
  find_or_add(root_name);
  find_or_add(default_name_);
  rebuild();
  stale_ = true;
}

Queue& QueueTree::find_or_add(std::string_view name) {
  if (name.empty()) name = default_name_;
  if (Queue* known = find(name)) return *known;
  Queue& queue = by_name_.try_emplace(std::string(name), name, arrivals_++).first->second;
  queue.problem = why_outside(queue);
  return queue;
}

void QueueTree::set_object(QueueObject object) {
  Queue& queue = find_or_add(object.meta.name);
  queue.object = std::move(object);
  queue.publish();
  stale_ = true;
}

void QueueTree::clear_object(std::string_view name) {
  Queue* queue = find(name);
  if (queue == nullptr) return;
  queue->object = {};
  queue->publish();
  stale_ = true;
}

void QueueTree::drop_if_unused(Queue& queue) {
  if (!exists(queue) && !queue.in_tree && queue.jobs_by_priority.empty()) erase_from(by_name_, queue.name);
}

bool QueueTree::exists(const Queue& queue) const {
  return queue.has_object() || queue.name == root_name || queue.name == default_name_;
}

Queue* QueueTree::declared_parent(const Queue& queue) {
  Queue* parent = find(queue.object.parent.empty() ? root_name : queue.object.parent);
  return parent != nullptr && exists(*parent) ? parent : nullptr;
}

std::string QueueTree::why_outside(const Queue& queue) {
  if (!exists(queue)) return concat("queue ", queue.name, " does not exist");
  const Queue* above = &queue;
  for (int depth = 0; depth < deepest; ++depth) {
    const Queue* parent = declared_parent(*above);
    if (parent == nullptr) {
      return concat("queue ", above->name, " has the parent ", above->object.parent,
                    ", which does not exist");
    }
    above = parent;
  }
  return concat("the parents of queue ", queue.name, " form a loop, or are more than ", deepest);
}

void QueueTree::rebuild() {
  std::erase_if(by_name_, [this](const auto& entry) {
    return !exists(entry.second) && entry.second.jobs_by_priority.empty();
  });
  std::vector<Queue*> queues;
  for (auto& [name, queue] : by_name_) {
    queue.in_tree = false;
    queue.parent = nullptr;
    queue.children.clear();
    queue.share.clear();
    for (Tally* sum :
         {&queue.allocated, &queue.reserved, &queue.demand, &queue.ungated, &queue.leaving, &queue.pinned})
      sum->clear();
    queue.standing = {};
    queue.headroom.clear();
    queue.keys_stale = true;
    queues.push_back(&queue);
  }
  std::ranges::sort(queues, {},
                    [](const Queue* queue) { return std::pair(queue->object.meta.created, queue->arrival); });
  for (Queue* queue : queues) {
    Queue* parent = exists(*queue) && queue->name != root_name ? declared_parent(*queue) : nullptr;
    if (parent != nullptr) parent->children.push_back(queue);
  }

  ordered_ = {find(root_name)};
  views_.clear();
  for (size_t i = 0; i < ordered_.size(); ++i) {
    Queue& queue = *ordered_[i];
    queue.in_tree = true;
    queue.view.index = static_cast<uint32_t>(i);
    views_.push_back(&queue.view);
    queue.problem = own_problem(queue);
    if (queue.problem.empty() && queue.parent != nullptr) queue.problem = queue.parent->problem;
    if (depth_of(queue) == deepest) queue.children.clear();
    for (Queue* child : queue.children) {
      child->parent = &queue;
      ordered_.push_back(child);
    }
  }
  for (Queue* queue : queues) {
    if (!queue->in_tree) {
      queue->children.clear();
      queue->problem = why_outside(*queue);
    }
    queue->publish();
  }
  view_.queues = views_.data();
  view_.queue_count = static_cast<uint32_t>(views_.size());
  stale_ = false;
}

}  // namespace scoria::host

// Queues by name, and the tree that spec.parent makes of them.
#pragma once

#include "core/model/queue.hpp"

namespace scoria::host {

class QueueTree {
 public:
  static constexpr std::string_view root_name = "root";

  QueueTree(scoria_cluster& view, std::string_view default_name);

  Queue* find(std::string_view name) { return find_in(by_name_, name); }
  const Queue* find(std::string_view name) const { return find_in(by_name_, name); }

  /// An empty name means the default queue. One that has no object stays outside the tree.
  Queue& find_or_add(std::string_view name);

  void set_object(QueueObject object);
  void clear_object(std::string_view name);
  void drop_if_unused(Queue& queue);

  /// After an object has changed, links and sums mean nothing until rebuild().
  bool stale() const { return stale_; }

  /// Links the queues and empties their sums. One that cannot be linked, and those below it, get a problem.
  void rebuild();

  Queue& root() const { return *ordered_.front(); }
  /// The queues in the tree: the root first, and parents before their children.
  const std::vector<Queue*>& ordered() const { return ordered_; }
  /// Every queue, inside the tree or not, in no particular order.
  const NameMap<Queue>& all() const { return by_name_; }

 private:
  bool exists(const Queue& queue) const;
  Queue* declared_parent(const Queue& queue);
  std::string why_outside(const Queue& queue);

  scoria_cluster& view_;
  std::string default_name_;
  NameMap<Queue> by_name_;
  std::vector<Queue*> ordered_;
  std::vector<const scoria_queue*> views_;
  uint64_t arrivals_ = 0;
  bool stale_ = true;
};

}  // namespace scoria::host

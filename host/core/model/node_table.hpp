// Nodes by name and by dense index.
#pragma once

#include <set>

#include "core/model/node.hpp"

namespace scoria::host {

/// One number per resource and node. Resources that no node has share one column of zeros.
class Columns {
 public:
  void resize(size_t resources, size_t nodes);
  void set(Resource resource, NodeIndex node, Quantity quantity);

  const int64_t* operator[](Resource resource) const { return pointers_[resource]; }
  const int64_t* const* data() const { return pointers_.data(); }
  bool ever_set(Resource resource) const { return !columns_[resource].empty(); }

 private:
  std::vector<std::vector<int64_t>> columns_;
  std::vector<int64_t> zeros_;
  std::vector<const int64_t*> pointers_;
};

/// Which nodes have changed, so that each cache recomputes only those.
class NodeLog {
 public:
  using Position = uint64_t;

  void note(NodeIndex node);
  Position end() const { return start_ + entries_.size(); }

  /// Gives each node that changed since `position` once, and advances it. False if the log has forgotten.
  bool read(Position& position, std::vector<NodeIndex>& changed);

 private:
  std::vector<NodeIndex> entries_;
  std::vector<Position> latest_;  ///< Each node has one. Positions start at 1, so that 0 is "never".
  Position start_ = 1;
  Position read_to_ = 1;
};

class NodeTable {
 public:
  explicit NodeTable(scoria_cluster& view) : view_(view) {}

  Node* find(std::string_view name) { return find_in(by_name_, name); }
  const Node* find(std::string_view name) const { return find_in(by_name_, name); }
  Node& find_or_add(std::string_view name);

  /// Returns null where no node is present.
  Node* at(NodeIndex index) const { return present_[index]; }
  size_t slots() const { return present_.size(); }
  size_t present_count() const { return present_count_; }

  void set_object(Node& node, NodeObject object);
  void clear_object(Node& node);
  /// Gives a node a new revision, because its cards have changed without its object.
  void revise(Node& node) { set_presence(node, node.present); }
  /// Replaces Node::implied_counts.
  void imply_counts(Node& node, Resources counts);
  /// Forgets a node that is neither present nor used by a pod.
  void drop_if_unused(Node& node);

  void post_usage(Node& node, Sign sign, Amounts request);

  /// Makes sure that every resource up to `count` has its columns.
  void cover_resources(size_t count);

  const Columns& allocatable() const { return allocatable_; }
  const Columns& used() const { return used_; }
  NodeLog& log() { return log_; }

 private:
  void set_presence(Node& node, bool present);
  void resize_columns();

  scoria_cluster& view_;
  NameMap<Node> by_name_;
  std::vector<Node*> present_;
  std::vector<const scoria_node*> views_;
  std::set<NodeIndex> free_slots_;
  size_t present_count_ = 0;
  size_t resource_count_ = 0;
  size_t column_length_ = 0;
  Columns allocatable_;
  Columns used_;
  NodeLog log_;
};

}  // namespace scoria::host

#include "core/model/node_table.hpp"

namespace scoria::host {

void Columns::resize(size_t resources, size_t nodes) {
  zeros_.resize(nodes);
  columns_.resize(resources);
  pointers_.clear();
  for (std::vector<int64_t>& column : columns_) {
    if (!column.empty()) column.resize(nodes);
    pointers_.push_back(column.empty() ? zeros_.data() : column.data());
  }
}

void Columns::set(Resource resource, NodeIndex node, Quantity quantity) {
  std::vector<int64_t>& column = columns_[resource];
  if (column.empty()) {
    column = zeros_;
    pointers_[resource] = column.data();
  }
  column[node] = quantity.units();
}

void NodeLog::note(NodeIndex node) {
  if (node >= latest_.size()) latest_.resize(node + 1);
  if (latest_[node] >= read_to_) return;  // Every reader still has its last entry ahead.
  latest_[node] = end();
  entries_.push_back(node);

  // A reader that is further behind than this does as well to look at every node.
  const size_t kept = 2 * latest_.size() + 64;
  if (entries_.size() >= 2 * kept) {
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(kept));
    start_ += kept;
  }
}

bool NodeLog::read(Position& position, std::vector<NodeIndex>& changed) {
  changed.clear();
  const bool remembered = position >= start_;
  for (; remembered && position < end(); ++position) {
    const NodeIndex node = entries_[position - start_];
    if (latest_[node] == position) changed.push_back(node);
  }
  position = read_to_ = end();
  return remembered;
}

Node& NodeTable::find_or_add(std::string_view name) {
  if (Node* known = find(name)) return *known;
  auto index = static_cast<NodeIndex>(slots());
  if (free_slots_.empty()) {
    present_.push_back(nullptr);
    views_.push_back(nullptr);
    view_.nodes = views_.data();
    view_.node_count = index + 1;
    if (slots() > column_length_) {
      column_length_ = 2 * slots();
      resize_columns();
    }
  } else {
    index = free_slots_.extract(free_slots_.begin()).value();
  }
  log_.note(index);
  return by_name_.try_emplace(std::string(name), name, index).first->second;
}

void NodeTable::set_object(Node& node, NodeObject object) {
  for (const Amount old : node.object.allocatable) allocatable_.set(old.resource, node.index, Quantity());
  node.object = std::move(object);
  node.implied_counts.clear();
  for (const auto [resource, quantity] : node.object.allocatable)
    allocatable_.set(resource, node.index, quantity);
  set_presence(node, true);
}

void NodeTable::clear_object(Node& node) {
  set_object(node, {});
  set_presence(node, false);
}

void NodeTable::imply_counts(Node& node, Resources counts) {
  for (const Amount old : node.implied_counts) {
    node.object.allocatable.erase(old.resource);
    allocatable_.set(old.resource, node.index, Quantity());
  }
  node.implied_counts = std::move(counts);
  for (const auto [resource, quantity] : node.implied_counts) {
    node.object.allocatable.set(resource, quantity);
    allocatable_.set(resource, node.index, quantity);
  }
}

void NodeTable::set_presence(Node& node, bool present) {
  present_count_ = present_count_ - (node.present ? 1 : 0) + (present ? 1 : 0);
  node.present = present;
  node.view.revision = ++view_.node_revision;
  node.publish();
  present_[node.index] = present ? &node : nullptr;
  views_[node.index] = present ? &node.view : nullptr;
  log_.note(node.index);
}

void NodeTable::drop_if_unused(Node& node) {
  if (node.present || !node.pods.empty()) return;
  free_slots_.insert(node.index);
  erase_from(by_name_, node.name);
}

void NodeTable::post_usage(Node& node, Sign sign, Amounts request) {
  node.used.post(sign, request);
  for (const Amount amount : request) used_.set(amount.resource, node.index, node.used[amount.resource]);
  log_.note(node.index);
}

void NodeTable::cover_resources(size_t count) {
  if (count <= resource_count_) return;
  resource_count_ = count;
  resize_columns();
}

void NodeTable::resize_columns() {
  allocatable_.resize(resource_count_, column_length_);
  used_.resize(resource_count_, column_length_);
  view_.allocatable = allocatable_.data();
  view_.used = used_.data();
}

}  // namespace scoria::host

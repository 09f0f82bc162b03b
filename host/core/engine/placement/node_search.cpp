#include "core/engine/placement/node_search.hpp"

namespace scoria::host {
namespace {

/// A rank is the score followed by the inverted node index, so that one comparison also breaks ties.
constexpr int index_bits = 22;
constexpr int64_t index_mask = (int64_t{1} << index_bits) - 1;

int64_t rank_of(NodeIndex node, int64_t score) {
  return score << index_bits | (index_mask - node);
}

NodeIndex node_of(int64_t rank) {
  return static_cast<NodeIndex>(index_mask - (rank & index_mask));
}

/// Caches of shapes that no pod has at the moment are kept up to this many, for the next pod like them.
constexpr size_t idle_caches = 64;
constexpr size_t bytes_per_node = sizeof(Reason) + sizeof(int64_t) + 2;

constexpr size_t reasons_named = 6;

WakeOn events_for(uint32_t cures) {
  if (cures == ReasonTable::any_cure) return WakeOn::Room | WakeOn::Placement | WakeOn::NodeEdit;
  const auto if_hinted = [cures](uint32_t hint, WakeOn event) {
    return (cures & hint) != 0 ? event : WakeOn::OwnChange;
  };
  return WakeOn::Cluster | if_hinted(SCORIA_CURED_BY_DEPARTURE, WakeOn::Departure) |
         if_hinted(SCORIA_CURED_BY_PLACEMENT, WakeOn::Placement) |
         if_hinted(SCORIA_CURED_BY_OBJECT, WakeOn::Object);
}

}  // namespace

void ReasonCounts::add(Reason reason, int change) {
  if (reason == 0 || reason == NodeEvaluator::no_node) return;
  auto entry = std::ranges::find(counts_, reason, &std::pair<Reason, int>::first);
  if (entry == counts_.end()) entry = counts_.insert(entry, {reason, 0});
  entry->second += change;
  if (entry->second == 0) counts_.erase(entry);
}

std::vector<std::pair<int, std::string>> ReasonCounts::in_words(const NodeEvaluator& evaluator,
                                                                const Shape& shape) const {
  std::vector<std::pair<int, std::string>> parts;
  parts.reserve(counts_.size());
  for (const auto& [reason, count] : counts_) parts.emplace_back(count, evaluator.words(shape, reason));
  std::ranges::sort(parts, [](const auto& a, const auto& b) {
    return std::tie(b.first, a.second) < std::tie(a.first, b.second);
  });
  return parts;
}

Node* NodeSearch::best(const std::shared_ptr<Shape>& shape, const Domain* domain) {
  int64_t top = MaxTree::none;
  if (!cached_in_full(*shape)) {
    survey(shape, domain);
    for (size_t i = 0; i < batch_.nodes.size(); ++i)
      top = std::max(top, rank_of(batch_.nodes[i], batch_.scores[i]));
  } else if (domain == nullptr) {
    top = fresh_cache(shape).ranks.top();
  } else {
    const MaxTree& ranks = fresh_cache(shape).ranks;
    for (const NodeIndex node : domain->nodes) top = std::max(top, ranks[node]);
  }
  return top == MaxTree::none ? nullptr : context_.cluster.nodes.at(node_of(top));
}

std::vector<Node*> NodeSearch::ranked(const std::shared_ptr<Shape>& shape, const Domain* domain) {
  survey(shape, domain);
  return rank_batch();
}

std::vector<Node*> NodeSearch::ranked_locally(const std::shared_ptr<Shape>& shape) {
  survey_locally(shape, nullptr);
  return rank_batch();
}

const std::vector<NodeIndex>& NodeSearch::suitable(const std::shared_ptr<Shape>& shape) {
  survey(shape, nullptr);
  for (const Evaluation::Refused refused : batch_.refused) {
    if (evaluator_.eviction_helps(refused.reason)) batch_.nodes.push_back(refused.node);
  }
  return batch_.nodes;
}

std::vector<Node*> NodeSearch::rank_batch() {
  for (size_t i = 0; i < batch_.nodes.size(); ++i)
    batch_.scores[i] = rank_of(batch_.nodes[i], batch_.scores[i]);
  std::ranges::sort(batch_.scores, std::greater());
  std::vector<Node*> nodes;
  nodes.reserve(batch_.scores.size());
  for (const int64_t rank : batch_.scores) nodes.push_back(context_.cluster.nodes.at(node_of(rank)));
  return nodes;
}

SharedPendingReason NodeSearch::summary(const std::shared_ptr<Shape>& shape, const Domain* domain) {
  const size_t nodes = domain != nullptr ? domain->nodes.size() : context_.cluster.nodes.present_count();
  if (cached_in_full(*shape) && domain == nullptr) {
    NodeCache& cache = fresh_cache(shape);
    if (!cache.summary) cache.summary = describe(*shape, cache.refusals, nodes, WakeOn::Room);
    return cache.summary;
  }
  survey(shape, domain);
  ReasonCounts refusals;
  for (const Evaluation::Refused refused : batch_.refused) refusals.add(refused.reason, 1);
  WakeOn cured_by = local_refusals_ > 0 || nodes == 0 ? WakeOn::Room : WakeOn::Cluster;
  for (const Evaluation::Refused refused : std::span(batch_.refused).subspan(local_refusals_))
    cured_by |= events_for(context_.cluster.reasons.cures(refused.reason));
  return describe(*shape, refusals, nodes, cured_by);
}

/// Leaves the full verdict on every node of the domain in batch_.
void NodeSearch::survey(const std::shared_ptr<Shape>& shape, const Domain* domain) {
  survey_locally(shape, domain);
  local_refusals_ = batch_.refused.size();
  evaluator_.evaluate_volatile(*shape, batch_);
}

void NodeSearch::survey_locally(const std::shared_ptr<Shape>& shape, const Domain* domain) {
  if (context_.settings.slow) {
    batch_.start(context_.cluster.nodes.slots(), domain);
    evaluator_.evaluate_local(*shape, batch_);
  } else {
    const NodeCache& cache = fresh_cache(shape);
    batch_.clear();
    const size_t count = domain != nullptr ? domain->nodes.size() : cache.verdicts.size();
    for (NodeIndex i = 0; i < count; ++i) {
      const NodeIndex node = domain != nullptr ? domain->nodes[i] : i;
      if (cache.verdicts[node] != 0) {
        batch_.refused.push_back({node, cache.verdicts[node]});
        continue;
      }
      batch_.nodes.push_back(node);
      batch_.scores.push_back(cache.ranks[node] >> index_bits);
    }
  }
}

NodeCache& NodeSearch::fresh_cache(const std::shared_ptr<Shape>& shape) {
  NodeCache& cache = shape->cache != nullptr ? *shape->cache : claim_cache(shape);
  caches_.splice(caches_.begin(), caches_, cache.place);
  NodeTable& nodes = context_.cluster.nodes;
  if (cache.position == nodes.log().end()) return cache;

  batch_.clear();
  const bool wholesale =
      !nodes.log().read(cache.position, batch_.nodes) || nodes.slots() > cache.ranks.capacity();
  if (wholesale) {
    batch_.start(nodes.slots());
    cache.verdicts.clear();
    cache.refusals = {};
    cache.ranks.reset(nodes.slots() + nodes.slots() / 8);  // The cluster may grow.
  }
  cache.verdicts.resize(nodes.slots(), NodeEvaluator::no_node);
  evaluator_.evaluate_local(*shape, batch_);
  store(cache, wholesale);
  return cache;
}

void NodeSearch::store(NodeCache& cache, bool wholesale) {
  const auto record = [&](NodeIndex node, Reason verdict, int64_t rank) {
    if (const Reason before = std::exchange(cache.verdicts[node], verdict); before != verdict) {
      cache.refusals.add(before, -1);
      cache.refusals.add(verdict, 1);
    }
    if (wholesale) {
      cache.ranks.overwrite(node, rank);
    } else {
      cache.ranks.set(node, rank);
    }
  };
  for (size_t i = 0; i < batch_.nodes.size(); ++i)
    record(batch_.nodes[i], 0, rank_of(batch_.nodes[i], batch_.scores[i]));
  for (const Evaluation::Refused refused : batch_.refused)
    record(refused.node, refused.reason, MaxTree::none);
  if (wholesale) cache.ranks.rebuild();
  cache.summary.reset();
}

NodeCache& NodeSearch::claim_cache(const std::shared_ptr<Shape>& shape) {
  const size_t bytes_each = sizeof(NodeCache) + bytes_per_node * context_.cluster.nodes.slots();
  const size_t most = std::max<size_t>(static_cast<size_t>(context_.settings.cache_bytes) / bytes_each, 1);
  const auto release_oldest = [this] {
    if (const auto owner = caches_.back().shape.lock()) owner->cache = nullptr;
  };
  for (; caches_.size() > most; caches_.pop_back()) release_oldest();

  // The table of shapes has one reference, and each pod another.
  const bool oldest_is_idle = caches_.size() >= idle_caches && caches_.back().shape.use_count() <= 1;
  if (caches_.size() == most || oldest_is_idle) {
    release_oldest();
  } else {
    caches_.emplace_back();
  }
  NodeCache& cache = caches_.back();
  cache.shape = shape;
  cache.place = std::prev(caches_.end());
  cache.position = 0;
  shape->cache = &cache;
  return cache;
}

SharedPendingReason NodeSearch::describe(const Shape& shape, const ReasonCounts& refusals, size_t nodes,
                                         WakeOn cured_by) const {
  if (nodes == 0) return make_pending_reason(PendingCause::Nodes, "the cluster has no nodes", true);

  const std::vector<std::pair<int, std::string>> parts = refusals.in_words(evaluator_, shape);
  std::string message = concat("0 of ", nodes, " nodes fit");
  int others = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i < reasons_named) {
      message += concat(i == 0 ? ": " : ", ", parts[i].first, " ", parts[i].second);
    } else {
      others += parts[i].first;
    }
  }
  if (others > 0) message += concat(", ", others, " for other reasons");
  return std::make_shared<const PendingReason>(PendingReason{
      std::move(message), refusals.more_nodes_help(context_.cluster.reasons), PendingCause::Nodes, cured_by});
}

}  // namespace scoria::host

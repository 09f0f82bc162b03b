#include "core/engine/placement/device_ranker.hpp"

#include <numeric>

#include "core/engine/placement/idle_twins.hpp"

namespace scoria::host {
namespace {

/// How many different ways to serve a pod on one node are compared.
constexpr uint32_t most_candidates = 32;

}  // namespace

const std::vector<std::vector<int32_t>>& DeviceRanker::score_nodes(const Shape& shape,
                                                                   std::span<const NodeIndex> nodes) {
  node_scores_.resize(shape.rankers.size());
  for (std::vector<int32_t>& scores : node_scores_) scores.assign(nodes.size(), 0);
  const auto chips = static_cast<int32_t>(shape.chips.size());
  for (const Shape::ChipUse& use : shape.chips) {
    clear_offers();
    IdleTwins twins(context_.settings, use);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Inventory& inventory = *context_.cluster.nodes.at(nodes[i])->inventory(use.chip);
      if (const size_t first = twins.first_like(inventory.view(), i); first != i) {
        repeat_offers(first, inventory);
        continue;
      }
      if (inventory.plain()) {
        proposals_.assign(1, {});
      } else {
        candidates(shape, use, inventory, proposals_);  // A fault leaves none, which the Placer reports.
      }
      add_offers(shape, inventory, proposals_);
    }
    rank_offers(shape);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const std::span totals = std::span(totals_).subspan(starts_[i], starts_[i + 1] - starts_[i]);
      if (totals.empty()) continue;
      const size_t best = starts_[i] + static_cast<size_t>(std::ranges::max_element(totals) - totals.begin());
      for (size_t ranker = 0; ranker < shape.rankers.size(); ++ranker)
        node_scores_[ranker][i] += given_[ranker][best] / chips;
    }
  }
  return node_scores_;
}

Status DeviceRanker::propose(const Pod& pod, const Shape::ChipUse& use, const Inventory& inventory,
                             uint32_t limit, std::vector<Proposal>& proposals) {
  const Shape& shape = *pod.shape;
  // The first choice must be the one that gave the node its score. Whoever wants more wants alike cards too.
  Status status =
      limit == 1 && !shape.rankers.empty()
          ? candidates(shape, use, inventory, proposals)
          : context_.hooks.chips[use.chip]->propose(pod, use.prepared.get(), inventory, limit, proposals);
  if (shape.rankers.empty() || proposals.size() < 2) return status;

  clear_offers();
  add_offers(shape, inventory, proposals);
  rank_offers(shape);
  std::vector<size_t> order(proposals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [this](size_t offer) { return std::pair(-totals_[offer], offer); });
  proposals_.swap(proposals);
  proposals.resize(std::min<size_t>(order.size(), limit));
  for (size_t i = 0; i < proposals.size(); ++i) proposals[i].swap(proposals_[order[i]]);
  return status;
}

Status DeviceRanker::candidates(const Shape& shape, const Shape::ChipUse& use, const Inventory& inventory,
                                std::vector<Proposal>& proposals) const {
  return context_.hooks.chips[use.chip]->propose_for_ranking(shape.containers.size(), use.prepared.get(),
                                                             inventory, most_candidates, proposals);
}

void DeviceRanker::clear_offers() {
  offers_.clear();
  grants_.clear();
  first_grants_.clear();
  starts_.assign(1, 0);
}

void DeviceRanker::add_offers(const Shape& shape, const Inventory& inventory,
                              std::span<const Proposal> proposals) {
  for (const Proposal& proposal : proposals) {
    const size_t before = grants_.size();
    for (const scoria_grant& grant : proposal) {
      if (shape.containers[grant.container] != ContainerKind::Init) grants_.push_back(grant);
    }
    offers_.push_back({.inventory = &inventory.view(), .grant_count = grants_.size() - before});
    first_grants_.push_back(before);
  }
  starts_.push_back(offers_.size());
}

void DeviceRanker::repeat_offers(size_t position, const Inventory& inventory) {
  for (size_t offer = starts_[position]; offer < starts_[position + 1]; ++offer) {
    offers_.push_back({.inventory = &inventory.view(), .grant_count = offers_[offer].grant_count});
    first_grants_.push_back(first_grants_[offer]);
  }
  starts_.push_back(offers_.size());
}

void DeviceRanker::rank_offers(const Shape& shape) {
  // The grants have stopped moving by now.
  for (size_t i = 0; i < offers_.size(); ++i) offers_[i].grants = grants_.data() + first_grants_[i];

  given_.resize(shape.rankers.size());
  totals_.assign(offers_.size(), 0);
  for (size_t ranker = 0; ranker < shape.rankers.size(); ++ranker) {
    const Shape::Use<ScoreHook>& use = shape.rankers[ranker];
    std::vector<int32_t>& scores = given_[ranker];
    scores.assign(offers_.size(), 0);
    use.hook->rank(use.prepared.get(), offers_, scores);
    const int64_t weight = use.hook->weight();
    for (size_t i = 0; i < scores.size(); ++i) totals_[i] += weight * scores[i];
  }
}

}  // namespace scoria::host

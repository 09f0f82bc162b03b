#include "inventory.hpp"

#include <utility>

namespace scoria::dra {

Inventory::SliceChange Inventory::observe_slice(const std::string& name, Value object) {
  ++slice_revision_;
  SliceChange change;
  if (const auto old = by_name_.extract(name)) {
    change.before = old.mapped();
    const std::string& node_name = change.before->slice.location.node_name;
    change.spans_nodes = change.before->pool->spans_nodes();
    slices_with_node_costs_ -= change.before->slice.has_node_costs ? 1 : 0;
    change.before->pool->remove(change.before->slice);
    relisted_nodes_.push_back(node_name);
    const auto place = by_node_.find(node_name);
    std::erase(place->second, change.before);
    if (place->second.empty()) by_node_.erase(place);
  }
  if (!object) return change;
  const auto listing = std::make_shared<Listing>(Listing{Slice(object), nullptr});
  listing->pool = pool_named({listing->slice.driver, listing->slice.pool});
  slices_with_node_costs_ += listing->slice.has_node_costs ? 1 : 0;
  listing->pool->add(listing->slice);
  relisted_nodes_.push_back(listing->slice.location.node_name);
  by_name_.emplace(name, listing);
  by_node_[listing->slice.location.node_name].push_back(listing);
  change.after = listing;
  change.spans_nodes |= listing->pool->spans_nodes();
  return change;
}

void Inventory::observe_taint_rule(const std::string& name, Value object) {
  taint_rules_.erase(name);
  if (object) taint_rules_.emplace(name, object);
  nodes_.clear();
}

bool Inventory::is_tainted(const Slice& slice, const Device& device) const {
  return !device.taints.empty() || std::ranges::any_of(taint_rules_, [&](const auto& entry) {
    return entry.second.covers(slice.driver, slice.pool, device.name);
  });
}

std::shared_ptr<Pool> Inventory::pool_named(const PoolName& name) {
  if (pools_.size() > sweep_at_) {
    std::erase_if(pools_,
                  [](const auto& entry) { return entry.second.use_count() == 1 && entry.second->is_idle(); });
    sweep_at_ = 2 * pools_.size();
  }
  std::shared_ptr<Pool>& pool = pools_[name];
  if (!pool) pool = std::make_shared<Pool>();
  return pool;
}

void Inventory::post(const Allocation& allocation, int change) {
  for (const Holding& holding : allocation.taken) {
    const std::shared_ptr<Pool> pool = pool_named({holding.driver, holding.pool});
    if (pool->post(holding, change)) moves_.push_back({pool, holding.device, holding.share, change});
  }
}

std::set<uint32_t> Inventory::take_changed_nodes() {
  std::set<uint32_t> changed;
  const auto add = [&](const std::string& name) {
    if (const auto found = node_indexes_.find(name); found != node_indexes_.end())
      changed.insert(found->second);
  };
  for (const std::string& name : relisted_nodes_) add(name);
  // Each edit of a claim frees its devices and takes them again, so only the balance counts.
  const auto subject = [](const Move& move) { return std::tie(move.pool, move.device, move.share); };
  std::ranges::sort(moves_, [&](const Move& a, const Move& b) { return subject(a) < subject(b); });
  int balance = 0;
  for (size_t i = 0; i < moves_.size(); ++i) {
    balance += moves_[i].change;
    if (i + 1 < moves_.size() && subject(moves_[i]) == subject(moves_[i + 1])) continue;
    if (std::exchange(balance, 0) == 0) continue;
    for (const auto& [name, slices] : moves_[i].pool->places()) add(name);
  }
  forget_changed_nodes();
  return changed;
}

void Inventory::forget_changed_nodes() {
  relisted_nodes_.clear();
  moves_.clear();
}

void Inventory::note_name(const Node& node) {
  if (node.index >= node_names_.size()) node_names_.resize(size_t{node.index} + 1);
  std::string& name = node_names_[node.index];
  if (const auto old = node_indexes_.find(name); old != node_indexes_.end() && old->second == node.index)
    node_indexes_.erase(old);
  name = text(node.name);
  node_indexes_[name] = node.index;
}

bool Inventory::has_local_slices(const Node& node) {
  if (node.index >= node_names_.size() || node_names_[node.index] != text(node.name)) note_name(node);
  return by_node_.contains(node_names_[node.index]);
}

bool Inventory::contested(const Allocation& allocation) const {
  return std::ranges::any_of(allocation.taken, [this](const Holding& holding) {
    const auto pool = pools_.find({holding.driver, holding.pool});
    return pool != pools_.end() && pool->second->overdrawn(holding);
  });
}

std::string_view Inventory::unsupported_field(const Allocation& allocation) const {
  for (const Holding& holding : allocation.taken) {
    const PoolLayout::Member* member = member_of(holding);
    if (member != nullptr && !member->unsupported.empty()) return member->unsupported;
  }
  return allocation.unsupported;
}

Stock& Inventory::stock_of(const Node& node) {
  if (node.index >= nodes_.size()) nodes_.resize(size_t{node.index} + 1);
  NodeState& state = nodes_[node.index];
  if (state.node_revision != node.revision) note_name(node);
  if (state.slice_revision != slice_revision_ || state.node_revision != node.revision) {
    review_listings(node, state);
    state.slice_revision = slice_revision_;
    state.node_revision = node.revision;
  }
  uint64_t revisions = 0;
  for (const auto& listing : state.listings) revisions += listing->pool->revision();
  if (std::exchange(state.pool_revisions, revisions) != revisions) state.stock.refresh();
  return state.stock;
}

const PoolLayout::Member* Inventory::member_of(const Holding& holding) const {
  const auto pool = pools_.find({holding.driver, holding.pool});
  if (pool == pools_.end()) return nullptr;
  const auto& members = pool->second->layout().members;
  const auto found = members.find(holding.device);
  return found != members.end() ? &found->second : nullptr;
}

void Inventory::post_release(const Allocation& allocation, int change) {
  for (const Holding& holding : allocation.taken) {
    const auto pool = releases_.try_emplace({holding.driver, holding.pool}).first;
    std::multiset<std::string>& devices = pool->second;
    if (change > 0) devices.insert(holding.device);
    if (change < 0) devices.erase(devices.find(holding.device));
    if (devices.empty()) releases_.erase(pool);
  }
}

bool Inventory::awaits_release(const Allocation& allocation) const {
  return std::ranges::any_of(allocation.taken, [this](const Holding& holding) {
    const auto pool = releases_.find({holding.driver, holding.pool});
    if (pool == releases_.end()) return false;
    const PoolLayout::Member* member = member_of(holding);
    return pool->second.contains(holding.device) || member == nullptr || !member->draws.empty();
  });
}

Inventory::Listings Inventory::shared_listings() const {
  const auto found = by_node_.find("");
  Listings listings = found != by_node_.end() ? found->second : Listings();
  std::erase_if(listings,
                [](const auto& each) { return each->slice.generation != each->pool->layout().generation; });
  std::ranges::sort(listings, {}, [](const auto& each) { return std::string_view(each->slice.name); });
  return listings;
}

Inventory::Listings Inventory::listings_of(const Node& node) const {
  Listings listings;
  std::set<const Pool*> slow_pools;
  for (const std::string& place : {std::string(text(node.name)), std::string()}) {
    const auto found = by_node_.find(place);
    if (found == by_node_.end()) continue;
    for (const auto& listing : found->second) {
      const Slice& slice = listing->slice;
      if (!slice.serves(node) || slice.generation != listing->pool->layout().generation) continue;
      listings.push_back(listing);
      if (slice.has_binding_conditions) slow_pools.insert(listing->pool.get());
    }
  }
  const auto rank = [&](const Listing& listing) {
    const Slice& slice = listing.slice;
    return std::tuple(slow_pools.contains(listing.pool.get()), std::string_view(slice.driver),
                      std::string_view(slice.pool), std::string_view(slice.name));
  };
  std::ranges::sort(listings, [&](const auto& a, const auto& b) { return rank(*a) < rank(*b); });
  return listings;
}

void Inventory::review_listings(const Node& node, NodeState& state) const {
  Listings listings = listings_of(node);
  // A slice on another node can make a pool whole, and a new label can change which devices of a slice serve.
  uint64_t editions = 0;
  bool relocated = false;
  for (const auto& listing : listings) {
    editions += listing->pool->edition();
    relocated |= listing->slice.locates_each_device && state.node_revision != node.revision;
  }
  if (listings == state.listings && editions == state.pool_editions && !relocated) return;

  state = {.pool_editions = editions};
  for (auto next = listings.begin(); next != listings.end();) {
    const Pool& pool = *(*next)->pool;
    std::vector<const Slice*> slices;
    for (; next != listings.end() && (*next)->pool.get() == &pool; ++next) slices.push_back(&(*next)->slice);
    state.stock.add(pool, slices, node, taint_rules_);
  }
  state.listings = std::move(listings);
}

}  // namespace scoria::dra

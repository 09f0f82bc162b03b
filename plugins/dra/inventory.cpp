#include "inventory.hpp"

#include <utility>

namespace scoria::dra {

Inventory::SliceChange Inventory::observe_slice(const std::string& name, Value object) {
  ++slice_revision_;
  SliceChange change;
  if (const auto old = by_name_.extract(name)) {
    change.before = old.mapped();
    const std::string& node_name = change.before->slice.node_name;
    PoolUse& use = *change.before->use;
    change.spans_nodes = use.spans_nodes();
    if (--use.places[node_name] == 0) use.places.erase(node_name);
    relisted_nodes_.push_back(node_name);
    const auto place = by_node_.find(node_name);
    std::erase(place->second, change.before);
    if (place->second.empty()) by_node_.erase(place);
  }
  if (!object) return change;
  const auto listing = std::make_shared<Listing>(Listing{Slice(object), nullptr});
  listing->use = use_of({listing->slice.driver, listing->slice.pool});
  ++listing->use->places[listing->slice.node_name];
  relisted_nodes_.push_back(listing->slice.node_name);
  by_name_.emplace(name, listing);
  by_node_[listing->slice.node_name].push_back(listing);
  change.after = listing;
  change.spans_nodes |= listing->use->spans_nodes();
  return change;
}

void Inventory::observe_taint_rule(const std::string& name, Value object) {
  taint_rules_.erase(name);
  if (object) taint_rules_.emplace(name, object);
  nodes_.clear();
}

std::shared_ptr<PoolUse> Inventory::use_of(const PoolName& pool) {
  if (uses_.size() > sweep_at_) {
    std::erase_if(uses_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->holders.empty();
    });
    sweep_at_ = 2 * uses_.size();
  }
  std::shared_ptr<PoolUse>& use = uses_[pool];
  if (!use) use = std::make_shared<PoolUse>();
  return use;
}

void Inventory::post(const Allocation& allocation, int change) {
  for (const DeviceName& name : allocation.taken) {
    const std::shared_ptr<PoolUse> use = use_of({name.driver, name.pool});
    ++use->revision;
    int& holders = use->holders[name.device];
    if (holders == 0 || holders + change == 0) flips_.emplace_back(use, name.device);
    holders += change;
    if (holders == 0) use->holders.erase(name.device);
  }
}

std::set<uint32_t> Inventory::take_changed_nodes() {
  std::set<uint32_t> changed;
  const auto add = [&](const std::string& name) {
    if (const auto found = node_indexes_.find(name); found != node_indexes_.end())
      changed.insert(found->second);
  };
  for (const std::string& name : relisted_nodes_) add(name);
  std::ranges::sort(flips_);
  for (size_t i = 0; i < flips_.size(); ++i) {
    const PoolUse& use = *flips_[i].first;
    if (i + 1 < flips_.size() && flips_[i] == flips_[i + 1]) {
      ++i;  // Each edit of a claim frees its devices and takes them again.
    } else {
      for (const auto& [name, slices] : use.places) add(name);
    }
  }
  forget_changed_nodes();
  return changed;
}

void Inventory::forget_changed_nodes() {
  relisted_nodes_.clear();
  flips_.clear();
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
  return std::ranges::any_of(allocation.taken, [this](const DeviceName& name) {
    return uses_.at({name.driver, name.pool})->holders.at(name.device) > 1;
  });
}

Stock& Inventory::stock_of(const Node& node) {
  if (node.index >= nodes_.size()) nodes_.resize(size_t{node.index} + 1);
  NodeState& state = nodes_[node.index];
  if (state.node_revision != node.revision) note_name(node);
  if (state.slice_revision != slice_revision_ || state.node_revision != node.revision) {
    if (Listings listings = listings_of(node); listings != state.listings) {
      state = {.stock = gather(listings)};
      state.listings = std::move(listings);
    }
    state.slice_revision = slice_revision_;
    state.node_revision = node.revision;
  }
  uint64_t use_revisions = 0;
  for (const auto& listing : state.listings) use_revisions += listing->use->revision;
  if (std::exchange(state.use_revisions, use_revisions) != use_revisions) {
    for (Stock::Item& item : state.stock.items) item.taken = item.use->holders.contains(item.device().name);
    state.stock.judged_demand = 0;
  }
  return state.stock;
}

/// Pool by pool, each with its newest slices first.
Inventory::Listings Inventory::listings_of(const Node& node) const {
  Listings listings;
  for (const std::string& place : {std::string(text(node.name)), std::string()}) {
    const auto found = by_node_.find(place);
    if (found == by_node_.end()) continue;
    for (const auto& listing : found->second) {
      if (listing->slice.reach.has(node)) listings.push_back(listing);
    }
  }
  std::ranges::sort(listings, [](const auto& first, const auto& second) {
    const Slice& a = first->slice;
    const Slice& b = second->slice;
    return std::tie(a.driver, a.pool, b.generation, a.name) <
           std::tie(b.driver, b.pool, a.generation, b.name);
  });
  return listings;
}

Stock Inventory::gather(const Listings& listings) const {
  Stock stock;
  for (auto first = listings.begin(); first != listings.end();) {
    const Listing& newest = **first;
    const auto end = std::find_if(first, listings.end(), [&](auto& each) { return each->use != newest.use; });
    const auto outdated = std::find_if(
        first, end, [&](auto& each) { return each->slice.generation != newest.slice.generation; });
    add_pool({first, outdated}, stock);
    first = end;
  }
  return stock;
}

void Inventory::add_pool(std::span<const std::shared_ptr<const Listing>> pool, Stock& stock) const {
  stock.incomplete |= std::ssize(pool) != pool.front()->slice.slice_count;
  std::set<std::string_view> names;
  for (const auto& listing : pool) {
    const Slice& slice = listing->slice;
    stock.incomplete |= !slice.problem.empty();
    for (size_t i = 0; i < slice.devices.size(); ++i) {
      const Device& device = slice.devices[i];
      const bool tainted = std::ranges::any_of(
          taint_rules_, [&](const auto& rule) { return rule.second.covers(slice, device); });
      stock.items.push_back({&slice, i, listing->use.get(), tainted ? "taints" : device.unsupported});
      stock.invalid |= !names.insert(device.name).second;
    }
  }
}

}  // namespace scoria::dra

#include "plain_demands.hpp"

namespace scoria::dra {
namespace {

/// The first device then settles the constraint for all, so the search goes back over no other choice.
bool has_one_constraint_on_all(const Claim& claim) {
  return claim.constraints.size() == 1 && !claim.constraints.front().distinct &&
         std::ranges::none_of(claim.requests,
                              [](const auto& request) { return request.front().constraints.empty(); });
}

bool selects_alike(const Option& a, const Option& b) {
  return a.class_name == b.class_name && a.selectors == b.selectors && a.tolerations == b.tolerations &&
         a.capacity == b.capacity;
}

/// Picking such a device changes which others can be had, or leaves some of it to be had again.
bool is_divided(const Device& device) {
  return device.shareable() || !device.consumes.empty();
}

bool asks_for_one_device(const PlainDemand& demand) {
  if (demand.claims.size() != 1) return false;
  const std::vector<std::vector<Option>>& requests = demand.claims.front()->requests;
  return requests.size() == 1 && requests.front().front().count == 1;
}

}  // namespace

const PlainDemand* PlainDemands::enter(const Pod& pod) {
  if (!Value(pod.spec)["nodeName"].text().empty()) return nullptr;
  const bool is_known = last_counted_ != nullptr && last_counted_->pod.uid == text(pod.uid);
  const Group* group = (is_known ? *last_counted_ : follow(pod)).group;
  return group != nullptr && group->obstacles == 0 ? &group->demand : nullptr;
}

PlainDemands::Entry& PlainDemands::follow(const Pod& pod) {
  Claimant claimant(world_, pod);
  std::shared_ptr<const ExtendedRequests> extended = claimant.extended;
  claimant = std::move(claimant).on(nullptr);
  const std::vector<std::string> keys = claimant.keys();
  if (const auto known = pods_.find(claimant.uid); known != pods_.end() && known->second.pod.keys() != keys)
    depart(claimant.uid);
  for (const std::string& key : keys) {
    std::set<std::string>& uids = naming_[key];
    if (!uids.insert(claimant.uid).second || uids.size() != 2) continue;
    const std::string& other = *uids.begin() != claimant.uid ? *uids.begin() : *uids.rbegin();
    if (regroup(pods_.at(other))) sign_again(world_.host, other);
  }
  Entry& entry = pods_[claimant.uid];
  entry.pod = std::move(claimant);
  entry.extended = std::move(extended);
  regroup(entry);
  return entry;
}

ClassCounts PlainDemands::least_of(const Pod& pod) {
  if (!Value(pod.spec)["nodeName"].text().empty()) return {};
  last_counted_ = &follow(pod);
  return last_counted_->least;
}

void PlainDemands::depart(const std::string& uid) {
  const auto known = pods_.extract(uid);
  if (known.empty()) return;
  last_counted_ = nullptr;
  if (Group* group = known.mapped().group) group->uids.erase(uid);
  for (const std::string& key : known.mapped().pod.keys()) {
    const auto uids = naming_.find(key);
    uids->second.erase(uid);
    if (uids->second.empty()) naming_.erase(uids);
    review_claim(key);
  }
}

void PlainDemands::review_claim(const std::string& key) {
  const auto uids = naming_.find(key);
  if (uids == naming_.end() || uids->second.size() != 1) return;
  const std::string& uid = *uids->second.begin();
  if (regroup(pods_.at(uid))) sign_again(world_.host, uid);
}

void PlainDemands::review_slice(const Inventory::SliceChange& change) {
  for (auto& [spelling, group] : groups_) {
    const std::pair before(group.obstacles == 0, group.failures == 0);
    if (change.before) post_slice(group, *change.before, -1);
    if (change.after) post_slice(group, *change.after, 1);
    if (before == std::pair(group.obstacles == 0, group.failures == 0)) continue;
    for (const std::string& uid : group.uids) sign_again(world_.host, uid);
  }
}

void PlainDemands::forget_demands() {
  for (const auto& [spelling, group] : groups_) {
    for (const std::string& uid : group.uids) pods_.at(uid).group = nullptr;
  }
  groups_.clear();
  last_counted_ = nullptr;
}

std::optional<PlainDemand> PlainDemands::demand_of(const Entry& entry) const {
  const Claimant& pod = entry.pod;
  PlainDemand demand{"plain"};
  if (entry.extended) {
    if (entry.extended->wanted().size() > 1) return std::nullopt;
    demand.extended_resource = entry.extended->wanted().front().resource;
    demand.spelling += demand.extended_resource;
  }
  int64_t cost = 0;
  for (const Claimant::Reference& reference : pod.references) {
    const ClaimState& state = world_.book[reference.key];
    if (!problem_of_use(reference, state, pod.uid).empty()) return std::nullopt;
    const Claim& claim = *reference.claim(state);
    const bool untouched = !claim.allocation && claim.reservations.empty() && state.binds == 0;
    const bool short_search =
        claim.constraints.empty() || (pod.references.size() == 1 && has_one_constraint_on_all(claim));
    cost += claim.cost;
    // With fixed counts the quota hook checks all of a class's quota, and the filter need not know the queue.
    if (!untouched || naming_.at(reference.key).size() > 1 || !has_fixed_counts(claim) || !short_search ||
        cost > most_cost || !problem_of_allocating(claim, world_.classes).empty())
      return std::nullopt;
    demand.spelling += claim.spelling;
    demand.claims.push_back(reference.claim(state));
  }
  return demand;
}

/// A selector that fails rules out every node, and a device of a wider pool can be taken from another node.
/// Requests that compete for only some of their devices can need the reserve of steps that all nodes share,
/// and so can several picks among divided devices. What a device takes of its node depends on the pod.
void PlainDemands::post_slice(Group& group, const Inventory::Listing& listing, int change) const {
  const PlainDemand& demand = group.demand;
  bool obstructs = false;
  bool fails = false;
  for (size_t position = 0; position < listing.slice.devices.size(); ++position) {
    const Device& device = listing.slice.devices[position];
    const bool unfit = listing.pool->spans_nodes() || !device.node_costs.empty() ||
                       (is_divided(device) && !asks_for_one_device(demand));
    const Option* taker = nullptr;
    for (const auto& claim : demand.claims) {
      for (const std::vector<Option>& request : claim->requests) {
        const Option& option = request.front();
        const Slice::Match match =
            judge(option, world_.classes.at(option.class_name), listing.slice, position).first;
        if (match == Slice::Match::No) continue;
        fails |= match == Slice::Match::Error;
        obstructs |= fails || unfit || (taker != nullptr && !selects_alike(*taker, option));
        taker = &option;
      }
    }
  }
  group.obstacles += obstructs ? change : 0;
  group.failures += fails ? change : 0;
}

PlainDemands::Group& PlainDemands::group_of(PlainDemand demand) {
  if (const auto known = groups_.find(demand.spelling); known != groups_.end()) return known->second;
  // A new group looks at every slice, so some that are empty stay for the next pod like theirs.
  if (groups_.size() >= sweep_at_) {
    constexpr size_t spare = 64;
    std::erase_if(groups_, [](const auto& entry) { return entry.second.uids.empty(); });
    sweep_at_ = 2 * groups_.size() + spare;
  }
  Group& group = groups_[demand.spelling];
  group.demand = std::move(demand);
  for (const auto& [name, listing] : world_.inventory.listings()) post_slice(group, *listing, 1);
  return group;
}

/// A claim that is allocated, or that another pod could allocate, may need no device at all.
ClassCounts PlainDemands::count_least(const Claimant& pod) const {
  ClassCounts counts;
  int64_t cost = 0;
  for (const Claimant::Reference& reference : pod.references) {
    const ClaimState& state = world_.book[reference.key];
    if (reference.draft || !problem_of_use(reference, state, pod.uid).empty() || state.claim->allocation ||
        naming_.at(reference.key).size() > 1)
      continue;
    // The filter names such a problem, which a shortage would hide.
    cost += state.claim->cost;
    if (cost > most_cost || !problem_of_allocating(*state.claim, world_.classes).empty()) return {};
    add_fewest(*state.claim, counts);
  }
  return counts;
}

bool PlainDemands::regroup(Entry& entry) {
  std::optional<PlainDemand> demand = demand_of(entry);
  Group* group = demand ? &group_of(std::move(*demand)) : nullptr;
  // The sums would keep the filter from a node on which a selector fails.
  const bool fails = group != nullptr && group->failures > 0;
  const ClassCounts before = std::exchange(entry.least, fails ? ClassCounts() : count_least(entry.pod));
  if (group == entry.group) return entry.least != before;
  if (entry.group != nullptr) entry.group->uids.erase(entry.pod.uid);
  if (group != nullptr) group->uids.insert(entry.pod.uid);
  entry.group = group;
  return true;
}

}  // namespace scoria::dra

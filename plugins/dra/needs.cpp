#include "needs.hpp"

#include "allocation_text.hpp"

namespace scoria::dra {
namespace {

Miss blame_claim(const Claimant::Reference& reference, std::string_view problem,
                 uint32_t cures = SCORIA_CURED_BY_OBJECT) {
  return {concat("ruled out by resource claim ", reference.name, ", which ", problem), Miss::WholePod, cures};
}

bool has_room_for(const Claim& claim, const ClaimState& state, const std::string& pod_uid) {
  if (claim.reserved_for(pod_uid) || claim.reservations.size() + state.users.size() < most_reservations)
    return true;
  const auto is_coming = [&](const auto& user) {
    return user.first != pod_uid && !claim.reserved_for(user.first);
  };
  return claim.reservations.size() + static_cast<size_t>(std::ranges::count_if(state.users, is_coming)) <
         most_reservations;
}

std::string problem_of_joining(const World& world, const Claim& claim, const std::string& pod_uid) {
  if (!claim.allocation) return "";
  if (const std::string_view field = world.inventory.unsupported_field(*claim.allocation); !field.empty())
    return concat("has a device with the unsupported field ", field);
  // Only the undoing of a bind can clear a failed allocation, so a pod that could help to do so goes on.
  if (claim.reservations.empty() || claim.reserved_for(pod_uid)) return "";
  return claim.conditions.failure(world.now());
}

/// A pod that joined such a claim would keep its devices from the pod that others were evicted for.
bool is_promised_away(const World& world, const ClaimState& state, const std::string& pod_uid) {
  if (!state.claim || !state.claim->allocation || state.claim->reserved_for(pod_uid)) return false;
  return state.is_abandoned() ||
         (!state.plan && !state.is_vacated() && world.inventory.contested(*state.claim->allocation));
}

std::string problem_of_selectors(const Selectors& selectors) {
  for (const auto& selector : selectors) {
    if (!selector->problem.empty())
      return concat("a selector outside the supported CEL (", selector->problem, ")");
  }
  return "";
}

bool is_movable(const ClaimState& state, const std::string& pod_uid) {
  return state.claim && state.claim->allocation && !state.plan && state.binds == 0 &&
         !state.claim->reserved_for_others_than(pod_uid) && state.users.size() == state.users.count(pod_uid);
}

}  // namespace

std::string_view problem_of_use(const Claimant::Reference& reference, const ClaimState& state,
                                const std::string& pod_uid) {
  if (!state.claim && reference.draft) return "";
  if (!state.claim)
    return reference.made_for_pod ? "has not been made from its template yet" : "does not exist";
  if (state.claim->terminating) return "is being deleted";
  return reference.made_for_pod && state.claim->owner_uid != pod_uid ? "was not made for this pod" : "";
}

std::string problem_of_allocating(const Claim& claim, const DeviceClasses& classes) {
  if (!claim.problem.empty()) return claim.problem;
  int64_t fewest = 0;
  for (const std::vector<Option>& request : claim.requests) {
    for (const Option& option : request) {
      const auto found = classes.find(option.class_name);
      if (found == classes.end()) return concat("needs the missing device class ", option.class_name);
      if (const std::string problem = problem_of_selectors(found->second.selectors); !problem.empty())
        return concat("needs device class ", option.class_name, ", with ", problem);
      if (const std::string problem = problem_of_selectors(option.selectors); !problem.empty())
        return concat("has ", problem);
    }
    fewest += std::min(std::ranges::min_element(request, {}, &Option::count)->count, most_devices + 1);
  }
  return fewest > most_devices ? concat("asks for more than ", most_devices, " devices") : "";
}

Needs::Needs(World& world, const Claimant& pod, std::span<const std::string> replanned) : world_(world) {
  for (const Claimant::Reference& reference : pod.references) {
    const ClaimState& state = world.book[reference.key];
    if (const std::string_view words = problem_of_use(reference, state, pod.uid); !words.empty()) {
      problem_ = blame_claim(reference, words);
      return;
    }
    const Claim& claim = *reference.claim(state);
    if (const std::string words = problem_of_joining(world, claim, pod.uid); !words.empty()) {
      problem_ = blame_claim(reference, words);
      return;
    }
    if (is_promised_away(world, state, pod.uid)) {
      problem_ = blame_claim(reference, "is giving up its devices", any_cure);
      return;
    }
    if (!has_room_for(claim, state, pod.uid)) {
      problem_ = blame_claim(reference, "is reserved for as many pods as it can be",
                             SCORIA_CURED_BY_OBJECT | SCORIA_CURED_BY_DEPARTURE);
      return;
    }
    needs_.push_back({&reference, &state, &claim,
                      is_movable(state, pod.uid) || std::ranges::count(replanned, reference.key) > 0});
  }
  limits_ = class_limits(world.host, world.book, pod.queue);
}

bool Needs::reached_by(const Node& node, bool moving) const {
  return std::ranges::all_of(needs_, [&](const Need& need) {
    const Allocation* allocation = need.state->allocation();
    return allocation == nullptr || (moving && need.movable) || allocation->reach.has(node);
  });
}

std::variant<Demand, Miss> Needs::demand(const Node* node) const {
  Demand demand;
  std::vector<const ClaimState*> joined;
  int64_t cost = 0;
  for (const Need& need : needs_) {
    const Allocation* allocation = need.state->allocation();
    if (allocation != nullptr && (node == nullptr || allocation->reach.has(*node))) {
      joined.push_back(need.state);
      continue;
    }
    const std::string words = problem_of_allocating(*need.claim, world_.classes);
    if (!words.empty()) return blame_claim(*need.reference, words);
    cost += need.claim->cost;
    if (cost > most_cost) {
      return blame_claim(*need.reference,
                         concat("takes the pod's requests and selectors past the limit of ", most_cost,
                                " steps for each device"),
                         any_cure);
    }
    demand.claims.push_back(need.claim);
  }
  for (const ClassLimit& limit : limits_) {
    int64_t left = limit.shortfall.left.units();
    for (const ClaimState* state : joined) left -= limit.cost_of_joining(*state);
    // A limit that is out of reach is left out, so that the demand equals the last pod's.
    int64_t& least =
        demand.quota_left.try_emplace(limit.class_name, most_devices * std::ssize(needs_)).first->second;
    least = std::min(least, left);
  }
  return demand;
}

std::optional<Shortfall> Needs::shortfall() const {
  for (const ClassLimit& limit : limits_) {
    Shortfall shortfall = limit.shortfall;
    ClassCounts counts;
    for (const Need& need : needs_) {
      const ClaimState& state = *need.state;
      if (state.allocation() != nullptr) counts[limit.class_name] += limit.cost_of_joining(state);
      if (state.allocation() == nullptr) add_fewest(*need.claim, counts);
    }
    shortfall.need.quantity = Quantity(counts[limit.class_name]);
    if (shortfall.need.quantity > shortfall.left) return shortfall;
  }
  return std::nullopt;
}

std::variant<Holdings, Miss> Needs::choose_on(const Node& node) const {
  if (problem_) return *problem_;
  if (!reached_by(node, true)) return Miss{std::string(out_of_reach)};
  const std::variant<Demand, Miss> asked = demand(&node);
  if (const Miss* miss = std::get_if<Miss>(&asked)) return *miss;
  const std::vector<const Claim*>& claims = std::get<Demand>(asked).claims;
  Holdings chosen;
  if (claims.empty()) return chosen;
  const auto found =
      allocate(std::get<Demand>(asked), world_.classes, world_.inventory.stock_of(node), most_steps).result;
  if (const Miss* miss = std::get_if<Miss>(&found)) return *miss;

  for (const Need& need : needs_) {
    const Claim& claim = *need.claim;
    if (std::ranges::count(claims, &claim) == 0) continue;
    std::vector<Pick> picks = std::get<std::vector<Pick>>(found);
    std::erase_if(picks, [&](const Pick& pick) { return claims[pick.claim] != &claim; });
    std::string json = allocation_text(claim, picks, world_.classes, node, world_.now());
    const Value written = world_.host.parse_json(json);
    if (!written) return blame_claim(*need.reference, "has a config that is no JSON");
    auto plan = std::make_shared<Allocation>(written, claim);
    plan->json = std::move(json);
    if (ties_to_node(picks)) plan->only_node = node.index;
    chosen.emplace_back(need.reference, std::move(plan));
  }
  return chosen;
}

std::optional<Miss> Needs::plan_on(const Node& node) {
  const std::variant<Holdings, Miss> chosen = choose_on(node);
  if (const Miss* miss = std::get_if<Miss>(&chosen)) return *miss;
  for (const auto& holding : std::get<Holdings>(chosen))
    world_.book.edit(holding.first->key, [&](ClaimState& state) { state.plan = holding.second; });
  return std::nullopt;
}

void add_unlisted(const World& world, const Allocation& allocation, ClassCounts& counts) {
  const Option any;
  for (const Holding& holding : allocation.taken) {
    const auto device_class = world.classes.find(holding.class_name);
    if (device_class == world.classes.end()) continue;
    const PoolLayout::Member* member = world.inventory.member_of(holding);
    const auto position = [member] {
      return static_cast<size_t>(member->device - member->slice->devices.data());
    };
    if (member == nullptr ||
        judge(any, device_class->second, *member->slice, position()).first == Slice::Match::No)
      ++counts[holding.class_name];
  }
}

Holdings holdings_on(World& world, const Claimant& pod, const Node& node, bool exact) {
  Holdings holdings;
  bool searches = false;
  for (const Claimant::Reference& reference : pod.references) {
    const ClaimState& state = world.book[reference.key];
    std::shared_ptr<const Allocation> allocation = state.shared_allocation();
    // A pod that is placed keeps its claims, even if its node's labels change.
    if (allocation && !pod.bound && !state.users.contains(pod.uid) && !allocation->reach.has(node) &&
        is_movable(state, pod.uid))
      allocation.reset();
    const std::shared_ptr<const Claim>& claim = reference.claim(state);
    searches |= !allocation && !pod.bound && claim && (exact || !has_fixed_counts(*claim));
    holdings.emplace_back(&reference, std::move(allocation));
  }
  if (!searches) return holdings;
  const std::variant<Holdings, Miss> chosen = Needs(world, pod).choose_on(node);
  if (std::holds_alternative<Miss>(chosen)) return holdings;
  for (const auto& [reference, plan] : std::get<Holdings>(chosen))
    holdings[static_cast<size_t>(reference - pod.references.data())].second = plan;
  return holdings;
}

}  // namespace scoria::dra

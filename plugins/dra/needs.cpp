#include "needs.hpp"

#include <set>

#include "allocation_text.hpp"

namespace scoria::dra {
namespace {

Miss blame_claim(const Claimant::Reference& reference, std::string_view problem,
                 uint32_t cures = SCORIA_CURED_BY_OBJECT) {
  return {concat("ruled out by resource claim ", reference.name, ", which ", problem), Miss::WholePod, cures};
}

bool has_room_for(const ClaimState& state, const std::string& pod_uid) {
  const Claim& claim = *state.claim;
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

std::string problem_of_selectors(const Selectors& selectors) {
  for (const auto& selector : selectors) {
    if (!selector->problem.empty())
      return concat("a selector outside the supported CEL (", selector->problem, ")");
  }
  return "";
}

bool is_movable(const ClaimState& state, const std::string& pod_uid) {
  return state.claim->allocation && !state.plan && state.binds == 0 &&
         !state.claim->reserved_for_others_than(pod_uid) && state.users.size() == state.users.count(pod_uid);
}

/// Whichever options are chosen.
Quantity fewest_of_class(const Claim& claim, const std::string& class_name) {
  Quantity sum;
  for (const std::vector<Option>& request : claim.requests) {
    Quantity fewest = Quantity::unlimited();
    for (const Option& option : request)
      fewest =
          std::min(fewest, Quantity(option.class_name == class_name && !option.admin ? option.count : 0));
    sum += fewest;
  }
  return sum;
}

}  // namespace

std::string_view problem_of_use(const Claimant::Reference& reference, const ClaimState& state,
                                const std::string& pod_uid) {
  if (!state.claim)
    return reference.from_template ? "has not been made from its template yet" : "does not exist";
  if (state.claim->terminating) return "is being deleted";
  return reference.from_template && state.claim->owner_uid != pod_uid ? "was not made for this pod" : "";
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

Claimant::Claimant(const Pod& pod)
    : uid(text(pod.uid)), queue(pod.job != nullptr ? text(pod.job->queue->name) : "") {
  std::map<std::string_view, Value> statuses;
  for (const Value status : Value(pod.object)["status"]["resourceClaimStatuses"])
    statuses.emplace(status["name"].text(), status);
  std::set<std::string> seen;
  for (const Value entry : Value(pod.spec)["resourceClaims"]) {
    const std::string_view name = entry["name"].text();
    Value claim_name = entry["resourceClaimName"];
    const bool from_template = !claim_name;
    if (const auto status = statuses.find(name); from_template && status != statuses.end()) {
      claim_name = status->second["resourceClaimName"];
      if (!claim_name) continue;  // The controller found that none is needed.
    }
    const std::string key = claim_name ? concat(pod.namespace_name, "/", claim_name.text()) : "";
    if (key.empty() || seen.insert(key).second) references.push_back({std::string(name), key, from_template});
  }
}

std::vector<std::string> Claimant::keys() const {
  std::vector<std::string> list;
  for (const Reference& reference : references) {
    if (!reference.key.empty()) list.push_back(reference.key);
  }
  return list;
}

Needs::Needs(World& world, const Claimant& pod, std::span<const std::string> replanned) : world_(world) {
  for (const Claimant::Reference& reference : pod.references) {
    const ClaimState& state = world.book[reference.key];
    if (const std::string_view words = problem_of_use(reference, state, pod.uid); !words.empty()) {
      problem_ = blame_claim(reference, words);
      return;
    }
    if (const std::string words = problem_of_joining(world, *state.claim, pod.uid); !words.empty()) {
      problem_ = blame_claim(reference, words);
      return;
    }
    if (!has_room_for(state, pod.uid)) {
      problem_ = blame_claim(reference, "is reserved for as many pods as it can be",
                             SCORIA_CURED_BY_OBJECT | SCORIA_CURED_BY_DEPARTURE);
      return;
    }
    needs_.push_back(
        {&reference, &state, is_movable(state, pod.uid) || std::ranges::count(replanned, reference.key) > 0});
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
    const std::string words = problem_of_allocating(*need.state->claim, world_.classes);
    if (!words.empty()) return blame_claim(*need.reference, words);
    cost += need.state->claim->cost;
    if (cost > most_cost) {
      return blame_claim(*need.reference,
                         concat("takes the pod's requests and selectors past the limit of ", most_cost,
                                " steps for each device"),
                         any_cure);
    }
    demand.claims.push_back(need.state->claim.get());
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
    for (const Need& need : needs_) {
      const ClaimState& state = *need.state;
      shortfall.need.quantity += state.allocation() != nullptr
                                     ? Quantity(limit.cost_of_joining(state))
                                     : fewest_of_class(*state.claim, limit.class_name);
    }
    if (shortfall.need.quantity > shortfall.left) return shortfall;
  }
  return std::nullopt;
}

std::optional<Miss> Needs::plan_on(const Node& node) {
  if (problem_) return problem_;
  if (!reached_by(node, true)) return Miss{std::string(out_of_reach)};
  const std::variant<Demand, Miss> asked = demand(&node);
  if (const Miss* miss = std::get_if<Miss>(&asked)) return *miss;
  const std::vector<const Claim*>& claims = std::get<Demand>(asked).claims;
  const auto found =
      allocate(std::get<Demand>(asked), world_.classes, world_.inventory.stock_of(node), most_steps).result;
  if (const Miss* miss = std::get_if<Miss>(&found)) return *miss;

  for (const Need& need : needs_) {
    const Claim& claim = *need.state->claim;
    if (std::ranges::count(claims, &claim) == 0) continue;
    std::vector<Pick> picks = std::get<std::vector<Pick>>(found);
    std::erase_if(picks, [&](const Pick& pick) { return claims[pick.claim] != &claim; });
    std::string json = allocation_text(claim, picks, world_.classes, node, world_.now());
    const Value written = world_.host.parse_json(json);
    if (!written) return blame_claim(*need.reference, "has a config that is no JSON");
    auto plan = std::make_shared<Allocation>(written, claim);
    plan->json = std::move(json);
    if (ties_to_node(picks)) plan->only_node = node.index;
    world_.book.edit(need.reference->key, [&](ClaimState& state) { state.plan = plan; });
  }
  return std::nullopt;
}

}  // namespace scoria::dra

#include "allocator.hpp"

#include <numeric>

#include "remainders.hpp"

namespace scoria::dra {
namespace {

using Match = Slice::Match;

/// An option, with the devices that its selectors do not refuse.
struct Choice {
  struct Candidate {
    size_t item;
    const Selector* failing;  ///< The selector that gives an error for it, if any.
    Share share;              ///< It is empty unless the device is shareable.
  };

  const Option* option;
  std::vector<Candidate> candidates;
  int64_t count;
};

struct Slot {
  size_t claim;
  std::vector<Choice> choices;
};

/// A constraint, with the values of the devices that have been picked under it.
struct Agreement {
  bool distinct;
  std::vector<const cel::Datum*> values;  ///< By item. Null where it has none.
  std::vector<const cel::Datum*> picked;
};

/// Comparing this many counters or capacities takes about as long as a look at a device.
constexpr size_t amounts_per_step = 8;

int steps_for_amounts(const Stock::Item& item) {
  return static_cast<int>((item.draws.size() + item.capacity_left.size()) / amounts_per_step);
}

bool have_equal_room(const Stock::Item& a, const Stock::Item& b) {
  return a.draws == b.draws && a.shareable == b.shareable &&
         (!a.shareable || (a.has_shares == b.has_shares && a.capacity_left == b.capacity_left &&
                           a.device().capacities == b.device().capacities));
}

class Search {
 public:
  Search(const Demand& demand, const DeviceClasses& classes, const Stock& stock, int allowed_steps)
      : demand_(demand),
        stock_(stock),
        allowed_steps_(allowed_steps),
        quota_left_(demand.quota_left),
        left_(stock) {
    for (size_t claim = 0; claim < demand.claims.size(); ++claim) {
      for (const std::vector<Option>& request : demand.claims[claim]->requests) {
        Slot& slot = slots_.emplace_back(Slot{claim, {}});
        for (const Option& option : request)
          slot.choices.push_back(choice_of(option, classes.find(option.class_name)->second));
      }
    }
  }

  std::variant<std::vector<Pick>, Miss> run() {
    if (!halt_ && enough_in_all() && search() && !out_of_steps()) return std::move(picks_);
    if (halt_) return *halt_;
    if (first_error_) return *first_error_;
    if (out_of_steps()) return Miss{.words = "on which the search for devices ran out of budget"};
    if (obstacle_ && !meets_taken_) return *obstacle_;
    // The host keeps one set of flags for each text, so this one must differ.
    if (obstacle_)
      return Miss{obstacle_->words + ", beside devices that are taken", obstacle_->scope, any_cure, true};
    if (!matches_any_) return Miss{"without devices for its claims"};
    return {Miss{.words = "without enough free devices for its claims", .eviction_helps = true}};
  }

  int steps() const { return steps_; }

 private:
  static Miss error_of(const Selector& selector, const Stock::Item& item) {
    const cel::Datum error = cel::evaluate(selector.term, item.device().subject);
    return {concat("ruled out by a selector that fails on a device of ", item.slice->driver, " (",
                   std::get<cel::Error>(error).message, ")"),
            Miss::WholePod};
  }

  Choice choice_of(const Option& option, const DeviceClass& device_class) {
    Choice choice{&option, {}, option.all ? 0 : option.count};
    if (option.all && !stock_.flaw.empty() && !halt_) halt_ = {std::string(stock_.flaw)};
    for (size_t i = 0; i < stock_.items.size(); ++i) {
      const Stock::Item& item = stock_.items[i];
      const auto [match, failing] = judge(option, device_class, *item.slice, item.position);
      if (match == Match::No) continue;
      if (!item.flaw.empty()) {
        if (failing == nullptr && !obstacle_) obstacle_ = {std::string(item.flaw)};
      } else if (failing != nullptr) {
        add_failing(choice, i, *failing);
      } else {
        add_match(choice, i);
      }
    }
    choice.count = std::max<int64_t>(choice.count, 1);  // `All` is never served by none.
    return choice;
  }

  void add_failing(Choice& choice, size_t index, const Selector& failing) {
    const Stock::Item& item = stock_.items[index];
    matches_any_ = true;
    if (choice.option->all) halt_ = error_of(failing, item);
    if (item.taken && !choice.option->admin) return;
    if (!first_error_) first_error_ = error_of(failing, item);
    if (item.unsupported.empty()) choice.candidates.push_back({index, &failing});
  }

  void add_match(Choice& choice, size_t index) {
    const Option& option = *choice.option;
    const Stock::Item& item = stock_.items[index];
    std::optional<Share> share = Share();
    if (item.shareable || !option.capacity.empty())
      share = share_of(item.device().capacities, option.capacity);
    if (!share) return;
    matches_any_ = true;
    meets_taken_ |= item.taken || item.has_shares || !left_.have_room(index, {});
    if (!item.shareable) share->clear();
    // As in Kubernetes, `All` passes over a device with too little capacity left, but not over any other.
    if (!std::equal(share->begin(), share->end(), item.capacity_left.begin(), std::less_equal())) return;
    if (option.all) ++choice.count;
    if (item.taken && !option.admin) return;
    if (!item.unsupported.empty()) {
      obstacle_ = {concat("whose devices have the unsupported field ", item.unsupported), Miss::AnyNode};
    } else if (!tolerates(option.tolerations, item.taints)) {
      if (!obstacle_) obstacle_ = {"whose devices have a taint that its claims do not tolerate"};
    } else if (left_.have_room(index, *share)) {
      choice.candidates.push_back({index, nullptr, std::move(*share)});
    }
  }

  /// Requests that each fit, but not together, would otherwise be tried in every arrangement.
  bool enough_in_all() const {
    std::vector<int64_t> servings(stock_.items.size());
    int64_t needed = 0;
    for (const Slot& slot : slots_) {
      int64_t fewest = most_devices;
      for (const Choice& choice : slot.choices) {
        fewest = std::min(fewest, choice.option->admin ? 0 : choice.count);
        for (const Choice::Candidate& candidate : choice.candidates)
          servings[candidate.item] = stock_.items[candidate.item].shareable ? std::ssize(slots_) : 1;
      }
      needed += fewest;
    }
    return needed <= std::accumulate(servings.begin(), servings.end(), int64_t{0});
  }

  /// Most pods are served by the first devices that fit, which takes few steps without looking ahead.
  bool search() {
    read_attributes();
    if (serve(0)) return true;
    greedy_ = false;
    halt_.reset();
    return serve(0);
  }

  void read_attributes() {
    for (const Claim* claim : demand_.claims) {
      std::vector<Agreement>& agreements = agreements_.emplace_back();
      for (const auto& [attribute, distinct] : claim->constraints) {
        std::vector<const cel::Datum*>& values = agreements.emplace_back(Agreement{distinct}).values;
        for (const Stock::Item& item : stock_.items) {
          const cel::Datum* value = item.device().subject.attributes.find(attribute);
          values.push_back(value == nullptr || std::holds_alternative<cel::Error>(*value) ? nullptr : value);
        }
      }
    }
  }

  bool out_of_steps() const { return steps_ > allowed_steps_; }
  bool stopped() const { return halt_ || out_of_steps(); }

  bool serve(size_t slot) {
    if (slot == slots_.size()) return true;
    const size_t claim = slots_[slot].claim;
    for (const Choice& choice : slots_[slot].choices) {
      if (stopped() || !could_serve(claim, choice, 0, choice.count) || !within_limits(claim, choice))
        continue;
      charge(choice, 1);
      if (pick(slot, choice, 0, choice.count)) return true;
      charge(choice, -1);
      if (greedy_) break;
    }
    return false;
  }

  bool within_limits(size_t claim, const Choice& choice) {
    if (std::ranges::count(picks_, claim, &Pick::claim) + choice.count > most_devices) {
      obstacle_ = {concat("on which a claim would get more than ", most_devices, " devices"), Miss::AnyNode};
      return false;
    }
    const auto left = quota_left_.find(choice.option->class_name);
    if (choice.option->admin || left == quota_left_.end() || choice.count <= left->second) return true;
    obstacle_ = {concat("on which it would exceed its queue's capability of deviceclass/", left->first),
                 Miss::AnyNode};
    return false;
  }

  void charge(const Choice& choice, int64_t times) {
    const auto left = quota_left_.find(choice.option->class_name);
    if (!choice.option->admin && left != quota_left_.end()) left->second -= times * choice.count;
  }

  /// Takes devices in rising order, so that each set is tried once.
  bool pick(size_t slot, const Choice& choice, size_t first, int64_t missing) {
    const size_t claim = slots_[slot].claim;
    if (!greedy_ && (!could_serve(claim, choice, first, missing) || !could_serve_from(slot + 1)))
      return false;
    if (missing == 0) return serve(slot + 1);
    std::optional<size_t> failed;
    for (size_t i = first; i < choice.candidates.size() && !stopped(); ++i) {
      const Choice::Candidate& candidate = choice.candidates[i];
      if (!eligible(claim, choice, candidate)) continue;
      if (candidate.failing != nullptr) {
        halt_ = error_of(*candidate.failing, stock_.items[candidate.item]);
        return false;
      }
      if (failed && interchangeable(*failed, candidate.item)) continue;
      picks_.push_back({claim, choice.option, &stock_.items[candidate.item]});
      post_pick(claim, choice, candidate, 1);
      if (pick(slot, choice, i + 1, missing - 1)) return true;
      post_pick(claim, choice, candidate, -1);
      picks_.pop_back();
      if (greedy_) break;
      failed = candidate.item;
    }
    return false;
  }

  void post_pick(size_t claim, const Choice& choice, const Choice::Candidate& candidate, int change) {
    left_.post(candidate.item, candidate.share, change);
    for (const size_t constraint : choice.option->constraints) {
      Agreement& agreement = agreements_[claim][constraint];
      if (change > 0) {
        agreement.picked.push_back(agreement.values[candidate.item]);
      } else {
        agreement.picked.pop_back();
      }
    }
  }

  /// Whether no request or constraint tells two devices apart. Then what failed with one fails with the
  /// other.
  bool interchangeable(size_t a, size_t b) {
    if (takers_.empty()) list_takers();
    if (left_.picks_of(a) > 0 || left_.picks_of(b) > 0 || takers_[a] != takers_[b]) return false;
    steps_ += steps_for_amounts(stock_.items[a]);
    if (!have_equal_room(stock_.items[a], stock_.items[b])) return false;
    for (const std::vector<Agreement>& of_claim : agreements_) {
      for (const Agreement& agreement : of_claim) {
        ++steps_;
        const cel::Datum* first = agreement.values[a];
        const cel::Datum* second = agreement.values[b];
        if (first != second && (first == nullptr || second == nullptr || *first != *second)) return false;
      }
    }
    return true;
  }

  void list_takers() {
    takers_.resize(stock_.items.size());
    for (const Slot& slot : slots_) {
      for (const Choice& choice : slot.choices) {
        for (const Choice::Candidate& each : choice.candidates)
          takers_[each.item].emplace_back(&choice, each.failing);
      }
    }
  }

  bool could_serve(size_t claim, const Choice& choice, size_t first, int64_t missing) {
    ++steps_;
    for (size_t i = first; i < choice.candidates.size() && missing > 0 && !out_of_steps(); ++i)
      missing -= eligible(claim, choice, choice.candidates[i]) ? 1 : 0;
    return missing == 0;
  }

  bool could_serve_from(size_t first_slot) {
    return std::ranges::all_of(std::span(slots_).subspan(first_slot), [this](const Slot& slot) {
      return std::ranges::any_of(slot.choices, [&](const Choice& choice) {
        return could_serve(slot.claim, choice, 0, choice.count);
      });
    });
  }

  bool eligible(size_t claim, const Choice& choice, const Choice::Candidate& candidate) {
    ++steps_;
    const Stock::Item& item = stock_.items[candidate.item];
    // Admin access may share a device with another claim, but one claim never lists it twice.
    const auto in_own_claim = [&](const Pick& other) { return other.item == &item && other.claim == claim; };
    if (!item.shareable && left_.picks_of(candidate.item) > 0 &&
        (!choice.option->admin || std::ranges::any_of(picks_, in_own_claim)))
      return false;
    if (candidate.failing != nullptr) return true;
    steps_ += steps_for_amounts(item);
    return left_.have_room(candidate.item, candidate.share) &&
           std::ranges::all_of(choice.option->constraints, [&](size_t constraint) {
             return agrees(agreements_[claim][constraint], candidate.item);
           });
  }

  bool agrees(const Agreement& agreement, size_t item) {
    ++steps_;
    const cel::Datum* value = agreement.values[item];
    if (value == nullptr) return false;
    if (!agreement.distinct) return agreement.picked.empty() || *agreement.picked.front() == *value;
    return std::ranges::none_of(agreement.picked, [&](const cel::Datum* other) {
      ++steps_;
      return *other == *value;
    });
  }

  const Demand& demand_;
  const Stock& stock_;
  int allowed_steps_;
  ClassCounts quota_left_;
  std::vector<Slot> slots_;
  std::vector<Pick> picks_;
  Remainders left_;
  std::vector<std::vector<Agreement>> agreements_;                              ///< By claim and constraint.
  std::vector<std::vector<std::pair<const Choice*, const Selector*>>> takers_;  ///< By item: who may have it.
  int steps_ = 0;
  bool greedy_ = true;  ///< It gives up where it would have to take a choice back.
  bool matches_any_ = false;
  bool meets_taken_ = false;         ///< Other pods may hold a device that would do, or what it draws on.
  std::optional<Miss> halt_;         ///< It ends the search.
  std::optional<Miss> first_error_;  ///< A search that fails would have met it.
  std::optional<Miss> obstacle_;     ///< It may be why the search failed.
};

}  // namespace

std::pair<Match, const Selector*> judge(const Option& option, const DeviceClass& device_class,
                                        const Slice& slice, size_t device) {
  for (const Selectors* selectors : {&device_class.selectors, &option.selectors}) {
    for (const auto& selector : *selectors) {
      const Match match = slice.match(*selector, device);
      if (match != Match::Yes) return {match, selector.get()};
    }
  }
  return {Match::Yes, nullptr};
}

Searched allocate(const Demand& demand, const DeviceClasses& classes, const Stock& stock, int allowed_steps) {
  Search search(demand, classes, stock, allowed_steps);
  std::variant<std::vector<Pick>, Miss> result = search.run();
  return {std::move(result), search.steps()};
}

}  // namespace scoria::dra

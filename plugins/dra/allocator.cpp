#include "allocator.hpp"

namespace scoria::dra {
namespace {

using Match = Slice::Match;

/// How many devices may be looked at for one pod on one node.
constexpr int most_steps = 500'000;

/// An option, with the devices that its selectors do not refuse.
struct Choice {
  struct Candidate {
    size_t item;
    const Selector* failing;  ///< The selector that gives an error for it, if any.
  };

  const Option* option;
  std::vector<Candidate> candidates;
  int64_t count;
};

struct Slot {
  size_t claim;
  std::vector<Choice> choices;
};

class Search {
 public:
  Search(const Demand& demand, const DeviceClasses& classes, const Stock& stock)
      : demand_(demand), stock_(stock), quota_left_(demand.quota_left), picked_(stock.items.size()) {
    for (size_t claim = 0; claim < demand.claims.size(); ++claim) {
      for (const std::vector<Option>& request : demand.claims[claim]->requests) {
        Slot& slot = slots_.emplace_back(Slot{claim, {}});
        for (const Option& option : request)
          slot.choices.push_back(choice_of(option, classes.find(option.class_name)->second));
      }
    }
  }

  std::variant<std::vector<Pick>, Miss> run() {
    if (stock_.invalid && !slots_.empty()) return Miss{"with a pool that lists a device twice"};
    if (!halt_ && enough_in_all() && serve(0)) return std::move(picks_);
    if (halt_) return *halt_;
    if (first_error_) return *first_error_;
    if (steps_left_ < 0) return Miss{"on which the search for devices ran out of budget"};
    if (obstacle_) return *obstacle_;
    return Miss{matches_any_ ? "without enough free devices for its claims"
                             : "without devices for its claims"};
  }

 private:
  /// The class's selectors come first, and the first that does not match decides.
  static std::pair<Match, const Selector*> judge(const Option& option, const DeviceClass& device_class,
                                                 const Stock::Item& item) {
    for (const Selectors* selectors : {&device_class.selectors, &option.selectors}) {
      for (const auto& selector : *selectors) {
        const Match match = item.slice->match(*selector, item.position);
        if (match != Match::Yes) return {match, selector.get()};
      }
    }
    return {Match::Yes, nullptr};
  }

  static Miss error_of(const Selector& selector, const Stock::Item& item) {
    const cel::Datum error = cel::evaluate(selector.term, item.device().subject);
    return {concat("ruled out by a selector that fails on a device of ", item.slice->driver, " (",
                   std::get<cel::Error>(error).message, ")"),
            Miss::WholePod};
  }

  Choice choice_of(const Option& option, const DeviceClass& device_class) {
    Choice choice{&option, {}, option.all ? 0 : option.count};
    if (option.all && stock_.incomplete && !halt_) halt_ = {"with a pool of devices that is being updated"};
    for (size_t i = 0; i < stock_.items.size(); ++i) {
      const Stock::Item& item = stock_.items[i];
      const auto [match, failing] = judge(option, device_class, item);
      if (match == Match::No) continue;
      matches_any_ = true;
      if (option.all) ++choice.count;
      if (option.all && failing != nullptr) halt_ = error_of(*failing, item);
      if (item.taken && !option.admin) continue;
      if (failing != nullptr && !first_error_) first_error_ = error_of(*failing, item);
      if (item.unsupported.empty()) {
        choice.candidates.push_back({i, failing});
      } else {
        obstacle_ = {concat("whose devices have ", item.unsupported, ", an unsupported feature"),
                     Miss::AnyNode};
      }
    }
    choice.count = std::max<int64_t>(choice.count, 1);  // `All` is never served by none.
    return choice;
  }

  /// Requests that each fit, but not together, would otherwise be tried in every arrangement.
  bool enough_in_all() const {
    std::vector<bool> usable(stock_.items.size());
    int64_t needed = 0;
    for (const Slot& slot : slots_) {
      int64_t fewest = most_devices;
      for (const Choice& choice : slot.choices) {
        fewest = std::min(fewest, choice.option->admin ? 0 : choice.count);
        for (const Choice::Candidate& candidate : choice.candidates) usable[candidate.item] = true;
      }
      needed += fewest;
    }
    return needed <= std::ranges::count(usable, true);
  }

  bool stopped() const { return halt_ || steps_left_ < 0; }

  bool serve(size_t slot) {
    if (slot == slots_.size()) return true;
    const size_t claim = slots_[slot].claim;
    for (const Choice& choice : slots_[slot].choices) {
      if (stopped() || !could_serve(claim, choice, 0, choice.count) || !within_limits(claim, choice))
        continue;
      charge(choice, 1);
      if (pick(slot, choice, 0, choice.count)) return true;
      charge(choice, -1);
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
    if (!could_serve(claim, choice, first, missing) || !could_serve_from(slot + 1)) return false;
    if (missing == 0) return serve(slot + 1);
    for (size_t i = first; i < choice.candidates.size() && !stopped(); ++i) {
      const Choice::Candidate& candidate = choice.candidates[i];
      const Stock::Item& item = stock_.items[candidate.item];
      if (!eligible(claim, choice, candidate)) continue;
      if (candidate.failing != nullptr) {
        halt_ = error_of(*candidate.failing, item);
        return false;
      }
      picks_.push_back({claim, choice.option, &item});
      ++picked_[candidate.item];
      if (pick(slot, choice, i + 1, missing - 1)) return true;
      --picked_[candidate.item];
      picks_.pop_back();
    }
    return false;
  }

  bool could_serve(size_t claim, const Choice& choice, size_t first, int64_t missing) {
    for (size_t i = first; i < choice.candidates.size() && missing > 0; ++i)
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
    --steps_left_;
    const Stock::Item& item = stock_.items[candidate.item];
    // Admin access may share a device with another claim, but one claim never lists it twice.
    const auto in_own_claim = [&](const Pick& other) { return other.item == &item && other.claim == claim; };
    if (picked_[candidate.item] > 0 && (!choice.option->admin || std::ranges::any_of(picks_, in_own_claim)))
      return false;
    return candidate.failing != nullptr ||
           std::ranges::all_of(choice.option->constraints,
                               [&](size_t constraint) { return agrees(claim, constraint, item); });
  }

  bool agrees(size_t claim, size_t constraint, const Stock::Item& item) const {
    const std::string& attribute = demand_.claims[claim]->matched_attributes[constraint];
    const cel::Datum* value = item.device().subject.attributes.find(attribute);
    if (value == nullptr || std::holds_alternative<cel::Error>(*value)) return false;
    const auto earlier = std::ranges::find_if(picks_, [&](const Pick& other) {
      return other.claim == claim && std::ranges::count(other.option->constraints, constraint) > 0;
    });
    return earlier == picks_.end() || *earlier->item->device().subject.attributes.find(attribute) == *value;
  }

  const Demand& demand_;
  const Stock& stock_;
  ClassCounts quota_left_;
  std::vector<Slot> slots_;
  std::vector<Pick> picks_;
  std::vector<int> picked_;  ///< By item.
  int steps_left_ = most_steps;
  bool matches_any_ = false;
  std::optional<Miss> halt_;         ///< It ends the search.
  std::optional<Miss> first_error_;  ///< A search that fails would have met it.
  std::optional<Miss> obstacle_;     ///< It may be why the search failed.
};

}  // namespace

std::variant<std::vector<Pick>, Miss> allocate(const Demand& demand, const DeviceClasses& classes,
                                               const Stock& stock) {
  return Search(demand, classes, stock).run();
}

}  // namespace scoria::dra

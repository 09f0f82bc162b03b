#include "tools/scenario/expectations.hpp"

#include <fnmatch.h>

#include "base/text.hpp"
#include "core/model/quantity_text.hpp"

namespace scoria::host {
namespace {

using Pods = std::vector<const PodOutcome*>;

template <typename Object>
std::vector<const Object*> matches_of(const std::string& glob, const std::vector<Object>& objects) {
  std::vector<const Object*> matches;
  for (const Object& object : objects) {
    if (fnmatch(glob.c_str(), full_name(object).c_str(), 0) == 0) matches.push_back(&object);
  }
  return matches;
}

template <typename Items>
std::string listing(const Items& items, std::string_view separator = ", ") {
  constexpr size_t most = 8;
  if (items.size() <= most) return items.empty() ? "none" : listed(items, separator);
  const std::vector first(items.begin(), std::next(items.begin(), most));
  return concat(listed(first, separator), separator, "and ", items.size() - most, " more");
}

std::optional<std::string> value_in(const StringPairs& pairs, std::string_view key) {
  const auto found = std::ranges::find(pairs, key, &StringPairs::value_type::first);
  return found != pairs.end() ? std::optional(found->second) : std::nullopt;
}

/// Whole units alone would round 1.5 up to 2, and thousandths alone end at 8Pi.
bool same_amount(std::string_view one, std::string_view other) {
  return parse_quantity(Unit::Count, one) == parse_quantity(Unit::Count, other) &&
         parse_quantity(Unit::Millicores, one) == parse_quantity(Unit::Millicores, other);
}

std::string fate_of(const PodOutcome& pod) {
  return concat(full_name(pod), " is ", name_of(pod.fate), pod.node.empty() ? "" : " on ", pod.node,
                pod.reason.empty() ? "" : concat(" (", pod.reason, ")"));
}

class ExpectationChecker {
 public:
  explicit ExpectationChecker(const Outcome& outcome) : outcome_(outcome) {}

  std::vector<std::string> run(const Expectations& expectations) {
    const auto check_table = [this](const auto& table) {
      place_ = table.place;
      this->check(table);
    };
    std::ranges::for_each(expectations.pods, check_table);
    std::ranges::for_each(expectations.groups, check_table);
    std::ranges::for_each(expectations.queues, check_table);
    return std::move(unmet_);
  }

 private:
  template <typename... Parts>
  void note(const Parts&... parts) {
    unmet_.push_back(concat(place_, ": ", parts...));
  }

  void check(const ExpectedPods& expected) {
    const Pods matches = matches_of(expected.match, outcome_.pods);
    if (matches.empty()) return note("no pod's namespace/name matches \"", expected.match, "\"");
    Pods chosen;
    std::ranges::copy_if(matches, std::back_inserter(chosen),
                         [&](const PodOutcome* pod) { return pod->fate == expected.state; });
    const size_t wanted = expected.count.value_or(matches.size());
    if (chosen.size() != wanted) {
      std::vector<std::string> culprits;
      for (const PodOutcome* pod : matches) {
        if ((pod->fate == expected.state) == (chosen.size() > wanted)) culprits.push_back(fate_of(*pod));
      }
      return note(wanted, " of ", expected.match, " should be ", name_of(expected.state), ", not ",
                  chosen.size(), ": ", culprits.empty() ? "no more pods match" : listing(culprits, "; "));
    }
    for (const PodOutcome* pod : chosen) check_pod(expected, *pod);
    check_together(expected, chosen);
  }

  void check_pod(const ExpectedPods& expected, const PodOutcome& pod) {
    if (expected.node && pod.node != *expected.node) {
      note(full_name(pod), " should be on ", *expected.node, ", but is on ",
           pod.node.empty() ? "no node" : pod.node);
    }
    for (const auto& [key, wanted] : expected.annotations) {
      const Value found = pod.annotations.root()[key];
      if (found && found.text() == wanted) continue;
      note("the annotation ", key, " of ", full_name(pod), " should be \"", wanted, "\", but is ",
           found ? concat("\"", found.text(), "\"") : "missing");
    }
    if (pod.reason.find(expected.reason_has) == std::string::npos) {
      note("the reason of ", full_name(pod), " should have \"", expected.reason_has, "\", but is \"",
           pod.reason, "\"");
    }
  }

  void check_together(const ExpectedPods& expected, const Pods& pods) {
    std::set<std::string> nodes;
    std::set<std::string> cards;
    std::set<size_t> memories;
    for (const PodOutcome* pod : pods) {
      if (!pod->node.empty()) nodes.insert(pod->node);
      for (const DeviceOutcome& grant : pod->devices) {
        cards.insert(grant.id);
        memories.insert(static_cast<size_t>(grant.memory_mib));
      }
    }
    check_number(expected.match, "nodes", expected.distinct_nodes, nodes);
    check_number(expected.match, "cards", expected.distinct_devices, cards);
    if (expected.devices && *expected.devices != cards) {
      note("the cards of ", expected.match, " should be ", listing(*expected.devices), ", but are ",
           listing(cards));
    }
    if (expected.memory_mib && memories != std::set{*expected.memory_mib}) {
      note("each grant of ", expected.match, " should have ", *expected.memory_mib, " MiB, but ",
           memories.empty() ? "there is none" : concat("they have ", listing(memories)));
    }
  }

  void check_number(std::string_view match, std::string_view things, std::optional<size_t> wanted,
                    const std::set<std::string>& found) {
    if (!wanted || *wanted == found.size()) return;
    note("the number of ", things, " of ", match, " should be ", *wanted, ", but is ", found.size(),
         found.empty() ? "" : concat(": ", listing(found)));
  }

  void check(const ExpectedGroups& expected) {
    const auto matches = matches_of(expected.match, outcome_.groups);
    if (matches.empty()) note("no PodGroup's namespace/name matches \"", expected.match, "\"");
    std::vector<std::string_view> wanted;
    wanted.reserve(expected.phases.size());
    for (const GroupPhase phase : expected.phases) wanted.push_back(name_of(phase));
    for (const GroupOutcome* group : matches) {
      if (std::ranges::count(expected.phases, group->phase) != 0) continue;
      note("PodGroup ", full_name(*group), " should be ", listing(wanted, " or "), ", but is ",
           name_of(group->phase), group->reason.empty() ? "" : concat(" (", group->reason, ")"));
    }
  }

  void check(const ExpectedQueue& expected) {
    const auto queue = std::ranges::find(outcome_.queues, expected.name, &QueueOutcome::name);
    if (queue == outcome_.queues.end()) return note("there is no queue \"", expected.name, "\"");
    check_amounts(expected.name, "allocated", expected.allocated, queue->allocated);
    check_amounts(expected.name, "inqueue", expected.inqueue, queue->inqueue);
    check_amounts(expected.name, "deserved", expected.deserved, queue->deserved);
  }

  void check_amounts(std::string_view queue, std::string_view key, const StringPairs& expected,
                     const StringPairs& amounts) {
    for (const auto& [resource, wanted] : expected) {
      const std::string found = value_in(amounts, resource).value_or("0");
      if (same_amount(wanted, found)) continue;
      note("queue ", queue, ": ", key, " ", resource, " should be ", wanted, ", but is ", found);
    }
  }

  const Outcome& outcome_;
  std::string_view place_;  ///< The table that is being checked stands here.
  std::vector<std::string> unmet_;
};

}  // namespace

std::vector<std::string> find_unmet(const Expectations& expectations, const Outcome& outcome) {
  return ExpectationChecker(outcome).run(expectations);
}

}  // namespace scoria::host

// Which card and which node a pod prefers.
#pragma once

#include <array>

#include "scoria/kit/device/board.hpp"

namespace scoria::device {

constexpr std::string_view device_policy_key = "hami.io/gpu-scheduler-policy";
constexpr std::string_view node_policy_key = "hami.io/node-scheduler-policy";
constexpr std::string_view weights_key = "hami.io/device-scoring-weights";

/// Slots, memory and cores, of one card or of many.
struct Sums {
  int64_t slots = 0;
  int64_t memory = 0;
  int64_t cores = 0;

  void add(const Sums& other) {
    slots += other.slots;
    memory += other.memory;
    cores += other.cores;
  }
};

inline Sums used_of(const Usage& card) {
  return {card.used_slots, card.used_memory, card.used_cores};
}

inline Sums size_of(const Usage& card) {
  return {card.slots, card.memory, card.cores};
}

/// From 0 to 1: the weighted mean of the shares in use. What the cards do not have at all is left out.
inline double fullness(const Sums& used, const Sums& size, const Sums& weights = {1, 1, 1}) {
  double sum = 0;
  int64_t total_weight = 0;
  const auto weigh = [&](int64_t part, int64_t whole, int64_t weight) {
    if (whole <= 0) return;
    sum += static_cast<double>(weight * part) / static_cast<double>(whole);
    total_weight += weight;
  };
  weigh(used.slots, size.slots, weights.slots);
  weigh(used.memory, size.memory, weights.memory);
  weigh(used.cores, size.cores, weights.cores);
  return total_weight > 0 ? sum / static_cast<double>(total_weight) : 0;
}

/// "slot=1,core=1,memory=3".
inline Sums read_weights(std::string_view list) {
  const std::vector<std::string_view> items = split(list, ',');
  const auto weight_of = [&items](std::string_view name) -> int64_t {
    for (const std::string_view item : items) {
      const size_t sign = item.find('=');
      if (sign == std::string_view::npos || trim(item.substr(0, sign)) != name) continue;
      return parse_integer<int32_t>(trim(item.substr(sign + 1))).value_or(-1);
    }
    return -1;
  };
  const Sums weights{weight_of("slot"), weight_of("memory"), weight_of("core")};
  if (items.size() != 3 || std::min({weights.slots, weights.memory, weights.cores}) < 0 ||
      weights.slots + weights.memory + weights.cores == 0) {
    refuse(weights_key, ' ', excerpt(list),
           " must give slot, core and memory a whole weight each, not all 0");
  }
  return weights;
}

/// The order in which a node's cards are taken.
class CardPolicy {
 public:
  /// Lower goes first.
  using Rank = std::array<double, 4>;

  /// A comma list of binpack, spread, numa, mutex and topology-aware. Nothing if it has any other word.
  static std::optional<CardPolicy> parse(std::string_view list) {
    CardPolicy policy;
    bool has_direction = false;
    for (const std::string_view word : items_of(list)) {
      if (word == "binpack" || word == "spread") {
        if (!has_direction) policy.packs_ = word == "binpack";
        has_direction = true;
      } else if (word == "numa") {
        (has_direction ? policy.numa_second_ : policy.numa_first_) = true;
      } else if (word == "mutex") {
        policy.idle_only_ = true;
      } else if (word == "topology-aware") {
        policy.follows_links_ = true;
      } else {
        return std::nullopt;
      }
    }
    return policy;
  }

  void set_weights(const Sums& weights) { weights_ = weights; }
  bool idle_only() const { return idle_only_; }
  bool follows_links() const { return follows_links_; }

  /// By how full the card is. Between equally full ones, by how full the grant would leave it.
  Rank rank(const Card& card, const Usage& usage, const Grant& grant) const {
    const double direction = packs_ ? -1 : 1;
    const double numa = -static_cast<double>(card.numa);
    Sums after = used_of(usage);
    after.add({grant.slots, grant.memory, grant.cores});
    return {numa_first_ ? numa : 0, direction * fullness(used_of(usage), size_of(usage), weights_),
            numa_second_ ? numa : 0, direction * fullness(after, size_of(usage), weights_)};
  }

 private:
  Sums weights_{1, 1, 1};
  bool packs_ = false;
  bool numa_first_ = false;
  bool numa_second_ = false;
  bool idle_only_ = false;
  bool follows_links_ = false;
};

enum class NodePolicy { Binpack, Spread };

inline std::optional<NodePolicy> parse_node_policy(std::string_view word) {
  if (word == "binpack") return NodePolicy::Binpack;
  if (word == "spread") return NodePolicy::Spread;
  return std::nullopt;
}

struct Policies {
  CardPolicy card;
  NodePolicy node = NodePolicy::Binpack;
  bool card_by_pod = false;  ///< The card policy is the pod's own.
  // The pod or the operator has asked for these policies, so no score plugin overrules them.
  bool card_stated = false;
  bool node_stated = false;
};

/// The configured policies, with the pod's own in their place.
inline Policies policies_for(Host host, const Pod& pod, Policies policies) {
  const Value annotations(pod.annotations);
  const auto replace = [&](std::string_view key, auto& policy, const auto& parse) {
    const std::string_view value = trim(annotations[key].text());
    if (value.empty()) return false;
    const auto parsed = parse(value);
    if (parsed) {
      policy = *parsed;
    } else {
      // A preference that HAMi would ignore must not keep the pod waiting.
      warn_about(host, pod, concat("ignoring unknown ", key, ' ', excerpt(value)));
    }
    return parsed.has_value();
  };
  policies.card_by_pod = replace(device_policy_key, policies.card, CardPolicy::parse);
  policies.card_stated |= policies.card_by_pod || annotations[weights_key];
  policies.node_stated |= replace(node_policy_key, policies.node, parse_node_policy);
  if (annotations[weights_key]) policies.card.set_weights(read_weights(annotations[weights_key].text()));
  return policies;
}

}  // namespace scoria::device

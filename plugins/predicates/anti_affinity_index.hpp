// The anti-affinity that other pods have against a pod.
//
// A pod is signed once, and a term that selects it must be known by then. So a term is recorded as soon as
// a pod that has it is signed or placed. Both first happen when that pod arrives, never in a trial, which
// leaves time to invalidate the shapes. That is done only if the term may select a pod signed earlier.
#pragma once

#include <bitset>
#include <unordered_set>

#include "scoria/kit/topology.hpp"

namespace scoria {

/// `side` is "podAffinity" or "podAntiAffinity".
inline Value required_terms(const Pod& pod, std::string_view side) {
  return Value(pod.spec)["affinity"][side]["requiredDuringSchedulingIgnoredDuringExecution"];
}

/// One required anti-affinity term, however many pods have it.
struct Aversion {
  uint64_t serial;
  std::string identity;
  PodSelector selector;
  std::shared_ptr<Topology> topology;
  std::unordered_map<uint32_t, int32_t> placed;  ///< Its owners, counted by node index.
  std::unordered_set<size_t> expected;           ///< Hashed UIDs of owners that may yet be placed.

  bool idle() const { return placed.empty() && expected.empty(); }
};

/// A running pod may have any number of terms, so those of one topology are counted together. A key that no
/// owner's node has costs nothing for the other nodes.
inline std::unordered_map<const Topology*, DomainCounts> count_owners(
    std::span<const std::shared_ptr<Aversion>> anti_affinities, const Cluster& cluster) {
  std::unordered_map<const Topology*, DomainCounts> by_topology;
  for (const auto& aversion : anti_affinities) {
    Topology& topology = *aversion->topology;
    const auto labelled = [&](const auto& owners) {
      const Node* node = cluster.nodes[owners.first];
      return node != nullptr && Value(node->labels)[topology.key()].raw() != nullptr;
    };
    if (std::ranges::none_of(aversion->placed, labelled)) continue;
    DomainCounts& counts = by_topology.try_emplace(&topology, topology).first->second;
    for (const auto& [node, owners] : aversion->placed) counts.add(node, owners);
  }
  return by_topology;
}

/// A Bloom filter of the pods that have been signed, since the host does not say which of them still wait.
class SignedPods {
 public:
  void add(const Pod& pod) {
    for (const std::string_view home : {text(pod.namespace_name), anywhere}) {
      bits_.set(bit(home));
      for (const Value label : Value(pod.labels)) bits_.set(bit(home, label.key(), label.text()));
    }
  }

  bool may_be_in(std::string_view home) const { return bits_.test(bit(home)); }

  bool may_match(const PodSelector& selector) const {
    const auto in = [&](std::string_view home) { return may_match_in(home, selector.labels()); };
    // Many namespaces, each tried with many values, would take long.
    constexpr size_t few = 8;
    const bool by_name = selector.namespace_labels().absent() && selector.namespace_names().size() <= few;
    return by_name ? std::ranges::any_of(selector.namespace_names(), in) : in(anywhere);
  }

  void clear() { bits_.reset(); }

 private:
  static constexpr std::string_view anywhere = "*";
  static constexpr size_t size = size_t{1} << 22;

  static size_t bit(std::string_view home, std::string_view key = "", std::string_view value = "") {
    const std::hash<std::string_view> hash;
    return (hash(home) + 3 * hash(key) + 5 * hash(value)) % size;
  }

  bool may_match_in(std::string_view home, const LabelSelector& labels) const {
    const auto may_hold = [&](const Requirement& each) {
      const auto seen = [&](const std::string& value) { return bits_.test(bit(home, each.key(), value)); };
      return each.relation() != Requirement::Operator::In || std::ranges::any_of(each.values(), seen);
    };
    return !labels.absent() && may_be_in(home) && std::ranges::all_of(labels.requirements(), may_hold);
  }

  std::bitset<size> bits_;
};

class AntiAffinityIndex {
 public:
  using List = std::vector<std::shared_ptr<Aversion>>;

  AntiAffinityIndex(Host host, Surroundings& surroundings) : host_(host), surroundings_(surroundings) {}

  /// For a pod that is being signed. Throws Refusal for a malformed term.
  void expect(const Pod& pod) {
    for (const Value term : required_terms(pod, "podAntiAffinity"))
      find_or_add(term, pod)->expected.insert(hash_of(text(pod.uid)));
    signed_.add(pod);
  }

  void observe(const scoria_placement_args& placement) {
    if (placement.event == SCORIA_POD_EVICTED) return;
    const Pod& pod = *placement.pod;
    const size_t uid = hash_of(text(pod.uid));
    const bool placed = placement.event == SCORIA_POD_PLACED;
    const auto kept = kept_.find(text(pod.uid));
    List terms =
        kept != kept_.end() ? std::move(kept->second) : terms_of(pod, placed && placement.trial == 0);
    if (kept != kept_.end()) kept_.erase(kept);

    const bool bound = static_cast<bool>(Value(pod.spec)["nodeName"]);
    const bool keeps = bound && terms.size() > few_terms && (placed || placement.trial != 0);
    for (const auto& aversion : terms) {
      int32_t& owners = aversion->placed[placement.node->index];
      owners += placed ? 1 : -1;
      if (owners <= 0) aversion->placed.erase(placement.node->index);
      if (keeps) {
        aversion->expected.insert(uid);
      } else if (bound) {
        aversion->expected.erase(uid);
      }
    }
    if (keeps) kept_.emplace(text(pod.uid), std::move(terms));
  }

  void depart(const Pod& pod) {
    for (const Value term : required_terms(pod, "podAntiAffinity")) {
      try {
        const auto known = by_identity_.find(identity_of(PodSelector::of_affinity(term, pod), term));
        if (known != by_identity_.end()) known->second->expected.erase(hash_of(text(pod.uid)));
      } catch (const Refusal&) {
        continue;  // A malformed term was never recorded.
      }
    }
  }

  /// Signatures say which terms select a pod, and that can depend on its namespace's labels.
  void namespace_relabelled(std::string_view name) {
    if (namespace_labels_matter_ && signed_.may_be_in(name)) sign_all_again();
  }
  void note_selector(const PodSelector& selector) {
    namespace_labels_matter_ |= !selector.namespace_labels().requirements().empty();
  }

  /// The terms that select the pod, oldest first.
  List against(const Pod& pod) {
    List found;
    if (by_identity_.empty()) return found;
    const auto search = [&](size_t anchor) {
      for (auto [entry, end] = by_anchor_.equal_range(anchor); entry != end;) {
        const std::shared_ptr<Aversion>& aversion = entry->second;
        if (!aversion->selector.matches(pod, surroundings_.namespaces())) {
          ++entry;
        } else if (aversion->idle()) {
          // An idle term is kept only while it can come back without any pod having missed it.
          by_identity_.erase(aversion->identity);
          entry = by_anchor_.erase(entry);
        } else {
          found.push_back((entry++)->second);
        }
      }
    };
    search(no_anchor);
    for (const Value label : Value(pod.labels)) search(anchor_of(label.key(), label.text()));
    std::ranges::sort(found, {}, [](const auto& aversion) { return aversion->serial; });
    return found;
  }

 private:
  static constexpr size_t no_anchor = 0;
  static constexpr size_t spare_terms = 1024;
  static constexpr size_t few_terms = 32;

  static size_t hash_of(std::string_view words) { return std::hash<std::string_view>()(words); }
  static size_t anchor_of(std::string_view key, std::string_view value) {
    return hash_of(key) + 3 * hash_of(value);
  }

  /// A label that every selected pod has, so that a pod need not be matched against every term.
  static size_t anchor_of(const PodSelector& selector) {
    size_t anchor = no_anchor;
    for (const Requirement& each : selector.labels().requirements()) {
      if (each.relation() == Requirement::Operator::In && each.values().size() == 1)
        anchor = anchor_of(each.key(), each.values().front());
    }
    return anchor;
  }

  static std::string identity_of(const PodSelector& selector, Value term) {
    return concat(selector.identity(), topology_key_of(term));
  }

  /// Those that can be read.
  List terms_of(const Pod& pod, bool warn) {
    List terms;
    for (const Value term : required_terms(pod, "podAntiAffinity")) {
      try {
        terms.push_back(find_or_add(term, pod));
      } catch (const Refusal& problem) {
        if (warn) host_.warn(concat("pod ", pod.namespace_name, "/", pod.name, ": ", problem.what()));
      }
    }
    return terms;
  }

  std::shared_ptr<Aversion> find_or_add(Value term, const Pod& owner) {
    PodSelector selector = PodSelector::of_affinity(term, owner);
    const std::string_view key = topology_key_of(term);
    const std::string identity = identity_of(selector, term);
    if (const auto known = by_identity_.find(identity); known != by_identity_.end()) return known->second;

    if (by_identity_.size() >= sweep_at_) sweep();
    note_selector(selector);
    if (signed_.may_match(selector)) sign_all_again();
    auto added = std::make_shared<Aversion>(
        Aversion{++serials_, identity, std::move(selector), surroundings_.topology(key)});
    by_identity_.emplace(identity, added);
    by_anchor_.emplace(anchor_of(added->selector), added);
    return added;
  }

  void sweep() {
    // A term with more references than these two tables have is about to get its owner.
    const auto idle = [](const auto& entry) { return entry.second->idle() && entry.second.use_count() <= 2; };
    std::erase_if(by_anchor_, idle);
    std::erase_if(by_identity_, idle);
    sweep_at_ = 2 * by_identity_.size() + spare_terms;
  }

  void sign_all_again() {
    host_.invalidate();
    signed_.clear();
  }

  Host host_;
  Surroundings& surroundings_;
  std::unordered_map<std::string, std::shared_ptr<Aversion>> by_identity_;
  std::unordered_multimap<size_t, std::shared_ptr<Aversion>> by_anchor_;
  /// By UID, the terms of running pods that have many, so that lifting one in a trial reads none again.
  std::map<std::string, List, std::less<>> kept_;
  SignedPods signed_;
  uint64_t serials_ = 0;
  size_t sweep_at_ = spare_terms;
  bool namespace_labels_matter_ = false;
};

}  // namespace scoria

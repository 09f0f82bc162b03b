// The anti-affinity that other pods have against a pod.
//
// A pod is signed once, and a term that selects it must be known by then. So a term is recorded as soon as
// a pod that has it is signed or placed. Both first happen when that pod arrives, never in a trial, which
// leaves time to invalidate the shapes. That is done only if the term may select a pod signed earlier.
#pragma once

#include <bitset>
#include <set>
#include <unordered_set>
#include <utility>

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
  bool anchored;                                 ///< It selects only pods that have one certain label.
  std::unordered_map<uint32_t, int32_t> placed;  ///< Its owners, counted by node index.
  std::unordered_set<size_t> expected;           ///< Hashed UIDs of owners that may yet be placed.

  bool idle() const { return placed.empty() && expected.empty(); }
};

/// The terms that select some pods. A running pod may have any number, so those of one topology are counted
/// together, and again only after an owner or a node has changed.
class AversionSet {
 public:
  using List = std::vector<std::shared_ptr<Aversion>>;
  using Counts = std::unordered_map<const Topology*, DomainCounts>;

  /// `moves` must rise whenever an owner of any of the terms is placed or taken away.
  AversionSet(List terms, const uint64_t& moves) : terms_(std::move(terms)), moves_(moves) {
    std::ranges::sort(terms_, {}, [](const auto& aversion) { return aversion->serial; });
    for (const auto& aversion : terms_) signature_ += concat(" ", aversion->serial);
  }

  bool empty() const { return terms_.empty(); }
  const std::string& signature() const { return signature_; }

  const Counts& owners(const Cluster& cluster) const {
    const std::pair now(moves_, cluster.node_revision);
    if (std::exchange(counted_at_, now) == now) return counts_;
    counts_.clear();
    for (const auto& aversion : terms_) {
      Topology& topology = *aversion->topology;
      // A key that no owner's node has must cost nothing for the other nodes.
      const auto labelled = [&](const auto& entry) {
        const Node* node = cluster.nodes[entry.first];
        return node != nullptr && Value(node->labels)[topology.key()].raw() != nullptr;
      };
      if (std::ranges::none_of(aversion->placed, labelled)) continue;
      DomainCounts& counts = counts_.try_emplace(&topology, topology).first->second;
      for (const auto& [node, count] : aversion->placed) counts.add(node, count);
    }
    return counts_;
  }

 private:
  List terms_;
  const uint64_t& moves_;
  std::string signature_;
  mutable std::optional<std::pair<uint64_t, uint64_t>> counted_at_;
  mutable Counts counts_;
};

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
  using List = AversionSet::List;
  using Sets = std::vector<std::shared_ptr<const AversionSet>>;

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
      ++(aversion->anchored ? anchored_moves_ : unanchored_moves_);
      if (placement.trial == 0) note_if_idle(*aversion);
    }
    if (keeps) kept_.emplace(text(pod.uid), std::move(terms));
  }

  void depart(const Pod& pod) {
    for (const Value term : required_terms(pod, "podAntiAffinity")) {
      try {
        const auto known = by_identity_.find(identity_of(PodSelector::of_affinity(term, pod), term));
        if (known == by_identity_.end()) continue;
        known->second->expected.erase(hash_of(text(pod.uid)));
        note_if_idle(*known->second);
      } catch (const Refusal&) {
        continue;  // A malformed term was never recorded.
      }
    }
  }

  /// Signatures say which terms select a pod, and that can depend on its namespace's labels.
  void namespace_relabelled(std::string_view name) {
    forget_matches();
    if (namespace_labels_matter_ && signed_.may_be_in(name)) sign_all_again();
  }
  void note_selector(const PodSelector& selector) {
    namespace_labels_matter_ |= !selector.namespace_labels().requirements().empty();
  }

  /// The terms that select the pod. No set is empty.
  Sets against(const Pod& pod) {
    Sets sets;
    if (by_identity_.empty()) return sets;
    List anchored;
    for (const Value label : Value(pod.labels)) search(anchor_of(label.key(), label.text()), pod, anchored);
    if (!anchored.empty())
      sets.push_back(std::make_shared<AversionSet>(std::move(anchored), anchored_moves_));
    if (auto others = unanchored_against(pod); !others->empty()) sets.push_back(std::move(others));
    return sets;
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

  void search(size_t anchor, const Pod& pod, List& found) {
    for (auto [entry, end] = by_anchor_.equal_range(anchor); entry != end;) {
      const std::shared_ptr<Aversion>& aversion = entry->second;
      if (!aversion->selector.matches(pod, surroundings_.namespaces())) {
        ++entry;
      } else if (aversion->idle()) {
        // An idle term is kept only while it can come back without any pod having missed it.
        by_identity_.erase(aversion->identity);
        entry = by_anchor_.erase(entry);
        if (sweep_at_ > 0) --sweep_at_;  // Only a sweep forgets its keys.
      } else {
        found.push_back((entry++)->second);
      }
    }
  }

  /// Any of these may select any pod, so the answer is kept for pods that are alike in all that they read.
  std::shared_ptr<const AversionSet> unanchored_against(const Pod& pod) {
    constexpr size_t most_remembered = 256;
    std::string likeness(text(pod.namespace_name));
    for (const Value label : Value(pod.labels)) {
      if (unanchored_keys_.contains(label.key()))
        likeness += concat(" ", label.key().size(), ":", label.key(), label.text().size(), ":", label.text());
    }
    if (const auto known = matches_.find(likeness); known != matches_.end()) return known->second;
    if (matches_.size() == most_remembered) forget_matches();
    List found;
    search(no_anchor, pod, found);
    return matches_[likeness] = std::make_shared<AversionSet>(std::move(found), unanchored_moves_);
  }

  void forget_matches() { matches_.clear(); }

  void note_if_idle(const Aversion& aversion) {
    if (!aversion.anchored && aversion.idle()) forget_matches();
  }

  void note_keys(const Aversion& aversion) {
    if (aversion.anchored) return;
    forget_matches();
    for (const Requirement& each : aversion.selector.labels().requirements())
      unanchored_keys_.insert(each.key());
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
    const size_t anchor = anchor_of(selector);
    auto added = std::make_shared<Aversion>(Aversion{++serials_, identity, std::move(selector),
                                                     surroundings_.topology(key), anchor != no_anchor});
    by_identity_.emplace(identity, added);
    by_anchor_.emplace(anchor, added);
    note_keys(*added);
    return added;
  }

  void sweep() {
    forget_matches();
    // A term with more references than these two tables have is about to get its owner.
    const auto idle = [](const auto& entry) { return entry.second->idle() && entry.second.use_count() <= 2; };
    std::erase_if(by_anchor_, idle);
    std::erase_if(by_identity_, idle);
    unanchored_keys_.clear();
    for (const auto& [identity, aversion] : by_identity_) note_keys(*aversion);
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
  std::set<std::string, std::less<>> unanchored_keys_;  ///< At least the label keys that such terms read.
  std::map<std::string, std::shared_ptr<const AversionSet>> matches_;
  uint64_t anchored_moves_ = 0;
  uint64_t unanchored_moves_ = 0;
  SignedPods signed_;
  uint64_t serials_ = 0;
  size_t sweep_at_ = spare_terms;
  bool namespace_labels_matter_ = false;
};

}  // namespace scoria

// Remembers what the engine does not: the order of pods, their Bindings, and those that were evicted or have
// ended.
#pragma once

#include <deque>

#include "server/report/outcome.hpp"

namespace scoria::host {

class PodHistory {
  struct Entry;

 public:
  /// Moving a deque leaves its items in place, so the index stays right.
  using Entries = std::pair<std::deque<Entry>, NameMap<Entry*>>;
  Entries take_entries() { return {std::move(entries_), std::move(by_name_)}; }
  void inherit(Entries entries) { std::tie(entries_, by_name_) = std::move(entries); }

  /// The cluster and the settings must outlive this object.
  PodHistory(const Cluster& cluster, const Settings& settings) : cluster_(cluster), settings_(settings) {}

  void reserve(size_t pods) { by_name_.reserve(pods); }

  /// Returns the UID of another pod that had its name until now.
  std::optional<std::string> note(const PodObject& pod);
  /// Notes a pod that the webhook has denied, which the engine never sees.
  void note_denial(const PodObject& pod, std::string_view reason);
  /// Call this while the decision's victims are still in the cluster.
  void note(const Decision& decision);
  /// Call this while the pod still holds what it had.
  void note_end(const ObjectName& pod, Fate fate, std::string reason);
  void note_removal(std::string_view namespace_name, std::string_view name);

  /// From now on, outcomes tell when each pod was bound.
  void tell_times() { tells_times_ = true; }

  /// Empty if there is no such pod, or no longer.
  std::string_view uid_of(std::string_view namespace_name, std::string_view name) const;

  /// In order of arrival, without those that have finished or were removed.
  std::vector<PodOutcome> outcomes() const;

 private:
  struct Entry {
    Meta meta;
    std::string_view foreign_scheduler;  ///< The pod waits for this other scheduler, if any.
    std::string denial;
    bool finished = false;
    bool gone = false;
    bool placed_here = false;
    Millis placed_at = 0;
    Document annotations;             ///< The pod's Binding carried these.
    std::unique_ptr<PodOutcome> end;  ///< The pod was like this when it was evicted or ended.
  };

  Entry* find(std::string_view namespace_name, std::string_view name) const;
  PodOutcome outcome_of(const Entry& entry, const Pod* pod) const;

  const Cluster& cluster_;
  const Settings& settings_;
  std::deque<Entry> entries_;
  NameMap<Entry*> by_name_;
  bool tells_times_ = false;
};

}  // namespace scoria::host

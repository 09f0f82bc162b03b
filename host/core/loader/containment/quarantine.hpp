// Works out from one plugin's incidents what it must no longer be asked.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/status.hpp"
#include "core/loader/containment/incident.hpp"

namespace scoria::host {

/// Says how much of a plugin is still used. Later is less.
enum class PluginUse : uint8_t {
  Full,
  TakenOut,    ///< It is created, which tells its chips and hooks, and then only signs for its predicate.
  NotCreated,  ///< Only its description is read.
  NotOpened,
};

class Quarantine {
 public:
  /// A version names the file, with its arguments for the calls that see those.
  struct Versions {
    std::string of_file;
    std::string of_instance;
  };

  /// A plugin that was taken out is tried again once its pause has ended. Without `now`, no pause ends.
  Quarantine(std::string plugin, Versions versions, std::span<const Incident> history,
             std::optional<Millis> now);

  const std::string& plugin() const { return plugin_; }
  const Versions& versions() const { return versions_; }
  /// Without incidents, no call needs a check.
  bool empty() const { return incidents_ == 0; }
  size_t incidents() const { return incidents_; }
  size_t count(SubjectKind kind) const;

  PluginUse use() const { return use_; }
  bool taken_out() const { return use_ != PluginUse::Full; }
  /// Returns the fault of whatever needs a plugin that is taken out.
  Status absence() const { return {Status::Fault, absence_}; }
  bool pause_has_ended(Millis now) const { return taken_out() && now >= pause_ends_; }
  /// Puts the plugin back to use. That is right only if it has missed nothing that it must observe.
  void put_back() { use_ = PluginUse::Full; }

  /// Returns a fault if the call must not be made, and Skip for a predicate that can no longer sign.
  std::optional<Status> check(std::string_view hook, const Subject& subject);
  /// Returns a reason that follows a count of nodes, if the subject's node is to be left out.
  std::optional<std::string> check_node(std::string_view hook, const Subject& subject);
  /// Whether to leave out a function that returns nothing. One that only frees memory is left out once it has
  /// failed, since leaking is better than losing the plugin.
  bool skips(std::string_view hook) const;
  void note_answer(std::string_view hook);

  /// Whether batches of nodes must be split, to find the node at fault or to leave it out.
  bool splits_batches() const { return splits_batches_; }
  /// Returns where to start in a split batch. Neighbouring nodes are often alike, so each failure that could
  /// be the shape's or the node's moves the start far away.
  size_t first_of(size_t count) const { return count * (unclear_failures_ * 618 % 1'000) / 1'000; }

  /// Returns one warning for each object that has been kept from the plugin since the last call.
  std::vector<WarningEvent> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  struct Entry {
    SubjectKind kind;
    std::string hook;
    std::string failure;  ///< It names the plugin, what it did, and the hook.
  };

  void learn(const Incident& incident);
  bool blame(const Incident& incident);
  void blame_node_for_pods(const Incident& incident);
  bool blame_shape(const Incident& incident);
  bool add(uint64_t key, SubjectKind kind, const Incident& incident);
  size_t failures_within(uint64_t group, uint64_t member);
  void take_out(const Incident& incident);
  std::string failure_in(const Incident& incident) const;

  const Entry* find(std::string_view hook, std::initializer_list<uint64_t> keys) const;
  std::string announce(const Entry& entry, const Subject& subject);
  void warn(std::string api_version, std::string kind, ObjectName object, const std::string& message);

  std::string plugin_;
  Versions versions_;
  bool pauses_end_;
  size_t incidents_ = 0;

  std::unordered_multimap<uint64_t, Entry> entries_;
  std::map<uint64_t, std::set<uint64_t>> failed_members_;  ///< The key names a job, owner, shape or node.
  std::set<std::string, std::less<>> skipped_;
  std::optional<uint64_t> node_blamed_for_pods_;
  bool splits_batches_ = false;
  size_t unclear_failures_ = 0;

  std::map<std::string, int, std::less<>> penalties_;  ///< Each hook's sum since it last answered.
  int burst_ = 0;
  Millis last_incident_ = 0;
  PluginUse use_ = PluginUse::Full;
  bool signs_ = true;
  std::string absence_;
  Millis pause_ = 0;
  Millis pause_ends_ = 0;

  std::unordered_set<uint64_t> warned_;
  std::vector<WarningEvent> warnings_;
};

}  // namespace scoria::host

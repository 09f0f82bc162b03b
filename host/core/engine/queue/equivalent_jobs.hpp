// Jobs that wait for room and would fail alike. When room is freed only the first of a class is woken, as
// its probe, and the next follows unless the probe fails just as before. So a backlog costs one try for each
// equivalence class, however long it is.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

class EquivalentJobs {
 public:
  struct Probe {
    Job* job;
    std::string key;
  };

  explicit EquivalentJobs(const EngineContext& context) : context_(context) {}

  /// Returns false if the job is like no other.
  bool enrol(Job& job);
  void remove(Job& job);
  std::vector<Job*> members() const;

  /// The first of every equivalence class, or of those in the given queues. Wake each, then send() it.
  std::vector<Probe> probes(const std::unordered_set<const Queue*>* queues) const;
  void send(const Probe& probe);

  /// The job has had its turn, or is about to change.
  void note_return(Job& job);
  /// The probes that follow those which have returned.
  std::vector<Probe> followers();

 private:
  using Members = std::set<Job*, TriedFirst>;
  using Table = std::map<std::string, Members, std::less<>>;

  std::string key_of(const Job& job) const;

  const EngineContext& context_;
  Table by_key_;
  std::unordered_map<const Job*, Table::iterator> homes_;
  std::unordered_map<const Job*, std::string> away_;
  std::vector<Probe> returned_;
};

}  // namespace scoria::host

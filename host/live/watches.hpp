#pragma once

#include "kube/watcher.hpp"
#include "live/services.hpp"
#include "objects/object_reader.hpp"

namespace scoria::host {

/// Watches every kind that Scoria reads, and feeds what it sees to the engine.
class Watches {
 public:
  /// The views are valid during the call.
  struct Subject {
    BuiltIn kind;
    std::string_view namespace_name;
    std::string_view name;
    std::string_view uid;
  };

  struct Listener {
    /// Before and after the engine sees an object come, change or go.
    std::function<void(const Subject&)> changing;
    std::function<void(const Subject&)> changed;
    std::function<void(BuiltIn kind, kube::WatchState state)> state_changed;
  };

  Watches(const Services& services, ObjectReader& reader, Listener listener);

  /// Whether the first lists are complete, which then stays so. Until then, throws std::runtime_error if a
  /// required kind is missing or forbidden.
  bool complete();

 private:
  struct Watch {
    const ReadKind* kind;
    std::unique_ptr<kube::Watcher> watcher;
    bool listed = false;  ///< Its first list has ended, or there is none to be had.
  };

  void on_update(const ReadKind& kind, const simdjson::dom::element& object);
  void on_removal(const ReadKind& kind, const Subject& subject);
  void on_state(Watch& watch);
  void deliver(const Subject& subject);
  static void report(const Watch& watch);

  const Services& services_;
  ObjectReader& reader_;
  Listener listener_;
  std::vector<Watch> watches_;
  DocumentBuilder builder_;
  std::vector<Change> changes_;
  bool complete_ = false;
};

}  // namespace scoria::host

// Watches every kind that Scoria reads, and feeds what it sees to the engine. It outlasts each engine
// instance.
#pragma once

#include <list>

#include "base/json/document_pool.hpp"
#include "k8s/client/watcher.hpp"
#include "server/engine_instance.hpp"
#include "server/http/metrics.hpp"

namespace scoria::host {

class Informers {
 public:
  /// The views are valid during the call.
  struct ObjectRef {
    BuiltIn kind;
    std::string_view namespace_name;
    std::string_view name;
    std::string_view uid;
    std::optional<GroupApi> group_api;
  };

  struct Listener {
    /// `changing` is called before the engine sees an object come, change or go, and `changed` after.
    std::function<void(const ObjectRef&)> changing;
    std::function<void(const ObjectRef&)> changed;
    std::function<void(BuiltIn kind, kube::WatchState state)> state_changed;
  };

  Informers(kube::Client& client, Metrics& metrics, Listener listener)
      : client_(client), metrics_(metrics), listener_(std::move(listener)) {}

  /// Feeds this instance from now on. Call it while the last one still exists. It lists only what that one
  /// did not keep.
  void serve(EngineInstance& instance);

  /// Lists every kind afresh.
  void relist();

  /// Whether the instance has all of every kind, as it is now, so that it may decide. Until the first lists
  /// have ended, throws std::runtime_error if a required kind is missing or forbidden.
  bool complete();

  kube::WatchState state_of(BuiltIn kind) const;

 private:
  struct Watch {
    ReadKind kind;
    std::unique_ptr<kube::Watcher> watcher;
    bool told_forbidden = false;  ///< What the instance has heard last.
  };

  void start(const ReadKind& kind);
  void check_first_lists();
  void on_update(const Watch& watch, Value object);
  void on_state(Watch& watch);
  void tell_access(Watch& watch);
  void deliver(const ObjectRef& ref);
  static bool is_current(const Watch& watch);
  static void report(const Watch& watch);

  kube::Client& client_;
  Metrics& metrics_;
  Listener listener_;
  EngineInstance* instance_ = nullptr;
  std::list<Watch> watches_;
  DocumentBuilder builder_;
  DocumentPool pool_;
  std::vector<Change> changes_;
  bool started_ = false;  ///< The first lists are complete.
};

}  // namespace scoria::host

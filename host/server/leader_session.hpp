// One engine instance's time as leader: it has the engine decide, and holds all that writes to the API
// server. A standby has none. Destroying it drops its requests, so nothing more is written.
#pragma once

#include "server/bind/bind_pipeline.hpp"
#include "server/bind/evictor.hpp"
#include "server/engine_instance.hpp"
#include "server/state/state_store.hpp"
#include "server/status/gate_writer.hpp"
#include "server/status/status_updater.hpp"

namespace scoria::host {

class LeaderSession {
 public:
  /// The instance must have seen complete lists. With a store, the victims of a move wait for it to save.
  LeaderSession(Env& env, Metrics& metrics, EngineInstance& instance, RequestQueue::TimeLeft time_left,
                StateStore* store = nullptr);

  /// Decides, if it may, and starts what can be written. Returns how long it can wait, if nothing happens.
  Duration work(bool may_decide);
  std::chrono::microseconds lull() const { return requests_.lull(); }

  void object_changing(const Informers::ObjectRef& object);
  void object_changed(const Informers::ObjectRef& object);
  void watch_changed(BuiltIn kind, kube::WatchState state) { status_.watch_changed(kind, state); }

  /// Before a reload: gives up the pre-bind steps, whose plugins are about to go.
  void pause();
  /// Replaces work() after pause(), and starts nothing new. True once no write awaits its answer.
  bool settle();
  /// Goes on with what `old` left unfinished. This session's engine must have inherited its decisions.
  void take_over(LeaderSession& old);

  /// Drops what the next scheduler can do as well. Call it before an exit.
  void wind_down() { pipeline_.wind_down(); }
  /// Replaces work() after wind_down(). True once nothing is left.
  bool finish();

 private:
  bool has_capacity() const;
  void decide();
  void start(std::vector<Bind> binds);
  void resume(Bind bind, LeaderSession& old);
  void carry_out();
  void report();

  EngineInstance& instance_;
  StateStore* store_;
  RequestQueue requests_;
  const WriteContext context_;

  EventWriter events_{context_};
  LabelWriter labels_{context_};
  GateWriter gates_{context_};
  StatusUpdater status_{context_, events_};
  BindPipeline pipeline_{context_, instance_.plugins.hooks(), events_, labels_};
  Evictor evictions_{context_, events_};

  NameMap<Bind> binds_;  ///< By UID, until the watch shows how they ended.
  /// The victims of each decision that waits for the state to be saved.
  std::deque<std::pair<StateStore::Ticket, std::vector<Eviction>>> after_save_;
  std::optional<Moment> last_rest_;
};

}  // namespace scoria::host

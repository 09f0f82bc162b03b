#include "server/scheduler.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <ctime>

#include "core/loader/containment/restart.hpp"
#include "k8s/client/connection_check.hpp"
#include "server/http/accelerator_metrics.hpp"
#include "server/http/quarantine_metrics.hpp"
#include "server/http/usage_metrics.hpp"
#include "server/leader_election.hpp"
#include "server/leader_session.hpp"
#include "server/poller.hpp"
#include "server/reloader.hpp"
#include "server/signals.hpp"

namespace scoria::host {
namespace {

// The loop wakes well within the time after which /healthz fails.
constexpr Duration longest_sleep = std::chrono::seconds(10);
constexpr std::chrono::seconds longest_pause(5);
constexpr std::chrono::seconds longest_wind_down(10);
constexpr std::chrono::seconds longest_last_save(3);
constexpr std::chrono::seconds longest_release(3);

/// The machine's clocks and the real client.
class SystemEnv final : public Env {
 public:
  /// The clocks work at once, and requests and timers only after this call.
  void connect(kube::Client& client) { client_ = &client; }

  Id send(kube::Request request, kube::Client::Callback callback) override {
    return client_->send(std::move(request), std::move(callback));
  }
  Id after(Steady::duration delay, std::function<void()> callback) override {
    return client_->after(delay, std::move(callback));
  }
  void cancel(Id id) override { client_->cancel(id); }

  Moment now() const override { return Steady::now(); }
  Millis wall_time() const override { return wall_now(); }
  Duration uptime() const override {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds(time.tv_sec) +
           std::chrono::floor<Duration>(std::chrono::nanoseconds(time.tv_nsec));
  }

 private:
  kube::Client* client_ = nullptr;
};

/// What lives as long as the process. It replaces the engine instance, and starts and ends leader sessions.
class Scheduler {
 public:
  explicit Scheduler(const RunOptions& options)
      : options_(options),
        client_(options.connection()),
        endpoints_(options.listen, options.disclosure, [this] { client_.wake(); }) {
    env_.connect(client_);
  }

  void run() {
    if (options_.health) endpoints_.serve_probes_on(*options_.health);
    const std::atomic<bool>& stop = ProcessSignals::stop;
    kube::make_first_contact(client_, stop);
    if (stop) return;
    // The election comes before the first lists, so that the first leader needs no second ones.
    if (std::optional<ElectionSettings> settings = options_.election) {
      if (settings->lease_namespace.empty()) settings->lease_namespace = client_.settings().default_namespace;
      election_.emplace(env_, metrics_, std::move(*settings));
    }
    while (!stop && election_ && !election_->has_tried()) listen(Moment::max());
    term_number_ = elected_term();
    informers_.serve(*instance_);
    poller_.serve(*instance_);
    while (!stop) {
      follow_election();
      follow_configuration();
      poller_.deliver();
      listen(work());
    }
    wind_down();
  }

 private:
  Informers::Listener listener() {
    return {.changing =
                [this](const Informers::ObjectRef& object) {
                  if (session_) session_->object_changing(object);
                },
            .changed =
                [this](const Informers::ObjectRef& object) {
                  if (session_) session_->object_changed(object);
                },
            .state_changed =
                [this](BuiltIn kind, kube::WatchState state) {
                  if (session_) session_->watch_changed(kind, state);
                }};
  }

  uint64_t elected_term() const { return election_ ? election_->term() : 1; }
  bool deposed() const { return session_ && elected_term() != term_number_; }

  void listen(Moment until) {
    endpoints_.attend(env_.now(), ready_, [this](ClusterSnapshot::Depth depth) {
      // An idle engine's clock stands still, and its usage with it.
      if (session_ && depth == ClusterSnapshot::Depth::WithPods)
        instance_->driver.apply(Clock{env_.wall_time()});
      MetricsSnapshot reading = metrics_.read(instance_->cluster, plugin_counts(), depth);
      reading.counters += accelerator_metrics(instance_->cluster) + poller_.metrics();
      reading.counters += quarantine_metrics(instance_->plugins);
      if (depth == ClusterSnapshot::Depth::WithPods) add_view_parts(reading);
      // Plugins that have seen only a part of the cluster would mislead.
      if (!ready_ && !session_) return reading;
      instance_->driver.catch_up();
      reading.plugin_metrics = collect_plugin_metrics(instance_->plugins.hooks());
      // Only a leader continues the stored sums.
      if (store_ && store_->has_tried()) reading.usage = instance_->engine.usage();
      return reading;
    });
    const Millis engine_time = instance_->cluster.now();
    if (session_ && history_.is_due(engine_time)) history_.note(engine_time, instance_->engine.usage());
    if (deposed()) return;  // Polling would send what was started before.
    const Moment now = Steady::now();
    client_.poll(std::chrono::ceil<Duration>(std::clamp(until, now, now + longest_sleep) - now),
                 session_ ? session_->lull() : std::chrono::microseconds());
  }

  void add_view_parts(MetricsSnapshot& reading) const {
    reading.card_summary.emplace(instance_->cluster);
    reading.history = history_;
    if (session_) reading.history.note(instance_->cluster.now(), instance_->engine.usage());
  }

  CountsByPlugin plugin_counts() const {
    CountsByPlugin counts = earlier_counts_;
    for (const auto& [plugin, faults] : instance_->plugins.fault_counts()) counts[plugin].faults += faults;
    for (const auto& [plugin, calls, time] : instance_->plugins.call_counts()) {
      counts[plugin].calls += calls;
      counts[plugin].time += time;
    }
    return counts;
  }

  /// Returns when to come back, unless something happens first.
  Moment work() {
    if (next_instance_) return pause_ends_;
    const bool complete = informers_.complete();
    ready_ = complete;
    if (const std::optional<Moment> data_due = poller_.awaited_until()) {
      if (session_) session_->work(false);
      return *data_due;
    }
    if (session_) {
      const Duration session_wait = session_->work(complete && store_->has_tried());
      const Duration wait = std::min({session_wait, store_->work(), longest_sleep});
      return std::min(reloader_.next_look(), Steady::now() + wait);
    }
    // A Binding from before a plugin's crash could land on cards that this process takes for free.
    const Duration unsettled(time_until_writes_settle());
    if (complete && term_number_ != 0 && unsettled == Duration::zero()) {
      take_charge();
      return Steady::now();
    }
    if (complete) instance_->driver.stand_by();
    if (unsettled == Duration::zero()) return reloader_.next_look();
    has_stood_by_ = true;
    return std::min(reloader_.next_look(), Steady::now() + unsettled);
  }

  void follow_election() {
    const uint64_t number = elected_term();
    if (std::exchange(term_number_, number) == number) return;
    if (session_) {
      spdlog::warn("standing by: the Lease was not renewed in time, or has been taken");
      session_.reset();
      history_ = UsageHistory();
      store_.reset();
      metrics_.set_leader(false);
      restart_instance();
    }
    // The watches may lag behind the last leader's writes.
    if (number != 0) informers_.relist();
    has_stood_by_ = true;
  }

  void take_charge() {
    // Phases and admissions are read when a group is first seen, and the last leader has changed them since.
    if (has_stood_by_) restart_instance();
    StatePlace place = options_.state;
    if (place.namespace_name.empty()) place.namespace_name = client_.settings().default_namespace;
    store_ =
        std::make_unique<StateStore>(StoreContext{env_, metrics_, time_left(), std::move(place)}, *instance_);
    session_ = make_session();
    metrics_.set_leader(true);
    spdlog::info("scheduling for {}: {} nodes, {} pods", client_.settings().server,
                 instance_->cluster.nodes.present_count(), instance_->cluster.pods.size());
  }

  RequestQueue::TimeLeft time_left() const {
    if (!election_) return {};
    return [this] { return election_->time_left(); };
  }

  std::unique_ptr<LeaderSession> make_session() {
    auto session = std::make_unique<LeaderSession>(env_, metrics_, *instance_, time_left(), store_.get());
    session->watch_changed(BuiltIn::Queue, informers_.state_of(BuiltIn::Queue));
    return session;
  }

  void follow_configuration() {
    if (!next_instance_) {
      next_instance_ = reloader_.look(ProcessSignals::reload.exchange(false), instance_->plugins);
      if (!next_instance_) return;
      pause_ends_ = Steady::now() + longest_pause;
      if (session_) session_->pause();
    }
    if (session_ && !session_->settle() && Steady::now() < pause_ends_) return;
    replace_instance(std::move(next_instance_), session_ ? TransferScope::Decisions : TransferScope::Facts);
    metrics_.count_reload(true);
    spdlog::info("reloaded the configuration");
  }

  void restart_instance() {
    replace_instance(std::make_unique<EngineInstance>(env_, instance_->config, &instance_->plugins),
                     TransferScope::Facts);
  }

  void replace_instance(std::unique_ptr<EngineInstance> instance, TransferScope scope) {
    earlier_counts_ = plugin_counts();
    instance->take_over(*instance_, scope);
    std::unique_ptr<EngineInstance> old_instance = std::exchange(instance_, std::move(instance));
    if (session_) {
      store_->serve(*instance_);
      const std::unique_ptr<LeaderSession> old_session = std::exchange(session_, make_session());
      session_->take_over(*old_session);
    }
    informers_.serve(*instance_);
    poller_.serve(*instance_);
    old_instance.reset();
    malloc_trim(0);  // Without it, the process keeps the memory of two engine instances.
  }

  void wind_down() {
    spdlog::info("stopping");
    ready_ = false;
    if (session_) session_->wind_down();
    const bool finished = !session_ || listen_until(longest_wind_down, [this] {
      store_->work();
      return session_->finish();
    });
    session_.reset();
    if (store_) listen_until(longest_last_save, [this] { return store_->finish(); });
    store_.reset();
    // With writes unfinished, the Lease is left to expire, since they may still land.
    if (!finished) return spdlog::warn("leaving some binds or evictions to the next scheduler");
    if (!election_) return;
    election_->release();
    listen_until(longest_release, [this] { return election_->released(); });
  }

  bool listen_until(Duration patience, const std::function<bool()>& done) {
    const Moment deadline = Steady::now() + patience;
    while (!done()) {
      if (deposed() || Steady::now() >= deadline) return false;
      listen(deadline);
    }
    return true;
  }

  const RunOptions& options_;
  Metrics metrics_;
  SystemEnv env_;
  Reloader reloader_{env_, options_.config, metrics_};
  std::unique_ptr<EngineInstance> instance_ = reloader_.load_first();
  kube::Client client_;  ///< It is made only once the configuration has been found good.
  const ProcessSignals signals_{client_};
  std::optional<LeaderElection> election_;
  Informers informers_{client_, metrics_, listener()};
  Poller poller_{[this] { client_.wake(); }};
  std::unique_ptr<StateStore> store_;  ///< There is one whenever there is a session, and it outlasts reloads.
  std::unique_ptr<LeaderSession> session_;  ///< It starts once this instance leads and has listed all.
  Endpoints endpoints_;

  std::unique_ptr<EngineInstance> next_instance_;  ///< Waits for the writes in flight to end.
  Moment pause_ends_;
  CountsByPlugin earlier_counts_;  ///< The counts of earlier engine instances.
  UsageHistory history_;           ///< It covers this term as the leader.
  uint64_t term_number_ = 0;
  bool has_stood_by_ = false;
  bool ready_ = false;
};

}  // namespace

void run_scheduler(const RunOptions& options) {
  Scheduler(options).run();
}

}  // namespace scoria::host

#include "server/scheduler.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include "k8s/client/connection_check.hpp"
#include "server/leader_election.hpp"
#include "server/leader_session.hpp"
#include "server/reloader.hpp"
#include "server/signals.hpp"

namespace scoria::host {
namespace {

// Well within the time after which /healthz fails.
constexpr Duration longest_sleep = std::chrono::seconds(10);
constexpr std::chrono::seconds longest_pause(5);
constexpr std::chrono::seconds longest_wind_down(10);
constexpr std::chrono::seconds longest_release(3);

/// What lives as long as the process. It replaces the core, and starts and ends terms.
class Scheduler {
 public:
  explicit Scheduler(const RunOptions& options)
      : options_(options),
        client_(options.connection()),
        endpoints_(options.listen, options.disclosure, [this] { client_.wake(); }) {}

  void run() {
    if (options_.health) endpoints_.serve_probes_on(*options_.health);
    const std::atomic<bool>& stop = ProcessSignals::stop;
    kube::make_first_contact(client_, stop);
    if (stop) return;
    // The first leader then needs no second list.
    if (options_.election) election_.emplace(client_, metrics_, *options_.election);
    while (!stop && election_ && !election_->has_tried()) listen(Moment::max());
    term_number_ = elected_term();
    watches_.serve(*core_);
    while (!stop) {
      follow_election();
      follow_configuration();
      listen(work());
    }
    wind_down();
  }

 private:
  Informers::Listener listener() {
    return {.changing =
                [this](const Informers::Subject& subject) {
                  if (term_) term_->object_changing(subject);
                },
            .changed =
                [this](const Informers::Subject& subject) {
                  if (term_) term_->object_changed(subject);
                },
            .state_changed =
                [this](BuiltIn kind, kube::WatchState state) {
                  if (term_) term_->watch_changed(kind, state);
                }};
  }

  uint64_t elected_term() const { return election_ ? election_->term() : 1; }
  bool deposed() const { return term_ && elected_term() != term_number_; }

  void listen(Moment until) {
    endpoints_.attend(ready_, [this](ClusterSnapshot::Depth depth) {
      return metrics_.read(core_->cluster, plugin_counts(), depth);
    });
    if (deposed()) return;  // Polling would send what was started before.
    const Moment now = Steady::now();
    client_.poll(std::chrono::ceil<Duration>(std::clamp(until, now, now + longest_sleep) - now),
                 term_ ? term_->lull() : std::chrono::microseconds());
  }

  CountsByPlugin plugin_counts() const {
    CountsByPlugin counts = earlier_counts_;
    for (const auto& [plugin, faults] : core_->plugins.fault_counts()) counts[plugin].faults += faults;
    for (const auto& [plugin, calls, time] : core_->plugins.call_counts()) {
      counts[plugin].calls += calls;
      counts[plugin].time += time;
    }
    return counts;
  }

  /// Returns when to come back, unless there is news first.
  Moment work() {
    if (next_core_) return pause_ends_;
    const bool complete = watches_.complete();
    ready_ = complete;
    if (term_) {
      return std::min(reloader_.next_look(), Steady::now() + std::min(term_->work(complete), longest_sleep));
    }
    if (complete && term_number_ != 0) {
      take_charge();
      return Steady::now();
    }
    if (complete) core_->feed.stand_by();
    return reloader_.next_look();
  }

  void follow_election() {
    const uint64_t number = elected_term();
    if (std::exchange(term_number_, number) == number) return;
    if (term_) {
      spdlog::warn("standing by: the Lease was not renewed in time, or has been taken");
      term_.reset();
      metrics_.set_leader(false);
      replace_core(std::make_unique<EngineInstance>(core_->config, &core_->plugins), TransferScope::Facts);
    }
    // The watches may lag behind the last leader's writes.
    if (number != 0) watches_.relist();
    has_stood_by_ = true;
  }

  void take_charge() {
    // Phases and admissions are read when a group is first seen, and the last leader has changed them since.
    if (has_stood_by_)
      replace_core(std::make_unique<EngineInstance>(core_->config, &core_->plugins), TransferScope::Facts);
    term_ = make_term();
    metrics_.set_leader(true);
    spdlog::info("scheduling for {}: {} nodes, {} pods", client_.settings().server,
                 core_->cluster.nodes.present_count(), core_->cluster.pods.size());
  }

  std::unique_ptr<LeaderSession> make_term() {
    RequestQueue::TimeLeft time_left;
    if (election_) time_left = [this] { return election_->time_left(); };
    auto term = std::make_unique<LeaderSession>(client_, metrics_, *core_, std::move(time_left));
    term->watch_changed(BuiltIn::Queue, watches_.state_of(BuiltIn::Queue));
    return term;
  }

  void follow_configuration() {
    if (!next_core_) {
      next_core_ = reloader_.look(ProcessSignals::reload.exchange(false));
      if (!next_core_) return;
      pause_ends_ = Steady::now() + longest_pause;
      if (term_) term_->pause();
    }
    if (term_ && !term_->settle() && Steady::now() < pause_ends_) return;
    replace_core(std::move(next_core_), term_ ? TransferScope::Decisions : TransferScope::Facts);
    metrics_.count_reload(true);
    spdlog::info("reloaded the configuration");
  }

  void replace_core(std::unique_ptr<EngineInstance> core, TransferScope scope) {
    earlier_counts_ = plugin_counts();
    core->take_over(*core_, scope);
    std::unique_ptr<EngineInstance> old_core = std::exchange(core_, std::move(core));
    if (term_) {
      const std::unique_ptr<LeaderSession> old_term = std::exchange(term_, make_term());
      term_->take_over(*old_term);
    }
    watches_.serve(*core_);
    old_core.reset();
    malloc_trim(0);  // Or the process would keep the size that it had with both.
  }

  void wind_down() {
    spdlog::info("stopping");
    ready_ = false;
    if (term_) term_->wind_down();
    const bool finished = !term_ || listen_until(longest_wind_down, [this] { return term_->finish(); });
    term_.reset();
    // The Lease is then left to expire, since those writes may still land.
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
  Reloader reloader_{options_.config, metrics_};
  std::unique_ptr<EngineInstance> core_ = reloader_.load();
  kube::Client client_;
  const ProcessSignals signals_{client_};
  std::optional<LeaderElection> election_;
  Informers watches_{client_, metrics_, listener()};
  std::unique_ptr<LeaderSession> term_;  ///< Null until this instance leads and has listed everything.
  Endpoints endpoints_;

  std::unique_ptr<EngineInstance> next_core_;  ///< Waits for the writes in flight to end.
  Moment pause_ends_;
  CountsByPlugin earlier_counts_;  ///< Those of the cores before this one.
  uint64_t term_number_ = 0;
  bool has_stood_by_ = false;
  bool ready_ = false;
};

}  // namespace

void run_scheduler(const RunOptions& options) {
  Scheduler(options).run();
}

}  // namespace scoria::host

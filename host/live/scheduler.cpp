#include "live/scheduler.hpp"

#include <spdlog/spdlog.h>

#include "live/eviction_sender.hpp"
#include "live/first_contact.hpp"
#include "live/handover.hpp"
#include "live/reporter.hpp"

namespace scoria::host {
namespace {

constexpr Duration time_slice(2);
// Deciding further ahead than this gains nothing, and an urgent pod that came later would wait behind it all.
constexpr size_t max_backlog = 128;
// Status is written when the engine is at rest, or has been busy for this long.
constexpr std::chrono::seconds longest_silence(1);
// Well within the time after which /healthz fails.
constexpr Duration longest_sleep = std::chrono::seconds(10);
constexpr std::chrono::seconds longest_wind_down(10);

class Scheduler {
 public:
  explicit Scheduler(const LiveSetup& setup)
      : client_(setup.client),
        engine_(setup.cluster, setup.hooks, setup.settings),
        reader_(setup.cluster.resources, setup.hooks.kinds),
        metrics_(setup.cluster, setup.fault_counts),
        services_{client_, dispatcher_, feed_, setup.cluster, setup.settings, metrics_},
        handover_(services_, setup.hooks, binder_, events_),
        endpoints_(setup.listen, [&client = setup.client] { client.wake(); }) {}

  void run(const std::atomic<bool>& stop) {
    make_first_contact(client_, stop);
    Watches watches(services_, reader_, listener());
    while (!stop && !watches.complete()) listen(longest_sleep, false);
    if (stop) return;

    spdlog::info("scheduling for {}: {} nodes, {} pods", client_.settings().server,
                 services_.cluster.nodes.present_count(), services_.cluster.pods.size());
    while (!stop) {
      decide();
      carry_out();
      report();
      listen(may_decide() ? std::min(feed_.time_to_work(), longest_sleep) : longest_sleep, true);
    }
    wind_down();
  }

 private:
  Watches::Listener listener() {
    return {.changing =
                [this](const Watches::Subject& subject) {
                  if (subject.kind != BuiltIn::Pod) return;
                  handover_.pod_changing(subject.namespace_name, subject.name, subject.uid);
                },
            .changed =
                [this](const Watches::Subject& subject) {
                  if (subject.kind == BuiltIn::Node) handover_.node_changed(subject.name);
                  handover_.prebinder().object_changed();
                  reporter_.object_changed(subject);
                },
            .state_changed = [this](BuiltIn kind,
                                    kube::WatchState state) { reporter_.watch_changed(kind, state); }};
  }

  void listen(Duration max_wait, bool ready) {
    endpoints_.attend(ready, [this] { return metrics_.render(); });
    client_.poll(max_wait);
  }

  bool may_decide() const { return dispatcher_.backlog() < max_backlog; }

  void decide() {
    const Moment end = Steady::now() + time_slice;
    while (may_decide() && feed_.time_to_work() == Duration::zero() && Steady::now() < end) {
      std::optional<Decision> decision = feed_.step();
      if (!decision) {
        last_rest_ = Steady::now();
        return;
      }
      for (Eviction& eviction : decision->evictions) evictions_.evict(std::move(eviction));
      handover_.start(std::move(decision->binds));
    }
  }

  void carry_out() {
    // A bind that is dropped when its turn comes wakes its lane again.
    do {
      handover_.advance();
      dispatcher_.run_tasks();
    } while (handover_.has_work());
  }

  // Between rests a reason may be missing for a moment, and before the first, all are.
  void report() {
    if (!last_rest_) return;
    if (!feed_.at_rest() && Steady::now() < *last_rest_ + longest_silence) return;
    reporter_.pass_on(engine_.take_news());
    dispatcher_.run_writers();
  }

  void wind_down() {
    spdlog::info("stopping");
    const Moment deadline = Steady::now() + longest_wind_down;
    handover_.wind_down();
    for (;;) {
      carry_out();
      dispatcher_.run_writers();
      if (!binder_.busy() && !handover_.busy() && !evictions_.busy() && !labels_.busy()) return;
      const Duration left = std::chrono::ceil<Duration>(deadline - Steady::now());
      if (left <= Duration::zero())
        return spdlog::warn("leaving some binds or evictions to the next scheduler");
      listen(left, false);
    }
  }

  kube::Client& client_;
  Engine engine_;
  Feed feed_{engine_};
  ObjectReader reader_;
  Metrics metrics_;
  Dispatcher dispatcher_{client_, metrics_};
  const Services services_;

  EventWriter events_{services_};
  LabelWriter labels_{services_};
  Reporter reporter_{services_, events_};
  Binder binder_{services_, events_, labels_};
  Handover handover_;
  EvictionSender evictions_{services_, events_};

  Endpoints endpoints_;
  std::optional<Moment> last_rest_;
};

}  // namespace

void run_scheduler(const LiveSetup& setup, const std::atomic<bool>& stop) {
  Scheduler(setup).run(stop);
}

}  // namespace scoria::host

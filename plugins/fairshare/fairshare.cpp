// Serves first the queues, and the namespaces of a queue, that have lately used the least.
#include "reclaimer.hpp"
#include "state.hpp"

namespace {

using namespace scoria;
using namespace scoria::fairshare;

int64_t duration_at_least(Value arguments, std::string_view name, std::string_view least) {
  const std::string_view given = arguments[name].text();
  if (const std::optional<int64_t> time = parse_duration(given); time >= parse_duration(least)) return *time;
  throw BadArgument(name, concat("must be a duration from \"", least,
                                 "\" to a year, such as \"90m\" or \"48h\", not \"", given, "\""));
}

Order::Names names_in(Value list) {
  Order::Names names;
  for (const std::string_view name : split(list.text(), ',')) names.emplace(trim(name));
  return names;
}

class Fairshare : public QueueOrder,
                  public JobOrder,
                  public PlacementObserver,
                  public ArrivalObserver,
                  public DepartureObserver,
                  public BindPreparer,
                  public TimerHandler,
                  public StatefulPlugin,
                  public MetricReporter {
 public:
  static Description describe() {
    return {
        .id = "fairshare",
        .summary = "The queues, and the namespaces of a queue, that have lately used the least go first",
        .arguments = {{"half_life", SCORIA_ARGUMENT_STRING, R"("168h")", "Usage this old counts half",
                       "fairshare.halfLifeMinutes"},
                      {"lookahead", SCORIA_ARGUMENT_STRING, R"("4h")",
                       "What is held now counts as if it stayed for this long"},
                      {"costs", SCORIA_ARGUMENT_TABLE, R"({"accelerators": 1, "cpu": 0.01})",
                       "What one of each resource costs, or a GiB of memory. A pod pays for its dearest"},
                      {"among_queues", SCORIA_ARGUMENT_BOOLEAN, "true", "Whether sibling queues are ordered"},
                      {"among_namespaces_of", SCORIA_ARGUMENT_STRING, R"("*")",
                       "The queues whose namespaces are ordered, with commas, or * for all",
                       "fairshare.targetQueues"},
                      {"reclaim", SCORIA_ARGUMENT_BOOLEAN, "false",
                       "Evict borrowers for a queue that has used less than half as much"},
                      {"reclaim_after", SCORIA_ARGUMENT_STRING, R"("1h")",
                       "No job is evicted for that before this run time, or its queue's minimum"}},
        .implements = {SCORIA_QUEUE_WEIGHT, SCORIA_QUEUE_PRIORITY}};
  }

  Fairshare(Host host, Value arguments)
      : host_(host),
        history_(host, duration_at_least(arguments, "half_life", "1m"), Costs(host, arguments["costs"])),
        order_(host, history_, duration_at_least(arguments, "lookahead", "0"),
               arguments["among_queues"].boolean() == true, names_in(arguments["among_namespaces_of"])) {
    if (!host.has_upkeep()) throw Refusal("it needs a host of the ABI 1.1");
    const int64_t least_run_time = duration_at_least(arguments, "reclaim_after", "1m");
    if (arguments["reclaim"].boolean() != true) return;
    if (arguments["among_queues"].boolean() != true)
      throw BadArgument("reclaim", "needs among_queues, or the victims could get their room back");
    reclaimer_.emplace(host, order_, least_run_time);
  }

  bool orders_queues_first() const override { return true; }

  int64_t queue_key(const Queue& queue) override {
    begin();
    // New weights or parents move the next crossing, and nothing else tells of them.
    if (!history_.is_idle() && now() > reviewed_) review_by(now() + pause());
    return order_.queue_key(queue);
  }

  int64_t job_key(const Job& job) override {
    begin();
    const int64_t due = now() + Reclaimer::pause;
    if (reclaimer_ && reclaimer_->claims().note_turn(job, due)) review_by(due);
    return order_.job_key(job);
  }

  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event == SCORIA_POD_PLACED) history_.place(*placement.pod);
    if (placement.event == SCORIA_POD_UNPLACED) history_.unplace(*placement.pod);
    if (placement.trial == 0) follow(*placement.pod);
  }

  /// Every placement of the host's own is a trial at first, and this is the only word that it has been kept.
  bool begin_bind(const Pod& pod, const Node& /*node*/) override {
    follow(pod);
    if (reclaimer_) reclaimer_->claims().forget(*pod.job);
    return false;
  }
  void advance_bind(std::string_view /*uid*/, BindSteps /*steps*/) override {}
  void end_bind(std::string_view /*uid*/) override {}

  void observe_arrival(const scoria_arrival_args& arrival) override {
    if (reclaimer_) reclaimer_->claims().note_arrival(arrival);
  }

  void observe_departure(const Pod& pod) override {
    if (reclaimer_ && pod.job != nullptr && pod.job->waiting == 0) reclaimer_->claims().forget(*pod.job);
  }

  void on_timer() override {
    timer_ = never;
    reviewed_ = now();
    begin();
    if (std::exchange(is_unsaved_, false)) host_.state_changed();
    const int64_t crossing = order_.review();
    history_.close_spent_accounts();
    if (crossing != never) review_by(crossing + pause());
    if (reclaimer_ && !history_.is_idle()) review_by(reclaimer_->review());
  }

  std::string save_state() override { return State{gaps_, history_.entries()}.to_json(); }

  void restore_state(Value json, int64_t saved) override {
    const State state = State::read(json);
    gaps_ = (Quantity(state.gaps) + Quantity(now()).beyond(Quantity(saved))).units();
    rebuild(state.entries, saved);
  }

  void report_metrics(MetricWriter metrics) override {
    // The host takes 10,000 samples.
    constexpr size_t most = 4'000;
    const std::span<const Queue* const> queues = host_.queues();
    for (const Queue* queue : queues.first(std::min(queues.size(), most))) {
      metrics.gauge("fairshare_queue_usage",
                    "The mean cost of what a queue has held, weighted by the half-life",
                    history_.trend_of(*queue, now()).usage, {{"queue", text(queue->name)}});
    }
    size_t namespaces = 0;
    for (const Entry& entry : history_.entries()) {
      if (entry.namespace_name.empty() || ++namespaces > most) continue;
      metrics.gauge("fairshare_namespace_usage", "The same for a namespace within a queue", entry.usage,
                    {{"queue", entry.queue}, {"namespace", entry.namespace_name}});
    }
    metrics.counter("fairshare_gap_seconds_total", "Time in which pods may have ended without being counted",
                    static_cast<double>(gaps_) / 1000);
  }

 private:
  int64_t now() const { return host_.cluster().now; }

  /// An order that only time has changed may be out of date for this long.
  int64_t pause() const { return std::clamp<int64_t>(history_.half_life() / 1000, 1'000, 60'000); }

  void review_by(int64_t time) {
    if (time >= timer_) return;
    timer_ = time;
    host_.set_timer(time);
  }

  /// Without stored state, the history is that of the running pods. Their queues are known only by now.
  void begin() {
    if (!has_begun_) rebuild({}, 0);
  }

  void rebuild(std::span<const Entry> entries, int64_t since) {
    has_begun_ = true;
    history_.rebuild(entries, since);
    order_.start_again();
    if (!history_.is_idle()) review_by(now() + pause());
  }

  void follow(const Pod& pod) {
    if (pod.job == nullptr) return;
    is_unsaved_ = true;
    if (has_begun_) order_.follow(*pod.job->queue);
    review_by(now() + pause());
  }

  Host host_;
  History history_;
  Order order_;
  std::optional<Reclaimer> reclaimer_;
  int64_t gaps_ = 0;
  int64_t timer_ = never;
  int64_t reviewed_ = 0;
  bool has_begun_ = false;
  bool is_unsaved_ = false;
};

}  // namespace

SCORIA_EXPORT(Fairshare)

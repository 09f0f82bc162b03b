// Checks what the plugin does as time passes: its cached answers, and its timer.
#include <array>
#include <functional>
#include <set>

#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/hook_probe.hpp"
#include "tools/verify/service_log.hpp"

namespace scoria::host::verify {
namespace {

/// No two steps divide each other, so that an answer with a period of an hour or a day shows too.
constexpr auto clock_steps =
    std::to_array<Millis>({1'700, 67'000, 3'700'000, 26'000'000, 49'000'000, 790'000'000});

/// An answer that the host would keep, and the way to ask for it again.
struct KeptAnswer {
  enum Sort : uint8_t { AboutNodes, Key, PodKey };

  Sort sort;
  std::string_view hook;
  std::string subject;
  std::function<std::vector<std::string>()> ask;
  std::vector<std::string> answer;
  Millis expires = unknown_end;
};

/// Signs and prepares the pod afresh, since either step may read the clock. The host keeps nothing volatile.
std::vector<std::string> node_answers(VerifyCluster& fixture, const Pod& pod, std::string_view hook) {
  std::vector<std::string> answers;
  for (const HookProbe& probe : HookProbe::about(fixture, pod)) {
    if (probe.hook() != hook) continue;
    answers.push_back(probe.prepare_result());
    const std::vector<const Node*> nodes = probe.askable(fixture.nodes());
    if (probe.is_volatile() || nodes.empty()) continue;
    const std::vector<std::string> own = probe.ask(nodes);
    for (size_t i = 0; i < own.size(); ++i) answers.push_back(concat(own[i], " on node ", nodes[i]->name));
  }
  return answers;
}

template <typename Thing>
void add_key(std::vector<KeptAnswer>& kept, KeptAnswer::Sort sort, std::string_view hook, const Thing& thing,
             OrderHook& order, std::optional<int64_t> (OrderHook::*key_of)(const Thing&)) {
  if (!(order.*key_of)(thing)) return;
  kept.push_back({sort, hook, concat(thing.view.name), [&order, &thing, key_of] {
                    return std::vector{concat((order.*key_of)(thing).value_or(0))};
                  }});
}

std::vector<KeptAnswer> kept_answers(VerifyCluster& fixture) {
  std::vector<KeptAnswer> kept;
  const std::vector<Pod*> pods = fixture.pods(PodState::Pending);
  for (const Pod* pod : pods) {
    for (const HookProbe& probe : HookProbe::about(fixture, *pod)) {
      kept.push_back({KeptAnswer::AboutNodes, probe.hook(), concat("pod ", pod->full_name()),
                      [&fixture, pod, hook = probe.hook()] { return node_answers(fixture, *pod, hook); }});
    }
  }
  for (const auto& order : fixture.hooks().orders) {
    for (const Queue* queue : fixture.cluster().queues.ordered())
      add_key(kept, KeptAnswer::Key, "job-order.queue_keys", *queue, *order, &OrderHook::queue_key);
    for (const Job* job : fixture.jobs()) {
      if (is_queued(*job))
        add_key(kept, KeptAnswer::Key, "job-order.job_keys", *job, *order, &OrderHook::job_key);
    }
    for (const Pod* pod : pods)
      add_key(kept, KeptAnswer::PodKey, "job-order.pod_keys", *pod, *order, &OrderHook::pod_key);
  }
  return kept;
}

/// Asks for every answer, and returns when the first of them expires.
Millis renew(std::vector<KeptAnswer>& kept) {
  Millis first = unknown_end;
  for (KeptAnswer& each : kept) {
    ServiceLog::get().first_expiry.reset();
    each.answer = each.ask();
    if (each.sort != KeptAnswer::PodKey) each.expires = ServiceLog::get().first_expiry.value_or(unknown_end);
    first = std::min(first, each.expires);
  }
  return first;
}

std::string_view cure_for(const KeptAnswer& kept) {
  if (kept.sort == KeptAnswer::PodKey) return "a pod's key may depend on the pod alone";
  if (kept.expires != unknown_end) return "the time that it gave to valid_until is too late";
  return "the host keeps that answer, so say with valid_until when it ends";
}

/// Moves the clock, and holds the plugin to each answer that has not expired and that it has not withdrawn.
void expect_unchanged_at(Millis time, VerifyCluster& fixture, const std::vector<KeptAnswer>& kept) {
  ServiceLog& log = ServiceLog::get();
  const Millis passed = time - fixture.cluster().now();
  log.forgets_node_answers = log.forgets_keys = false;
  fixture.simulation().apply(Clock{time});
  if (!fixture.hooks().timers.empty()) fixture.simulation().engine().settle();
  for (const KeptAnswer& each : kept) {
    const bool withdrawn = (each.sort == KeptAnswer::AboutNodes && log.forgets_node_answers) ||
                           (each.sort == KeptAnswer::Key && log.forgets_keys);
    if (withdrawn || each.expires <= time) continue;
    const std::vector<std::string> later = each.ask();
    const auto [was, is] = std::ranges::mismatch(each.answer, later);
    if (was == each.answer.end() && is == later.end()) continue;
    fail(each.hook, " for ", each.subject, " gave ", was != each.answer.end() ? *was : "nothing", ", but ",
         is != later.end() ? *is : "nothing", " when only ", passed / 1000, " s had passed; ",
         cure_for(each));
  }
}

std::string check_clock(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  fixture.populate();
  std::vector<KeptAnswer> kept = kept_answers(fixture);
  if (kept.empty()) skip("it gave no key, and no answer about a node");
  for (const Millis step : clock_steps) {
    const Millis end = fixture.cluster().now() + step;
    const Millis last_valid = std::max<Millis>(renew(kept), 0) - 1;
    if (last_valid > fixture.cluster().now() && last_valid < end) {
      expect_unchanged_at(last_valid, fixture, kept);
      renew(kept);
    }
    expect_unchanged_at(end, fixture, kept);
  }
  std::set<std::string_view> hooks;
  for (const KeptAnswer& each : kept) hooks.insert(each.hook);
  return concat(listed(hooks), ": ", kept.size(), " answers over ten days");
}

std::string check_timer(PluginUnderTest& tested) {
  constexpr int most_firings = 20;
  ServiceLog& log = ServiceLog::get();
  VerifyCluster fixture(tested);
  fixture.populate();
  fixture.simulation().run();
  if (!log.timer) skip("it set no timer");
  if (LoneInstance(tested.inputs().entry)
          .instance.table<scoria_upkeep>(SCORIA_UPKEEP)
          .value_or(scoria_upkeep{})
          .timer == nullptr)
    fail("it sets a timer, but offers no upkeep.timer");
  int firings = 0;
  int times_in_the_past = 0;
  for (; firings < most_firings && !fixture.hooks().timers.empty(); ++firings) {
    // A busy or stopped scheduler is late, here by a month.
    const Millis lateness = firings == 1 ? 2'600'000'000 : 0;
    fixture.simulation().apply(Clock{fixture.hooks().timers.begin()->second + lateness});
    log.timer.reset();
    fixture.simulation().run_woken_jobs();
    if (log.timer.value_or(unknown_end) <= fixture.cluster().now()) ++times_in_the_past;
  }
  if (times_in_the_past > most_firings / 2)
    fail("upkeep.timer set a time that had passed in ", times_in_the_past, " of ", firings,
         " calls, so the host calls it every second; count from scoria_cluster.now");
  return concat("it fired ", firings, firings == 1 ? " time" : " times");
}

}  // namespace

std::vector<Check> clock_checks() {
  return {loading("clock", check_clock), loading("timer", check_timer)};
}

}  // namespace scoria::host::verify

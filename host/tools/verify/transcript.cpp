#include "tools/verify/transcript.hpp"

#include "tools/verify/check.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/hook_probe.hpp"

namespace scoria::host::verify {
namespace {

std::string spelled(const Status& answer) {
  return !answer.ok() ? concat("no (", answer.message, ")") : "yes";
}

std::string spelled(std::optional<int64_t> key) {
  return key ? concat(*key) : "none";
}

template <typename Thing, typename Things, typename IsPeer>
std::string rank_of(const Thing& thing, const Things& all, OrderHook& order,
                    std::optional<int64_t> (OrderHook::*key_of)(const Thing&), const IsPeer& is_peer) {
  const std::optional<int64_t> own = (order.*key_of)(thing);
  const auto goes_before = [&](const Thing* other) {
    return is_peer(*other) && (order.*key_of)(*other) < own;
  };
  return concat("behind ", std::ranges::count_if(all, goes_before), " others");
}

}  // namespace

void Transcript::survey(VerifyCluster& fixture) {
  fixture.simulation().engine().settle();
  for (const Pod* pod : fixture.pods(PodState::Pending)) {
    survey_nodes(fixture, *pod);
    if (is_queued(*pod->job)) survey_policies(fixture, *pod);
  }
  for (const auto& mover : fixture.hooks().movers) {
    for (const Pod* pod : fixture.pods(PodState::Bound))
      note(concat("victim.movable for pod ", pod->full_name()), mover->movable(*pod) ? "yes" : "no");
  }
  for (const Queue* queue : fixture.cluster().queues.ordered()) {
    std::string share;
    for (const auto [resource, amount] : queue->share)
      share += concat(fixture.cluster().resources.name(resource), '=', amount.units(), ' ');
    note(concat("the share of queue ", queue->name), share);
    const auto is_sibling = [&](const Queue& other) { return other.parent == queue->parent; };
    for (const auto& order : fixture.hooks().orders) {
      note(concat("the key of queue ", queue->name), ranks_keys
                                                         ? rank_of(*queue, fixture.cluster().queues.ordered(),
                                                                   *order, &OrderHook::queue_key, is_sibling)
                                                         : spelled(order->queue_key(*queue)));
    }
  }
}

void Transcript::survey_nodes(VerifyCluster& fixture, const Pod& pod) {
  for (const HookProbe& probe : HookProbe::about(fixture, pod)) {
    const std::string lead = concat(probe.hook(), " for pod ", pod.full_name());
    note(lead, probe.prepare_result());
    const std::vector<const Node*> nodes = probe.askable(fixture.nodes());
    if (nodes.empty()) continue;
    std::vector<std::string> answers = probe.ask(nodes);
    for (size_t i = 0; i < nodes.size(); ++i)
      note(concat(lead, " on node ", nodes[i]->name), std::move(answers[i]));
  }
}

void Transcript::survey_policies(VerifyCluster& fixture, const Pod& pod) {
  const auto ask = [&](std::string_view hook, std::string answer) {
    note(concat(hook, " for pod ", pod.full_name()), std::move(answer));
  };
  const Hooks& hooks = fixture.hooks();
  const Job& job = *pod.job;
  const auto shares_queue = [&](const Job& other) { return other.queue == job.queue; };
  for (const auto& order : hooks.orders) {
    ask("job-order.job_keys", ranks_keys
                                  ? rank_of(job, fixture.jobs(), *order, &OrderHook::job_key, shares_queue)
                                  : spelled(order->job_key(job)));
    ask("job-order.pod_keys", spelled(order->pod_key(pod)));
  }
  for (const auto& quota : hooks.quotas) {
    ask("quota.admit", spelled(quota->admit(job, pod.allocation.charge, true)));
    ask("quota.charge", spelled(quota->charge(pod, pod.allocation.charge, true)));
  }
  for (const auto& gang : hooks.gangs) {
    ask("gang.viable", spelled(gang->viable(job)));
    ask("gang.need", concat(static_cast<int>(gang->need(pod, false))));
  }
  if (hooks.shares) ask("quota.claim", spelled(hooks.shares->claim(job, pod.allocation.charge)));
  if (hooks.victims.empty() && !hooks.shares) return;
  for (Pod* victim : fixture.pods(PodState::Bound)) {
    if (victim->job == &job || !is_queued(*victim->job)) continue;
    for (const auto& guard : hooks.victims)
      ask("victim.permit", spelled(guard->permit(job, {&victim, 1}, victim->job->placed() == 1)));
    if (hooks.shares && victim->job->queue != job.queue && victim->job->queue->share.empty())
      ask("quota.give_back",
          hooks.shares->gives_back(*victim->job, victim->allocation.charge, job) ? "yes" : "no");
  }
}

void Transcript::schedule(VerifyCluster& fixture) {
  Simulation& simulation = fixture.simulation();
  while (const std::optional<Decision> decision = simulation.step()) {
    for (const Bind& bind : decision->binds) {
      std::string answer = concat("node ", bind.node);
      for (const auto& [key, value] : bind.annotations) answer += concat(' ', key, '=', value);
      note(concat("the place of pod ", bind.pod.name), answer);
    }
    for (const Eviction& eviction : decision->evictions) note("the next victim", eviction.pod.name);
    simulation.answer(*decision);
  }
}

void Transcript::play(VerifyCluster& fixture) {
  survey(fixture);
  schedule(fixture);
  // Few nodes have room for this.
  const Document large = ObjectGenerator::plain_pod(fixture.new_name("large"), R"("cpu":"63")");
  fixture.add_pod(with_text(large.root(), {"spec", "priorityClassName"}, "verify-high"));
  survey(fixture);
  schedule(fixture);
  for (const Pod* pod : fixture.pods(PodState::Bound)) {
    for (const Grant& grant : pod->allocation.grants) fixture.hooks().chips[grant.chip]->handed_over(*pod);
    if (pod->arrival % 2 == 0) fixture.remove(*pod);
  }
  schedule(fixture);
}

void Transcript::expect_same(const Transcript& other, std::string_view when) const {
  const auto [ours, theirs] = std::ranges::mismatch(lines_, other.lines_);
  if (ours == lines_.end() && theirs == other.lines_.end()) return;
  const Line end{"the end", "reached"};
  const Line& first = ours != lines_.end() ? *ours : end;
  const Line& second = theirs != other.lines_.end() ? *theirs : end;
  fail(first.call, " was ", first.answer, ", but ", when, ' ',
       second.call != first.call ? concat(second.call, " was ") : "", second.answer);
}

std::string hooks_reached(PluginUnderTest& tested) {
  std::set<std::string_view> tables;
  size_t count = 0;
  for (const std::string_view hook : tested.monitor().answering_hooks()) {
    if (hook.ends_with(".sign")) continue;
    tables.insert(hook.substr(0, hook.find('.')));
    ++count;
  }
  if (count == 0) skip("no hook had anything to say; give objects that concern it with --samples");
  return concat(count, count == 1 ? " function of " : " functions of ", listed(tables));
}

}  // namespace scoria::host::verify

// Checks the job-order and quota hooks.
#include "core/engine/placement/shapes.hpp"
#include "core/model/allocation.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/hook_probe.hpp"

namespace scoria::host::verify {
namespace {

/// The things of one sort, the function that gives their keys, and where a batch of them goes.
template <typename Thing, typename View>
struct Ordering {
  std::string_view hook;
  std::vector<const Thing*> things;
  std::optional<int64_t> (OrderHook::*key_of)(const Thing&);
  const View* const* scoria_order_args::*batch;
};

/// Returns false if the plugin has no such order.
template <typename Thing, typename View>
bool compare_keys(Monitor& monitor, VerifyCluster& fixture, const Ordering<Thing, View>& ordering) {
  const auto key_of = [&](size_t i) {
    return (*fixture.hooks().orders[0].*ordering.key_of)(*ordering.things[i]);
  };
  const size_t count = ordering.things.size();
  if (count == 0 || !key_of(0)) return false;
  std::vector<int64_t> keys;
  std::vector<const View*> views;
  for (size_t i = 0; i < count; ++i) {
    keys.push_back(*key_of(i));
    views.push_back(&ordering.things[i]->view);
  }
  const auto expect = [&](size_t i, int64_t key, std::string_view when) {
    if (key != keys[i])
      fail(ordering.hook, " gave ", keys[i], " for ", views[i]->name, ", but ", key, ' ', when);
  };
  for (size_t i = count; i-- > 0;) expect(i, *key_of(i), "when asked again");

  std::vector<int64_t> together(count);
  monitor.order_batch = {.struct_size = SCORIA_SIZE_THROUGH(scoria_order_args, keys),
                         .count = static_cast<uint32_t>(count),
                         .keys = together.data()};
  *monitor.order_batch.*ordering.batch = views.data();
  key_of(0);
  monitor.order_batch.reset();
  for (size_t i = 0; i < count; ++i) expect(i, together[i], concat("in a batch of ", count));
  return true;
}

std::string spelled_amounts(const Cluster& cluster, Amounts amounts) {
  std::vector<std::string> parts;
  for (const auto [resource, quantity] : amounts)
    parts.push_back(
        concat(cluster.resources.name(resource), '=', cluster.resources.format(resource, quantity)));
  return listed(parts, " ");
}

/// Doubles one resource, or all of them, until it is far beyond any cluster. Returns whether it was refused.
bool check_monotonic(const Cluster& cluster, Resources amounts, std::optional<Resource> only,
                     std::string_view call, const std::function<QuotaStatus(Amounts, bool)>& ask) {
  constexpr int doublings = 24;
  std::string refused;
  for (int step = 0; step <= doublings; ++step) {
    const bool refuses = ask(amounts, false).kind == Status::No;
    if (refuses != (ask(amounts, true).kind == Status::No))
      fail(call, " answers otherwise about ", spelled_amounts(cluster, amounts), " when a message is wanted");
    if (!refuses && !refused.empty())
      fail(call, " refuses ", refused, " but allows ", spelled_amounts(cluster, amounts));
    if (refuses && refused.empty()) refused = spelled_amounts(cluster, amounts);
    for (const auto [resource, quantity] : Resources(amounts)) {
      if (!only || resource == *only) amounts.set(resource, quantity * 2);
    }
  }
  return !refused.empty();
}

std::string check_order_keys(PluginUnderTest& tested) {
  if (!tested.offers(SCORIA_JOB_ORDER)) skip("it has no job-order hook");
  VerifyCluster fixture(tested);
  fixture.populate();
  const std::vector<Queue*>& queues = fixture.cluster().queues.ordered();
  const std::vector<Pod*> pods = fixture.pods(PodState::Pending);
  std::vector<const Job*> jobs = fixture.jobs();
  std::erase_if(jobs, [](const Job* job) { return !is_queued(*job); });

  std::vector<std::string_view> hooks;
  const auto compare = [&](const auto& ordering) {
    if (compare_keys(tested.monitor(), fixture, ordering)) hooks.push_back(ordering.hook);
  };
  compare(Ordering<Queue, scoria_queue>{"job-order.queue_keys",
                                        {queues.begin(), queues.end()},
                                        &OrderHook::queue_key,
                                        &scoria_order_args::queues});
  compare(
      Ordering<Job, scoria_job>{"job-order.job_keys", jobs, &OrderHook::job_key, &scoria_order_args::jobs});
  compare(Ordering<Pod, scoria_pod>{
      "job-order.pod_keys", {pods.begin(), pods.end()}, &OrderHook::pod_key, &scoria_order_args::pods});
  if (hooks.empty()) skip("its job-order table has no function");
  return listed(hooks);
}

std::string check_quota_refusals(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  if (fixture.hooks().quotas.empty()) skip("it has no quota hook with admit or charge");
  fixture.populate();
  QuotaHook& quota = *fixture.hooks().quotas[0];
  size_t refusals = 0;
  for (const Pod* pod : fixture.pods(PodState::Pending)) {
    if (!is_queued(*pod->job)) continue;
    const Resources& charge = pod->allocation.charge;
    std::vector<std::optional<Resource>> growing{std::nullopt};
    for (const Amount amount : charge) growing.emplace_back(amount.resource);
    for (const std::optional<Resource> only : growing) {
      refusals += check_monotonic(
          fixture.cluster(), charge, only, concat("quota.charge for pod ", pod->full_name()),
          [&](Amounts amounts, bool explain) { return quota.charge(*pod, amounts, explain); });
      refusals += check_monotonic(
          fixture.cluster(), charge, only, concat("quota.admit for the job of pod ", pod->full_name()),
          [&](Amounts amounts, bool explain) { return quota.admit(*pod->job, amounts, explain); });
    }
  }
  if (refusals == 0)
    skip("it refused no amount; give a limit with --arg, or a limit and a pod under it with --samples");
  return concat(refusals, " refusals hold for all larger amounts");
}

/// Returns the ways in which the backend would place the pod on the node, or the one way without cards.
std::vector<Allocation> placements_on(VerifyCluster& fixture, const Pod& pod, Node& node) {
  constexpr uint32_t most_ways = 4;
  std::vector<ChipIndex> chips;
  chips_named(fixture.cluster().resources, pod.object.request, chips);
  std::vector<std::vector<Grant>> ways(chips.empty() ? 1 : 0);
  const std::optional<HookProbe> probe =
      chips.size() == 1 ? HookProbe::for_chip(fixture, pod, chips[0]) : std::nullopt;
  if (probe && has_cards(fixture.cluster(), node, chips[0])) {
    for (const Proposal& proposal : probe->proposals(node, most_ways)) {
      std::vector<Grant>& grants = ways.emplace_back();
      for (const scoria_grant& grant : proposal) grants.push_back({chips[0], grant});
    }
  }
  std::vector<Allocation> placements;
  placements.reserve(ways.size());
  for (std::vector<Grant>& grants : ways)
    placements.push_back(
        make_allocation(fixture.cluster(), pod, PodState::Binding, node, std::move(grants), nullptr));
  return placements;
}

/// Returns whether the placement is refused.
bool check_placement(QuotaHook& quota, const Pod& pod, const Allocation& placement) {
  const auto refuses = [&](bool explain, const Allocation* shown) {
    return quota.charge(pod, placement.charge, explain, shown).kind == Status::No;
  };
  const std::string call =
      concat("quota.charge for pod ", pod.full_name(), " on node ", placement.node->name);
  const bool refused = refuses(false, &placement);
  if (refused != refuses(true, &placement)) fail(call, " answers otherwise when a message is wanted");
  if (!refused && refuses(false, nullptr))
    fail(call, " allows what it refuses without a node, and after that refusal the host tries no node");
  return refused;
}

std::string check_quota_placement(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  if (!fixture.hooks().quota_wants_placement) skip("it has no quota hook with wants_placement");
  fixture.populate();
  size_t count = 0;
  size_t refusals = 0;
  for (const Pod* pod : fixture.pods(PodState::Pending)) {
    if (!is_queued(*pod->job)) continue;
    for (const Node* node : fixture.nodes()) {
      for (const Allocation& placement : placements_on(fixture, *pod, *const_cast<Node*>(node))) {
        refusals += check_placement(*fixture.hooks().quotas[0], *pod, placement) ? 1 : 0;
        ++count;
      }
    }
  }
  return concat(count, " placements, of which it refused ", refusals);
}

}  // namespace

std::vector<Check> job_checks() {
  return {loading("order-keys", check_order_keys), loading("quota-refusals", check_quota_refusals),
          loading("quota-placement", check_quota_placement)};
}

}  // namespace scoria::host::verify

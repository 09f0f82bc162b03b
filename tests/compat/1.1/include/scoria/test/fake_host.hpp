// A host for a policy's unit tests. Link the plugin's sources into the test, with any test framework:
//
//   scoria::test::FakeHost host(scoria_plugin_entry, R"({"oldest": 550})");
//   const auto& node = host.set_node(R"({"metadata": {"name": "a"}})");
//   const auto& pod = host.add_pod(R"({"metadata": {"name": "p"}})");
//   assert(host.filter(pod, node) == "with too old a driver");
//
// It calls one hook at a time through the C tables, and schedules nothing. Use scenarios to see what the
// engine makes of the answers, and for device backends, gangs and binds.
#pragma once

#include <cstring>
#include <map>

#include "scoria/hooks.hpp"
#include "scoria/test/fake_services.hpp"

namespace scoria::test {

/// The plugin has failed, lacks the function that was asked for, or has refused where it may not.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class FakeHost final : public FakeServices {
 public:
  /// `arguments` is a JSON object, and the others get their defaults. Throws Refusal if the plugin refuses
  /// them.
  explicit FakeHost(decltype(&scoria_plugin_entry) entry, std::string_view arguments = "{}")
      : plugin_(*entry(SCORIA_ABI_MAJOR, SCORIA_ABI_MINOR)), arguments_(with_defaults(json(arguments))) {
    create();
  }
  ~FakeHost() { destroy(); }

  /// Replaces the instance with a new one, which gets the saved state if there is any.
  void restart() {
    const std::string state = table_of<scoria_upkeep>(SCORIA_UPKEEP).save != nullptr ? save() : "";
    destroy();
    create();
    for (const Node* node : std::span(cluster().nodes, cluster().node_count)) {
      for (const Pod* pod : pods_on(*node)) tell(SCORIA_POD_PLACED, *pod);
    }
    if (const Objection refusal = state.empty() ? std::nullopt : restore(state))
      throw Fault("it refuses its own state: " + *refusal);
  }

  /// Lets so many milliseconds pass, and fires the timer whenever it is due, at most once a second.
  void advance(int64_t duration) {
    const int64_t end = cluster().now + duration;
    while (requests.timer != 0 && next_firing() <= end) {
      set_time(last_firing_ = next_firing());
      const scoria_timer_args args{sizeof args, std::exchange(requests.timer, 0)};
      run("upkeep.timer", table_of<scoria_upkeep>(SCORIA_UPKEEP).timer, args);
    }
    set_time(end);
  }

  /// These three change the cluster, and tell the plugin if it observes placements.
  void place(const Pod& pod, const Node& node, std::vector<uint32_t> cards = {}) {
    move(pod, &node, std::move(cards));
    tell(SCORIA_POD_PLACED, pod);
  }
  void evict(const Pod& pod, uint32_t kind) {
    tell(SCORIA_POD_EVICTED, pod, kind);
    unplace(pod);
  }
  void unplace(const Pod& pod) {
    tell(SCORIA_POD_UNPLACED, pod);
    move(pod, nullptr, {});
  }

  /// Shows the plugin an object of a kind that it observes, or tells it that the object is gone.
  Objection observe(std::string_view object_json, bool is_gone = false) {
    const Value object = json(object_json);
    const auto hook = table_of<scoria_observe>(SCORIA_OBSERVE);
    const std::span kinds(hook.kinds, hook.kind_count);
    const auto kind =
        std::ranges::find(kinds, object["kind"].text(), [](const auto& each) { return text(each.kind); });
    if (kind == kinds.end())
      throw Fault(concat("it does not observe the kind \"", object["kind"].text(), "\""));
    const scoria_object_args args{sizeof args, static_cast<uint32_t>(kind - kinds.begin()),
                                  to_abi(object["metadata"]["namespace"].text()),
                                  to_abi(object["metadata"]["name"].text()),
                                  is_gone ? nullptr : object.raw()};
    return ask("observe.object", hook.object, args);
  }

  /// Returns the reason for refusing the node, or the message if the pod is refused outright.
  Objection filter(const Pod& pod, const Node& node) {
    const auto hook = table_of<scoria_predicate>(SCORIA_PREDICATE);
    Reason reason = 0;
    const Objection refusal = with_prepared(hook.shaper, pod, [&](const void* prepared) {
      run("predicate.filter", hook.filter, {sizeof(scoria_filter_args), 1, prepared, &node.index, &reason});
    });
    return reason != 0 ? Objection(words_of(reason)) : refusal;
  }

  int32_t score(const Pod& pod, const Node& node) {
    const auto hook = table_of<scoria_score>(SCORIA_SCORE);
    int32_t points = 0;
    with_prepared(hook.shaper, pod, [&](const void* prepared) {
      run("score.score", hook.score, {sizeof(scoria_score_args), 1, prepared, &node.index, &points});
    });
    return points;
  }

  /// Returns the key of the pod's job.
  int64_t job_key(const Pod& pod) {
    int64_t key = 0;
    run("job-order.job_keys", table_of<scoria_job_order>(SCORIA_JOB_ORDER).job_keys,
        {.struct_size = sizeof(scoria_order_args), .count = 1, .jobs = &pod.job, .keys = &key});
    return key;
  }

  /// Asks about the pod's request, and with a node also about a slot on each of these cards there.
  Objection charge(const Pod& pod, const Node* node = nullptr, const std::vector<uint32_t>& cards = {}) {
    std::vector<scoria_grant> grants;
    grants.reserve(cards.size());
    for (const uint32_t card : cards) grants.push_back({.card = card, .slots = 1});
    const bool has_offer = node != nullptr && node->inventory_count > 0 && !cards.empty();
    const scoria_offer offer{has_offer ? node->inventories[0] : nullptr, grants.data(), grants.size()};
    scoria_quota_args args{.struct_size = sizeof args,
                           .wants_message = 1,
                           .job = pod.job,
                           .pod = &pod,
                           .amounts = pod.charge,
                           .node = node,
                           .offers = &offer,
                           .offer_count = has_offer ? 1U : 0U};
    return ask("quota.charge", table_of<scoria_quota>(SCORIA_QUOTA).charge, args);
  }

  Objection permit(const Pod& victim, const Pod& claimant, uint32_t kind = SCORIA_EVICT_PREEMPT) {
    const scoria_victim_args args{sizeof args, 1, claimant.job, victim.job->pods, 1, kind};
    return ask("victim.permit", table_of<scoria_victim>(SCORIA_VICTIM).permit, args);
  }

  std::string save() {
    std::string state;
    const auto write = [](void* sink, scoria_str words) { *static_cast<std::string*>(sink) = text(words); };
    run("upkeep.save", table_of<scoria_upkeep>(SCORIA_UPKEEP).save,
        {sizeof(scoria_save_args), &state, write});
    return state;
  }

  Objection restore(std::string_view state) {
    const scoria_restore_args args{sizeof args, json(state).raw(), cluster().now};
    return ask("upkeep.restore", table_of<scoria_upkeep>(SCORIA_UPKEEP).restore, args);
  }

  /// A key is the metric's name, and then " label=value" for each label.
  std::map<std::string, double> metrics() {
    std::map<std::string, double> samples;
    const auto add = [](void* sink, const scoria_metric* metric) {
      std::string key = concat(metric->name);
      for (size_t i = 0; i < metric->label_count; ++i)
        key += concat(" ", metric->labels[2 * i], "=", metric->labels[2 * i + 1]);
      (*static_cast<std::map<std::string, double>*>(sink))[key] = metric->value;
    };
    run("upkeep.report", table_of<scoria_upkeep>(SCORIA_UPKEEP).report,
        {sizeof(scoria_report_args), &samples, add});
    return samples;
  }

 private:
  Value with_defaults(Value given) {
    const std::span described(plugin_.arguments, plugin_.argument_count);
    for (const Value each : given) {
      if (std::ranges::none_of(described,
                               [&](const scoria_argument* known) { return text(known->name) == each.key(); }))
        throw Refusal(concat("unknown argument \"", each.key(), "\""));
    }
    std::vector<scoria_value> members;
    members.reserve(described.size());
    for (const scoria_argument* argument : described) {
      const Value own = given[text(argument->name)];
      const Value usual =
          json(concat("{", json_quoted(text(argument->name)), ":", argument->default_json, "}"));
      members.push_back(*(own ? own : usual.at(0)).raw());
    }
    return store().object(std::move(members));
  }

  /// As in the real host, the clock reads 0 during `create`.
  void create() {
    const int64_t now = cluster().now;
    requests.timer = last_firing_ = 0;
    set_time(0);
    scoria_create_args args{.struct_size = sizeof args, .host = &table(), .arguments = arguments_.raw()};
    const scoria_status status = plugin_.create(&args);
    set_time(now);
    if (status == SCORIA_REFUSE) throw Refusal(take_explanation());
    if (status != SCORIA_OK) throw Fault("it failed in create: " + take_explanation());
    self_ = args.self;
    exists_ = true;
  }

  void destroy() {
    if (std::exchange(exists_, false)) plugin_.destroy(self_);
  }

  int64_t next_firing() const { return std::max({requests.timer, cluster().now, last_firing_ + 1000}); }

  /// Fields that the plugin's table lacks are zero, as are all of them if it has none.
  template <typename Table>
  static Table copy_of(const void* theirs) {
    Table ours{};
    if (theirs != nullptr)
      std::memcpy(&ours, theirs, std::min<size_t>(sizeof ours, *static_cast<const uint32_t*>(theirs)));
    return ours;
  }

  template <typename Table>
  Table table_of(std::string_view id) {
    return copy_of<Table>(plugin_.extension(self_, to_abi(id)));
  }

  template <typename Args>
  scoria_status call(std::string_view hook, scoria_status (*function)(void*, Args*),
                     std::type_identity_t<Args>& args) {
    if (function == nullptr) throw Fault(concat("it has no ", hook));
    take_explanation();
    const scoria_status status = function(self_, &args);
    if (status >= SCORIA_FAULT) throw Fault(concat("it failed in ", hook, ": ", take_explanation()));
    return status;
  }

  template <typename Args>
  Objection ask(std::string_view hook, scoria_status (*function)(void*, Args*),
                std::type_identity_t<Args>& args) {
    return call(hook, function, args) == SCORIA_REFUSE ? Objection(take_explanation()) : std::nullopt;
  }

  template <typename Args>
  void run(std::string_view hook, scoria_status (*function)(void*, Args*), std::type_identity_t<Args>& args) {
    if (const Objection refusal = ask(hook, function, args))
      throw Fault(concat("it refused in ", hook, ": ", *refusal));
  }

  void tell(uint32_t event, const Pod& pod, uint32_t kind = 0) {
    const auto hook = table_of<scoria_observe>(SCORIA_OBSERVE);
    if (hook.placement == nullptr) return;
    run("observe.placement", hook.placement,
        {.struct_size = sizeof(scoria_placement_args),
         .event = event,
         .pod = &pod,
         .node = pod.node,
         .eviction = kind});
  }

  /// Signs and prepares the pod, and does the work unless the hook skips or refuses it.
  template <typename Work>
  Objection with_prepared(const scoria_shaper* theirs, const Pod& pod, const Work& work) {
    const auto shaper = copy_of<scoria_shaper>(theirs);
    const scoria_sign_args signing{sizeof signing, &pod, nullptr, [](void* /*sink*/, scoria_str /*words*/) {},
                                   [](void* /*sink*/, const scoria_value* /*value*/) {}};
    scoria_prepare_args args{.struct_size = sizeof args, .pod = &pod};
    scoria_status status = call("sign", shaper.sign, signing);
    if (status == SCORIA_OK) status = call("prepare", shaper.prepare, args);
    if (status != SCORIA_OK) return status == SCORIA_REFUSE ? Objection(take_explanation()) : std::nullopt;
    const auto release = [&](void* prepared) {
      if (shaper.release != nullptr) shaper.release(self_, prepared);
    };
    const std::unique_ptr<void, decltype(release)> prepared(args.prepared, release);
    work(prepared.get());
    return std::nullopt;
  }

  const scoria_plugin& plugin_;
  Value arguments_;
  void* self_ = nullptr;
  bool exists_ = false;
  int64_t last_firing_ = 0;
};

}  // namespace scoria::test

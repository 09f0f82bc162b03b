#include <sstream>

#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "core/loader/catalog.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "scratch_folder.hpp"
#include "server/webhook/admission.hpp"

namespace scoria::host {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

std::string plugin(std::string_view name, std::string_view arguments = "") {
  return concat("[[plugin]]\nname = '", name, "'\nargs = {", arguments, "}\n");
}

std::string device(std::string_view name, std::string_view arguments = "") {
  return concat("[[device]]\nname = '", name, "'\nargs = {", arguments, "}\n");
}

std::string plugin_at(const fs::path& file) {
  return concat("[[plugin]]\npath = '", file.string(), "'\n");
}

Config config_of(std::string_view toml) {
  Config config = parse_config(toml, "f.toml");
  config.plugin_dirs.emplace_back(TEST_PLUGINS);
  return config;
}

/// Takes the place of the default log while it lives.
class CapturedLog {
 public:
  CapturedLog() {
    auto logger =
        std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::ostream_sink_st>(stream_));
    logger->set_pattern("%v");
    spdlog::set_default_logger(logger);
  }
  ~CapturedLog() { spdlog::set_default_logger(previous_); }

  std::string text() const { return stream_.str(); }

 private:
  std::shared_ptr<spdlog::logger> previous_ = spdlog::default_logger();
  std::ostringstream stream_;
};

/// Loaded plugins, with a node, a job and a pod of two containers to ask them about.
struct World {
  explicit World(std::string_view toml) : plugins(config_of(toml), cluster) {
    cluster.queues.rebuild();
    job.queue = &cluster.queues.find_or_add("");
    job.space = &cluster.namespaces["ml"];
    job.priority = 3;
    pod.object.meta.name = "worker";
    pod.object.containers = {ContainerKind::Main, ContainerKind::Main};
    pod.allocation.node = &node;
    job.add(pod);
    job.publish();
    pod.publish();
  }

  CapturedLog log;
  Cluster cluster{Settings{}};
  LoadedPlugins plugins;
  Hooks& hooks = plugins.hooks();
  Node node{"node-a", 0};
  Job job{"ml/train", 1};
  Pod pod{1};
  std::vector<NodeIndex> nodes = {0, 1};
  std::vector<Reason> reasons = {0, 0};
  std::vector<int32_t> scores = {0, 0};
  Resources nothing;
};

struct CardWorld : World {
  explicit CardWorld(std::string_view flaw) : World(device("cards", concat("flaw = '", flaw, "'"))) {}

  Status propose(uint32_t limit) { return chip.propose(pod, nullptr, inventory, limit, proposals); }

  ChipHook& chip = *hooks.chips.at(0);
  Inventory inventory{0, {.cards = {{"card-0"}, {"card-1"}}}, node.view};
  std::vector<Proposal> proposals;
};

std::string load_error(std::string_view toml) {
  try {
    const World world(toml);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string said(const Status& answer) {
  constexpr auto kinds = std::to_array<std::string_view>({"yes", "skip", "no: ", "fault: "});
  return concat(kinds.at(answer.kind), answer.message);
}

TEST(Loading, NamesTheEntryTheFileAndTheCause) {
  const auto expect = [](const std::string& toml, int line, std::string_view name, const std::string& cause) {
    const std::string lead =
        concat("f.toml:", line, ": cannot load ", name, " (" TEST_PLUGINS "/", name, ".so): ");
    EXPECT_THAT(load_error(toml), StartsWith(lead + cause));
  };
  expect(plugin("foreign"), 1, "foreign",
         "it is not a Scoria plugin: it does not export scoria_plugin_entry");
  expect(plugin("undefined"), 1, "undefined", "undefined symbol: vendor_runtime_start");
  expect(plugin("next_major"), 1, "next_major", "it is built for ABI major 2, and this host needs 1");
  expect(plugin("declining"), 1, "declining", "it does not serve ABI major 1");
  expect(plugin("plain", "table = 'later revision'"), 1, "plain", "it offers no hook that this host knows");
  expect(plugin("policy", "flaw = 'constructor'"), 1, "policy", "it failed in create: no licence");
  expect(plugin("cards"), 1, "cards", "it is a device backend; list it under [[device]]");
  expect(device("plain"), 1, "plain", "it is not a device backend; list it under [[plugin]]");
  expect(device("cards", "flaw = 'short'"), 1, "cards", "its device table lacks the function handover");
  expect(device("cards", "flaw = 'protocol'"), 1, "cards", "its chip T1 has the unknown handover protocol 9");
  expect(device("cards", "flaw = 'advertised'"), 1, "cards",
         "its chip T1 advertises example.com/other, which is neither its memory nor its cores");
  expect(device("cards", "flaw = 'stale list'"), 1, "cards",
         "its chip T1 has a stale list annotation, but its pods take no turns");
  expect(device("cards", "count = ''"), 1, "cards", "its chip T1 has a resource without a name");
  expect(device("cards", "count = 'a', memory = 'a'"), 1, "cards", "its chip T1 claims the resource a twice");
  for (const std::string_view own : {"cpu", "memory", "pods"}) {
    expect(device("cards", concat("memory = '", own, "'")), 1, "cards",
           concat("its chip T1 claims the resource ", own, ", which is the node's own"));
  }
  expect(device("cards") + device("other_cards", "count = 'b'"), 4, "other_cards",
         "its chip T1 claims the resource example.com/memory, and so does the chip T1 of cards");
  expect(plugin("policy") + device("cards", "flaw = 'shares'"), 4, "cards",
         "it divides shares among queues, and so does policy");
}

TEST(Loading, SuggestsTheNearestInstalledName) {
  const auto message = AllOf(StartsWith(R"(f.toml:1: unknown plugin "polcy" (no polcy.so in )" TEST_PLUGINS),
                             EndsWith(R"(; did you mean "policy"?)"));
  EXPECT_THAT(load_error(plugin("polcy")), message);
  EXPECT_THAT(load_error(plugin("polcy") + "enabled = false"), message);
  EXPECT_EQ(load_error(plugin("foreign") + "enabled = false"), "no error");
}

TEST(Loading, RefusesBadFiles) {
  const test::ScratchFolder folder;
  EXPECT_THAT(load_error(plugin_at(folder.path() / "absent.so")), EndsWith("No such file or directory"));
  EXPECT_THAT(load_error(plugin_at(folder.path())), EndsWith("it is not a regular file"));
  EXPECT_THAT(load_error(plugin_at(folder.write("a.so", std::string(200, 'x')))),
              EndsWith("not a shared object"));

  const fs::path copy = folder.path() / "copy.so";
  fs::copy_file(TEST_PLUGINS "/plain.so", copy);
  EXPECT_EQ(load_error(plugin_at(copy)), "no error");
  EXPECT_THAT(load_error(plugin("plain") + plugin_at(copy)),
              HasSubstr(R"(its id "test.plain" is also that of plain)"));
  fs::resize_file(copy, 1'000);
  EXPECT_THAT(load_error(plugin_at(copy)), EndsWith("it is cut short"));
  fs::permissions(copy, fs::perms::others_write, fs::perm_options::add);
  EXPECT_THAT(load_error(plugin_at(copy)), HasSubstr("it is world-writable"));
}

TEST(Loading, RefusesAFolderInWhichAnyoneCouldReplaceTheFile) {
  const test::ScratchFolder open;
  const test::ScratchFolder closed;
  fs::copy_file(TEST_PLUGINS "/plain.so", open.path() / "file.so");
  fs::create_symlink(TEST_PLUGINS "/plain.so", open.path() / "link.so");
  fs::create_symlink(open.path() / "file.so", closed.path() / "to-file.so");
  fs::create_symlink(open.path() / "link.so", closed.path() / "to-link.so");
  for (const fs::path& file : {open.path() / "file.so", open.path() / "link.so", closed.path() / "to-file.so",
                               closed.path() / "to-link.so"}) {
    fs::permissions(open.path(), fs::perms::all);
    EXPECT_THAT(load_error(plugin_at(file)),
                HasSubstr(concat("its folder ", open.path().string(), " is world-writable")));
    fs::permissions(open.path(), fs::perms::sticky_bit, fs::perm_options::add);
    EXPECT_EQ(load_error(plugin_at(file)), "no error") << file;
  }
}

TEST(Loading, AnEarlierFolderWins) {
  const test::ScratchFolder folder;
  fs::copy_file(TEST_PLUGINS "/plain.so", folder.path() / "policy.so");
  World world(concat("scheduler.plugin_dirs = ['", folder.path().string(), "']\n", plugin("policy")));
  EXPECT_EQ(world.hooks.orders.at(0)->job_key(world.job), -3);
}

TEST(Loading, TakesTablesOfAnySize) {
  const std::map<std::string, std::optional<int64_t>> pod_keys = {
      {"exact", 6}, {"long", 6}, {"short", std::nullopt}, {"ragged", std::nullopt}};
  for (const auto& [size, pod_key] : pod_keys) {
    World world(plugin("plain", concat("table = '", size, "'")));
    OrderHook& order = *world.hooks.orders.at(0);
    EXPECT_EQ(order.queue_key(*world.job.queue), std::nullopt) << size;
    EXPECT_EQ(order.job_key(world.job), -3) << size;
    EXPECT_EQ(order.pod_key(world.pod), pod_key) << size;
  }
}

TEST(Arguments, GetDefaultsAndTakeAnIntegerForANumber) {
  World defaults(plugin("policy"));
  EXPECT_EQ(defaults.hooks.orders.at(0)->job_key(defaults.job), 15);
  World given(plugin("policy", "factor = 2"));
  EXPECT_EQ(given.hooks.orders.at(0)->job_key(given.job), 20);
}

TEST(Arguments, AreRefusedWithTheirLine) {
  const auto error = [](std::string_view line) {
    return load_error(concat("[[plugin]]\nname = 'policy'\n[plugin.args]\nflaw = ''\n", line));
  };
  EXPECT_EQ(error("facter = 2"), R"(f.toml:5: unknown argument "facter" of policy; did you mean "factor"?)");
  EXPECT_EQ(error("factor = '2'"),
            R"(f.toml:5: argument factor of policy must be a number, not the string "2")");
  EXPECT_EQ(error("key = 1.5"), "f.toml:5: argument key of policy must be an integer, not 1.5");
  EXPECT_EQ(error("factor = 10"),
            "f.toml:5: argument factor of policy: must be a number from 0 to 9, not 10");
}

TEST(Hooks, FilterAndScoreNodes) {
  World world(plugin("policy") + "weight = 4");
  PredicateHook& predicate = *world.hooks.predicates.at(0);
  ScoreHook& scorer = *world.hooks.scores.at(0);
  std::string signature;
  EXPECT_EQ(said(scorer.sign(world.pod, signature)), "skip");
  EXPECT_EQ(said(predicate.sign(world.pod, signature)), "yes");
  EXPECT_THAT(signature, HasSubstr("worker"));

  EXPECT_EQ(said(predicate.filter(predicate.prepare(world.pod).data.get(), world.nodes, world.reasons)),
            "yes");
  EXPECT_EQ(world.reasons[0], 0);
  EXPECT_EQ(world.cluster.reasons.words(world.reasons[1]), "too busy");
  EXPECT_TRUE(world.cluster.reasons.eviction_helps(world.reasons[1]));
  EXPECT_EQ(said(scorer.score(scorer.prepare(world.pod).data.get(), world.nodes, world.scores)), "yes");
  EXPECT_THAT(world.scores, ElementsAre(5, SCORIA_MAX_SCORE));
  EXPECT_EQ(scorer.weight(), 4);
}

TEST(Hooks, AnswerForGangsAndVictims) {
  World world(plugin("policy"));
  EXPECT_THAT(world.hooks.implements, ElementsAre(SCORIA_RULE_GANG));
  GangHook& gang = *world.hooks.gangs.at(0);
  EXPECT_TRUE(gang.whole(world.job));
  EXPECT_EQ(gang.need(world.pod, true), Need::ForJob);
  EXPECT_EQ(gang.need(world.pod, false), Need::Surplus);
  VictimHook& guard = *world.hooks.victims.at(0);
  EXPECT_EQ(said(guard.permit(world.job, world.job.pods, true)), "yes");
  EXPECT_EQ(said(guard.permit(world.job, world.job.pods, false)), "no: spare worker");
}

TEST(Hooks, AnswerForQuota) {
  World world(plugin("policy"));
  QuotaHook& quota = *world.hooks.quotas.at(0);
  const QuotaStatus refusal = quota.admit(world.job, world.nothing, true);
  EXPECT_EQ(said(refusal), "no: full");
  EXPECT_EQ(refusal.full_queue, world.job.queue);
  EXPECT_EQ(refusal.short_of, SCORIA_MEMORY);
  EXPECT_TRUE(refusal.more_nodes_help);
  EXPECT_EQ(said(quota.charge(world.pod, world.nothing, true)), "no: refused by plugin policy");
  EXPECT_EQ(said(quota.charge(world.pod, world.nothing, false)), "no: ");

  ShareHook& shares = *world.hooks.shares;
  EXPECT_EQ(shares.divide(false, {}), world.cluster.queues.ordered());
  EXPECT_EQ(Amounts(world.job.queue->view.share)[SCORIA_CPU].units(), 4'000);
  EXPECT_TRUE(shares.divide(true, {}).empty());
  EXPECT_EQ(said(shares.claim(world.job, world.nothing)), "no: over its share");
  EXPECT_TRUE(shares.gives_back(world.job, world.nothing, world.job));
}

TEST(Hooks, ObserveTheirKindsAndPlacements) {
  World world(plugin("policy"));
  EXPECT_THAT(world.hooks.kinds,
              ElementsAre(ApiKind{"v1", "Namespace", "namespaces"}, ApiKind{"a/v1", "Rack", "racks"}));
  ObjectHook& observer = *world.hooks.objects.at(0);
  EXPECT_EQ(said(observer.observe({"a/v1", "Rack", "", "r1", *parse_json("{}")})), "no: kind 1 r1");
  EXPECT_EQ(said(observer.observe({"v1", "Namespace", "", "ml"})), "no: kind 0 ml gone");
  EXPECT_EQ(said(observer.observe({"b/v1", "Rack", "", "r1"})), "skip");
  world.hooks.placements.at(0)->observe(PlacementEvent::Evicted, world.pod, true);
  EXPECT_EQ(world.log.text(), "policy: event 2 on node-a trial 1\n");
}

TEST(BindHook, GathersWritesAndWhatIsAwaited) {
  World world(plugin("policy"));
  BindHook& hook = *world.hooks.binds.at(0);
  world.node.publish();
  EXPECT_EQ(said(hook.begin(world.pod)), "yes");
  const BindStep step = hook.advance("r1");
  EXPECT_EQ(step.awaited, "power");
  ASSERT_EQ(step.writes.size(), 2);
  const ObjectWrite& write = step.writes.back();
  EXPECT_EQ(concat(write.kind.plural, " ", write.namespace_name, "/", write.name, "/", write.subresource, " ",
                   to_json(write.merge_patch.root())),
            R"(racks ml/r1/status {"a":null})");
  EXPECT_TRUE(hook.undo("r1").done());
  hook.end("r1");
  EXPECT_EQ(world.log.text(), "policy: ended r1\n");
}

TEST(BindHook, AMalformedWriteOrARefusalVoidsTheWholeStep) {
  const auto answer = [](std::string_view flaw, std::string_view name = "r1") {
    World world(plugin("policy", concat("flaw = '", flaw, "'")));
    const BindStep step = world.hooks.binds.at(0)->advance(name);
    EXPECT_TRUE(step.writes.empty() && step.awaited.empty() && !step.done()) << flaw;
    return said(step.status);
  };
  const std::string fault = "fault: plugin policy failed in bind.advance: ";
  EXPECT_EQ(answer("range"), fault + "it wrote to a kind that it does not observe");
  EXPECT_EQ(answer("scale"), fault + "it wrote to the subresource scale");
  EXPECT_EQ(answer("cut"), fault + "its patch is not a JSON object");
  EXPECT_EQ(answer("list"), fault + "its patch is not a JSON object");
  EXPECT_EQ(answer("", ""), fault + "it wrote to an object without a name");
  EXPECT_EQ(answer("refuse"), "no: no rack");
}

TEST(Services, WorkAndLogAWarningOnce) {
  World world(plugin("policy"));
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(said(world.hooks.gangs.at(0)->viable(world.job)), "no: memory 2Gi 500m malformed");
  }
  EXPECT_EQ(world.log.text(), "policy: odd job\n");
  EXPECT_TRUE(world.hooks.invalidate);
  EXPECT_THAT(world.hooks.retries, ElementsAre(Hooks::Retry{5'000, "policy"}));
}

TEST(Faults, AMisusedServiceFailsTheCall) {
  World world(plugin("policy", "flaw = 'resource'"));
  GangHook& gang = *world.hooks.gangs.at(0);
  EXPECT_EQ(said(gang.viable(world.job)),
            "fault: plugin policy failed in gang.viable: no resource has the number 999");
  EXPECT_TRUE(gang.whole(world.job));
}

TEST(Faults, AnExceptionResetsTheOutputs) {
  World world(plugin("policy", "flaw = 'throw'"));
  PredicateHook& predicate = *world.hooks.predicates.at(0);
  std::string signature = "before";
  EXPECT_EQ(said(predicate.sign(world.pod, signature)),
            "fault: plugin policy failed in predicate.sign: boom");
  EXPECT_EQ(signature, "before");
  EXPECT_EQ(predicate.filter(predicate.prepare(world.pod).data.get(), world.nodes, world.reasons).kind,
            Status::Fault);
  EXPECT_THAT(world.reasons, ElementsAre(0, 0));
  EXPECT_EQ(world.hooks.orders.at(0)->job_key(world.job), 0);
  EXPECT_FALSE(world.hooks.gangs.at(0)->whole(world.job));
  EXPECT_FALSE(world.hooks.shares->gives_back(world.job, world.nothing, world.job));
}

TEST(Faults, AreAllCountedAndSeldomLogged) {
  World world(plugin("plain") + plugin("policy", "flaw = 'throw'"));
  for (int i = 0; i < 100; ++i) world.hooks.gangs.at(0)->whole(world.job);
  EXPECT_EQ(world.log.text(),
            "plugin policy (" TEST_PLUGINS "/policy.so) failed in gang.whole: boom (its fault number 1)\n");
  EXPECT_THAT(world.plugins.fault_counts(),
              ElementsAre(testing::FieldsAre("plain", 0), testing::FieldsAre("policy", 100)));
}

TEST(Faults, DomainsHoldOnlyNodesThatExistAndWereAskedAbout) {
  const auto offered = [](std::string_view flaw, const Domain* within = nullptr) {
    World world(plugin("policy", concat("flaw = '", flaw, "'")));
    NodeTable& nodes = world.cluster.nodes;
    for (const std::string_view name : {"a", "b"}) nodes.set_object(nodes.find_or_add(name), {});
    const DomainOffer offer = world.hooks.domains->domains({world.job, no_subgroup, within});
    std::string words = said(offer.status);
    for (const Domain& domain : offer.domains) {
      words += concat(" ", domain.name);
      for (const NodeIndex node : domain.nodes) words += concat(" ", node);
    }
    return words;
  };
  EXPECT_EQ(offered(""), "yes rack 0 1");
  EXPECT_EQ(offered("range"), "fault: plugin policy failed in gang.domains: it offered the unknown node 2");
  EXPECT_THAT(offered("null"), EndsWith("its list of nodes is NULL"));
  EXPECT_THAT(offered("throw"), EndsWith("boom"));
  const Domain only_b{{1}};
  EXPECT_THAT(offered("", &only_b), EndsWith("a node outside those that it was given"));
}

TEST(Faults, ASubgroupNeedsAMinimumAndOnePluginToNameIt) {
  World world(plugin("policy", "flaw = 'range'"));
  std::optional<SubgroupSpec> subgroup;
  EXPECT_THAT(said(world.hooks.subgroups->subgroup(world.pod, subgroup)), EndsWith("it gave the minimum 0"));
  EXPECT_FALSE(subgroup);
  EXPECT_THAT(load_error(plugin("policy") + plugin("gang")),
              HasSubstr("it names subgroups, and so does policy"));
}

TEST(Faults, AnAnswerOutOfRangeNeverReachesTheEngine) {
  World world(plugin("policy", "flaw = 'range'"));
  PredicateHook& predicate = *world.hooks.predicates.at(0);
  EXPECT_EQ(said(predicate.filter(predicate.prepare(world.pod).data.get(), world.nodes, world.reasons)),
            "fault: plugin policy failed in predicate.filter: it gave the unknown reason code 500");
  EXPECT_THAT(world.reasons, ElementsAre(0, 0));
  ScoreHook& scorer = *world.hooks.scores.at(0);
  EXPECT_EQ(said(scorer.score(scorer.prepare(world.pod).data.get(), world.nodes, world.scores)),
            "fault: plugin policy failed in score.score: its score 1000001 is outside 0 to 1000000");
  EXPECT_THAT(world.scores, ElementsAre(0, 0));

  EXPECT_EQ(world.hooks.gangs.at(0)->need(world.pod, true), Need::ForRole);
  QuotaHook& quota = *world.hooks.quotas.at(0);
  EXPECT_THAT(said(quota.admit(world.job, world.nothing, true)), EndsWith("a queue that is not in the tree"));
  EXPECT_THAT(said(quota.charge(world.pod, world.nothing, true)), EndsWith("the unknown resource 999"));
  EXPECT_TRUE(world.hooks.shares->divide(false, {}).empty());
  EXPECT_TRUE(world.cluster.queues.root().share.empty());
  EXPECT_THAT(world.log.text(), HasSubstr("quota.divide: the share of queue default is negative"));
}

TEST(Devices, RegisterTheirChips) {
  const CardWorld world("");
  const Chip& chip = world.cluster.chips.at(0);
  EXPECT_EQ(chip.backend, "cards");
  EXPECT_EQ(world.cluster.resources.name(chip.count), "example.com/card");
  EXPECT_EQ(world.cluster.resources.role(chip.memory.value()), ResourceRole::OnCard);
  EXPECT_EQ(chip.cores, std::nullopt);
  EXPECT_EQ(chip.protocol, BindProtocol::TimeLock);
  EXPECT_EQ(chip.lock_expiry, 300'000);
}

TEST(Devices, DiscoverCardsAndGetTheirDetailBack) {
  CardWorld world("");
  Discovery found = world.chip.discover(world.node);
  EXPECT_THAT(found.cards, ElementsAre(CardSpec{"card-0", 4, 1024, 100, true, 1024, 100},
                                       CardSpec{"card-1", 4, 1024, 100, false, 1024, 100}));
  EXPECT_EQ(world.log.text(), "");
  found = {};
  EXPECT_EQ(world.log.text(), "cards: released\n");
}

TEST(Devices, ProposeUpToTheLimitAndEncode) {
  CardWorld world("");
  Ask least;
  EXPECT_EQ(said(world.chip.ask(nullptr, least)), "yes");
  EXPECT_EQ(least.memory.units(), 512);
  world.propose(5);
  EXPECT_EQ(world.proposals.size(), 3);
  world.propose(2);
  ASSERT_EQ(world.proposals.size(), 2);
  EXPECT_EQ(world.proposals[1].at(1).memory, 512);

  Bind bind{.annotations = {{"cards", "stale"}, {"other", "kept"}}};
  EXPECT_EQ(said(world.chip.encode(world.pod, nullptr, world.inventory, world.proposals[0], bind)), "yes");
  EXPECT_THAT(bind.annotations, ElementsAre(Pair("cards", "card-0"), Pair("other", "kept")));
  EXPECT_THAT(bind.labels, ElementsAre(Pair("node", "node-a")));
  EXPECT_TRUE(bind.needs_quiet_node);
  EXPECT_TRUE(world.chip.handed_over(world.pod));
}

TEST(Devices, ARefusalLeavesNothingBehind) {
  CardWorld world("refusing");
  const Discovery found = world.chip.discover(world.node);
  EXPECT_TRUE(found.cards.empty());
  EXPECT_EQ(found.problem, "refused by plugin cards");
  Bind bind;
  EXPECT_EQ(world.chip.encode(world.pod, nullptr, world.inventory, {{}}, bind).kind, Status::No);
  EXPECT_EQ(bind, Bind());
}

TEST(Devices, OneMalformedProposalVoidsAll) {
  const std::map<std::string, std::string> causes = {{"card", "it granted card 2 of a node with 2"},
                                                     {"container", "it served container 2 of a pod with 2"},
                                                     {"negative", "it granted a negative amount"},
                                                     {"order", "its grants are not ordered by container"}};
  for (const auto& [flaw, cause] : causes) {
    CardWorld world(flaw);
    EXPECT_EQ(said(world.propose(5)), "fault: plugin cards failed in device.propose: " + cause);
    EXPECT_TRUE(world.proposals.empty()) << flaw;
  }
}

TEST(Devices, ARecordMayNameAnyContainerButNotAnyCard) {
  Proposal grants;
  CardWorld lenient("container");
  EXPECT_EQ(said(lenient.chip.decode(lenient.pod, lenient.inventory, grants)), "yes");
  EXPECT_EQ(grants.at(0).container, 1);
  CardWorld strict("card");
  EXPECT_EQ(strict.chip.decode(strict.pod, strict.inventory, grants).kind, Status::Fault);
  EXPECT_TRUE(grants.empty());
}

TEST(Devices, OtherMalformedAnswersAreFaults) {
  Ask least;
  CardWorld negative("negative");
  EXPECT_THAT(negative.chip.discover(negative.node).problem,
              EndsWith("its card card-1 has a negative amount"));
  EXPECT_THAT(said(negative.chip.ask(nullptr, least)), EndsWith("it asked for a negative amount"));
  const std::vector<const scoria_inventory*> inventories(2, &negative.inventory.view());
  EXPECT_THAT(said(negative.chip.fit(nullptr, inventories, negative.reasons, negative.scores)),
              HasSubstr("its score -1 is outside"));

  CardWorld status("status");
  EXPECT_THAT(said(status.chip.ask(nullptr, least)), EndsWith("it returned the unknown status 9"));
  EXPECT_FALSE(status.chip.handed_over(status.pod));
  CardWorld unsteady("volatile");
  EXPECT_EQ(unsteady.chip.prepare(unsteady.pod).status.kind, Status::Fault);
}

TEST(Catalog, ListsEachFileByItself) {
  std::map<std::string, InstalledPlugin> found;
  for (const InstalledPlugin& item : list_installed(config_of(plugin("plain")))) found[item.name] = item;
  EXPECT_TRUE(found.at("plain").configured);
  EXPECT_EQ(found.at("plain").description.version, "1.2.3");
  EXPECT_THAT(found.at("plain").hooks, ElementsAre(SCORIA_JOB_ORDER));
  EXPECT_FALSE(found.at("cards").configured);
  EXPECT_TRUE(found.at("cards").is_device());
  EXPECT_THAT(found.at("foreign").status.message, StartsWith("it is not a Scoria plugin"));
}

TEST(Mutate, IsOptionalCheckedAndBounded) {
  const auto admit = [](std::string_view flaw) {
    CardWorld world(flaw);
    const Settings settings;
    const Admitted admitted =
        Admission(world.cluster, world.hooks, settings).admit(*parse_json(R"({"spec":{"containers":[{}]}})"));
    return admitted.status.kind == Status::Fault ? admitted.status.message : admitted.patch;
  };
  EXPECT_THAT(admit(""), HasSubstr(R"({"limits":{"a/b":"1"},"requests":{"a/b":"1"}})"));
  EXPECT_EQ(admit("old"), "");
  EXPECT_THAT(admit("container"), EndsWith("device.mutate: it changed container 1 of a pod with 1"));
  EXPECT_THAT(admit("negative"), EndsWith("device.mutate: it set a negative amount"));
  EXPECT_THAT(admit("restless"), EndsWith("device.mutate: its changes do not settle"));
}

}  // namespace
}  // namespace scoria::host

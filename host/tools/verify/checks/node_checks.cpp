// Checks the promises on which the host's batches and caches rest.
#include <map>

#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/hook_probe.hpp"
#include "tools/verify/isolation.hpp"
#include "tools/verify/transcript.hpp"

namespace scoria::host::verify {
namespace {

using Nodes = std::vector<const Node*>;

/// These sizes lie on either side of a word of 64 bits.
constexpr auto awkward_counts = std::to_array<size_t>({0, 1, 63, 64, 65});

void need_node_hooks(const PluginUnderTest& tested) {
  if (!tested.offers(SCORIA_PREDICATE) && !tested.offers(SCORIA_SCORE) && !tested.offers(SCORIA_DEVICE))
    skip("it has no predicate, score or device hook");
}

std::string hooks_compared(const std::set<std::string_view>& hooks, size_t count, std::string_view what,
                           std::string_view lack) {
  if (hooks.empty()) skip(lack, "; if there can be any, give such nodes and pods with --samples");
  return concat(listed(hooks), ": ", count, ' ', what);
}

/// `when` tells how the second answers came about.
void expect_equal(const HookProbe& probe, const Nodes& nodes, std::span<const std::string> first,
                  std::span<const std::string> second, std::string_view when) {
  for (size_t i = 0; i < second.size(); ++i) {
    if (first[i] != second[i])
      fail(probe.hook(), " on node ", nodes[i]->name, " gave ", first[i], ", but ", second[i], ' ', when);
  }
}

void compare_batches(const HookProbe& probe, const Nodes& nodes) {
  std::vector<std::string> singly;
  for (const Node* const& node : nodes) singly.push_back(probe.ask({&node, 1}).front());
  const auto compare = [&](size_t size) {
    expect_equal(probe, nodes, singly, probe.ask(std::span(nodes).first(size)),
                 concat("in a batch of ", size));
  };
  for (const size_t size : awkward_counts) {
    if (size < nodes.size()) compare(size);
  }
  compare(nodes.size());
}

/// The numbers that the host lends to every hook, and goes on using.
std::vector<int64_t> host_figures(const VerifyCluster& fixture, size_t resources) {
  const NodeTable& table = fixture.cluster().nodes;
  std::vector<int64_t> numbers;
  for (const Node* node : fixture.nodes()) {
    for (Resource resource = 0; resource < resources; ++resource)
      numbers.insert(numbers.end(),
                     {table.allocatable()[resource][node->index], table.used()[resource][node->index]});
    for (const auto& inventory : node->inventories) {
      for (const scoria_card& card : inventory->cards()) {
        numbers.insert(numbers.end(),
                       {card.slots, card.memory, card.cores, card.healthy, card.used_slots, card.used_memory,
                        card.used_cores, static_cast<int64_t>(card.used_partitions)});
      }
    }
  }
  return numbers;
}

bool drops_caches(VerifyCluster& fixture) {
  return fixture.hooks().invalidate || fixture.hooks().scores_changed;
}

/// Remembers the answers for each shape, and holds every later pod of that shape to them.
class SignatureCache {
 public:
  explicit SignatureCache(VerifyCluster& fixture) : fixture_(fixture) {}

  /// `difference` reads well after "a pod with". Returns whether any hook prepared the pod.
  bool enter(const Document& document, std::string_view difference) {
    const Pod* pod = fixture_.add_pod(renamed(document.root(), fixture_.new_name("twin")));
    if (pod == nullptr) return false;
    if (drops_caches(fixture_)) firsts_.clear();
    fixture_.simulation().engine().settle();
    bool is_prepared = false;
    if (pod->state() == PodState::Pending) {
      for (HookProbe& probe : HookProbe::about(fixture_, *pod)) {
        is_prepared |= probe.is_prepared();
        compare(std::move(probe), difference);
      }
    }
    fixture_.remove(*pod);
    return is_prepared;
  }

  std::string summary() const {
    return hooks_compared(hooks_, pairs_, "pairs of pods", "it judged no two pods with equal signatures");
  }

 private:
  struct First {
    HookProbe probe;
    std::string difference;
  };

  void compare(HookProbe probe, std::string_view difference) {
    const auto known = firsts_.find(probe.shape());
    if (known == firsts_.end()) {
      std::string shape = probe.shape();
      firsts_.emplace(std::move(shape), First{std::move(probe), std::string(difference)});
      return;
    }
    const HookProbe& first = known->second.probe;
    const std::string when = concat("for a pod with ", difference, ", whose signature is that of one with ",
                                    known->second.difference, "; sign must write all that prepare reads");
    if (first.prepare_result() != probe.prepare_result())
      fail("the prepare of ", first.hook(), " gave ", first.prepare_result(), ", but ",
           probe.prepare_result(), ' ', when);
    const Nodes nodes = first.askable(fixture_.nodes());
    if (nodes.empty()) return;
    expect_equal(first, nodes, first.ask(nodes), probe.ask(nodes), when);
    hooks_.insert(first.hook());
    ++pairs_;
  }

  VerifyCluster& fixture_;
  std::map<std::string, First> firsts_;
  std::set<std::string_view> hooks_;
  size_t pairs_ = 0;
};

/// A sample shows what its plugin reads. So it is tried without each of those things, and with other values.
void enter_sample(SignatureCache& signatures, const Document& sample) {
  const Value pod = sample.root();
  const std::string whole = concat("all that ", pod["metadata"]["name"].text(), " has");
  signatures.enter(sample, whole);
  signatures.enter(sample, "another name");
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const Value entry : pod["metadata"][map]) {
      signatures.enter(with_field(pod, {"metadata", map, entry.key()}, {}), concat("no ", entry.key()));
      signatures.enter(with_text(pod, {"metadata", map, entry.key()}, "1"), concat(entry.key(), "=1"));
    }
  }
  for (const Value field : pod["spec"]) {
    if (field.key() != "containers")
      signatures.enter(with_field(pod, {"spec", field.key()}, {}), concat("no spec.", field.key()));
  }
}

/// One plain pod for each chip and for the other hooks, which the plugin prepares if it does any.
std::vector<Document> plain_bases(VerifyCluster& fixture, SignatureCache& signatures) {
  std::vector<Document> bases{ObjectGenerator::plain_pod("base", R"("cpu":"1","memory":"1Gi")")};
  signatures.enter(bases[0], "nothing special");
  for (ChipIndex chip = 0; chip < fixture.cluster().chips.size(); ++chip) {
    for (const Limits& limits : fixture.generator().requests(chip)) {
      Document base = ObjectGenerator::plain_pod("base", limits);
      if (!signatures.enter(base, "nothing special")) continue;
      bases.push_back(std::move(base));
      break;
    }
  }
  return bases;
}

/// Changes a node, or the pods on it, and says how.
std::string change_node(VerifyCluster& fixture, const Node& node, size_t turn) {
  const std::string name = node.name;
  switch (turn % 4) {
    case 0: {
      const Document pod = ObjectGenerator::plain_pod(fixture.new_name("pod"), R"("cpu":"3","memory":"5Gi")");
      fixture.add_pod(fixture.generator().with_random_traits(pod).root(), name);
      return concat("a pod started on node ", name);
    }
    case 1:
      for (const Pod* pod : std::vector(node.pods)) fixture.remove(*pod);
      return concat("the pods left node ", name);
    case 2:
      fixture.add_node(fixture.generator().node(name, turn));
      return concat("node ", name, " changed");
    default:
      fixture.remove(node);
      fixture.add_node(with_text(fixture.generator().node(fixture.new_name("node"), turn).root(),
                                 {"status", "allocatable", "cpu"}, "512"));
      return concat("a larger node replaced node ", name);
  }
}

struct CachedAnswers {
  HookProbe probe;
  Nodes nodes;
  std::vector<std::string> answers;
};

std::vector<CachedAnswers> cache_answers(VerifyCluster& fixture, const Nodes& watched) {
  fixture.simulation().engine().settle();
  std::vector<CachedAnswers> cache;
  for (const Pod* pod : fixture.pods(PodState::Pending)) {
    for (HookProbe& probe : HookProbe::about(fixture, *pod)) {
      Nodes nodes = probe.askable(watched);
      if (probe.is_volatile() || nodes.empty()) continue;
      std::vector<std::string> answers = probe.ask(nodes);
      cache.push_back({std::move(probe), std::move(nodes), std::move(answers)});
    }
  }
  return cache;
}

std::string check_node_counts(PluginUnderTest& tested) {
  for (const size_t count : awkward_counts) {
    set_case(concat(count, " nodes"));
    VerifyCluster fixture(tested);
    fixture.populate(count, VerifyCluster::usual_pods / 2);
    Transcript().play(fixture);
  }
  return hooks_reached(tested);
}

std::string check_batches(PluginUnderTest& tested) {
  need_node_hooks(tested);
  VerifyCluster fixture(tested);
  // Half may be of a kind that the plugin cannot be asked about.
  fixture.add_nodes(tested.inputs().samples.empty() ? 80 : 132);
  fixture.add_work(VerifyCluster::usual_pods);
  std::set<std::string_view> hooks;
  size_t count = 0;
  for (const Pod* pod : fixture.pods(PodState::Pending)) {
    set_case(describe(*pod));
    for (const HookProbe& probe : HookProbe::about(fixture, *pod)) {
      Nodes nodes = probe.askable(fixture.nodes());
      if (nodes.empty()) continue;
      if (count++ % 2 == 1) fixture.generator().rng().shuffle(nodes);
      compare_batches(probe, nodes);
      hooks.insert(probe.hook());
    }
  }
  set_case("");
  return hooks_compared(hooks, count, "pods", "it judged no node for any pod");
}

std::string check_own_outputs(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  fixture.populate();
  const size_t resources = fixture.cluster().resources.size();
  const std::vector<int64_t> before = host_figures(fixture, resources);
  Transcript().survey(fixture);
  if (host_figures(fixture, resources) != before)
    fail("a hook changed the host's figures for a node or a card");
  Transcript().play(fixture);
  if (!tested.monitor().stray_write().empty()) fail(tested.monitor().stray_write());
  return hooks_reached(tested);
}

std::string check_repeatable(PluginUnderTest& tested) {
  // The first cluster stays, so that nothing of the second has the same address.
  std::array<std::optional<VerifyCluster>, 2> fixtures;
  std::array<Transcript, 2> plays;
  for (size_t i = 0; i < fixtures.size(); ++i) {
    VerifyCluster& fixture = fixtures[i].emplace(tested);
    fixture.populate();
    Transcript first;
    Transcript again;
    first.survey(fixture);
    again.survey(fixture);
    first.expect_same(again, "when asked again");
    plays[i].play(fixture);
  }
  plays[0].expect_same(plays[1], "in a second run");
  return hooks_reached(tested);
}

std::string check_signatures(PluginUnderTest& tested) {
  need_node_hooks(tested);
  VerifyCluster fixture(tested);
  fixture.populate();
  // Cards must be unevenly used for a policy to show.
  std::vector<Document> waiting;
  for (const Pod* pod : fixture.pods(PodState::Pending)) waiting.push_back(pod->object.meta.document);
  Transcript().schedule(fixture);

  SignatureCache signatures(fixture);
  for (const Document& sample : fixture.sample_pods()) enter_sample(signatures, sample);
  for (const Document& pod : waiting) {
    signatures.enter(pod, concat("all that ", pod.root()["metadata"]["name"].text(), " has"));
    signatures.enter(pod, "another name");
  }
  for (const Document& base : plain_bases(fixture, signatures)) {
    for (const Trait& trait : fixture.generator().traits())
      signatures.enter(trait.add_to(base.root()), trait.name);
  }
  return signatures.summary();
}

std::string check_locality(PluginUnderTest& tested) {
  need_node_hooks(tested);
  VerifyCluster fixture(tested);
  fixture.populate(2 * VerifyCluster::usual_nodes);
  Nodes watched;
  Nodes others;
  // In pairs, since every second node may be a copy of one sample.
  for (const Node* node : fixture.nodes()) (node->index % 4 < 2 ? watched : others).push_back(node);

  std::vector<CachedAnswers> cache = cache_answers(fixture, watched);
  std::set<std::string_view> hooks;
  size_t count = 0;
  for (size_t turn = 0; turn < others.size(); ++turn) {
    const std::string change = change_node(fixture, *others[turn], turn);
    for (const auto& [probe, nodes, answers] : cache) {
      const std::vector<std::string> now = probe.ask(nodes);
      if (drops_caches(fixture)) break;
      expect_equal(probe, nodes, answers, now,
                   concat("after ", change, "; prepare must then set is_volatile"));
      hooks.insert(probe.hook());
      count += nodes.size();
    }
    if (drops_caches(fixture)) cache = cache_answers(fixture, watched);
  }
  return hooks_compared(hooks, count, "answers", "it gave no answer that is not volatile");
}

}  // namespace

std::vector<Check> node_checks() {
  return {loading("node-counts", check_node_counts), loading("batches", check_batches),
          loading("own-outputs", check_own_outputs), loading("repeatable", check_repeatable),
          loading("signatures", check_signatures),   loading("locality", check_locality)};
}

}  // namespace scoria::host::verify

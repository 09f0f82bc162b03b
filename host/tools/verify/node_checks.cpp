// The promises on which the host's batches and caches rest.
#include <map>

#include "tools/verify/check.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/hook_probe.hpp"
#include "tools/verify/isolation.hpp"
#include "tools/verify/plugin_checks.hpp"
#include "tools/verify/transcript.hpp"

namespace scoria::host::verify {
namespace {

using Nodes = std::vector<const Node*>;

/// Either side of a word of 64 bits.
constexpr auto awkward_counts = std::to_array<size_t>({0, 1, 63, 64, 65});

void need_node_hooks(const PluginUnderTest& subject) {
  if (!subject.offers(SCORIA_PREDICATE) && !subject.offers(SCORIA_SCORE) && !subject.offers(SCORIA_DEVICE))
    skip("it has no predicate, score or device hook");
}

std::string hooks_compared(const std::set<std::string_view>& hooks, size_t count, std::string_view what,
                           std::string_view lack) {
  if (hooks.empty()) skip(lack, "; if there can be any, give such nodes and pods with --samples");
  return concat(listed(hooks), ": ", count, ' ', what);
}

/// `when` tells how the second answers came about.
void expect_equal(const HookProbe& question, const Nodes& nodes, std::span<const std::string> first,
                  std::span<const std::string> second, std::string_view when) {
  for (size_t i = 0; i < second.size(); ++i) {
    if (first[i] != second[i])
      fail(question.hook(), " on node ", nodes[i]->name, " gave ", first[i], ", but ", second[i], ' ', when);
  }
}

void compare_batches(const HookProbe& question, const Nodes& nodes) {
  std::vector<std::string> singly;
  for (const Node* const& node : nodes) singly.push_back(question.ask({&node, 1}).front());
  const auto compare = [&](size_t size) {
    expect_equal(question, nodes, singly, question.ask(std::span(nodes).first(size)),
                 concat("in a batch of ", size));
  };
  for (const size_t size : awkward_counts) {
    if (size < nodes.size()) compare(size);
  }
  compare(nodes.size());
}

/// The numbers that the host lends to every hook, and goes on using.
std::vector<int64_t> lent_numbers(const VerifyCluster& bench, size_t resources) {
  const NodeTable& table = bench.cluster().nodes;
  std::vector<int64_t> numbers;
  for (const Node* node : bench.nodes()) {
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

/// Remembers the answers for each shape, and holds every later pod of that shape to them.
class ShapeBook {
 public:
  explicit ShapeBook(VerifyCluster& bench) : bench_(bench) {}

  /// `difference` reads well after "a pod with". Returns whether any hook prepared the pod.
  bool enter(const Document& document, std::string_view difference) {
    const Pod* pod = bench_.add_pod(renamed(document.root(), bench_.new_name("twin")));
    if (pod == nullptr) return false;
    if (bench_.hooks().invalidate) firsts_.clear();
    bench_.simulation().engine().settle();
    bool is_prepared = false;
    if (pod->state() == PodState::Pending) {
      for (HookProbe& question : HookProbe::about(bench_, *pod)) {
        is_prepared |= question.is_prepared();
        compare(std::move(question), difference);
      }
    }
    bench_.remove(*pod);
    return is_prepared;
  }

  std::string summary() const {
    return hooks_compared(hooks_, pairs_, "pairs of pods", "it judged no two pods with equal signatures");
  }

 private:
  struct First {
    HookProbe question;
    std::string difference;
  };

  void compare(HookProbe question, std::string_view difference) {
    const auto known = firsts_.find(question.shape());
    if (known == firsts_.end()) {
      std::string shape = question.shape();
      firsts_.emplace(std::move(shape), First{std::move(question), std::string(difference)});
      return;
    }
    const HookProbe& first = known->second.question;
    const std::string when = concat("for a pod with ", difference, ", whose signature is that of one with ",
                                    known->second.difference, "; sign must write all that prepare reads");
    if (first.opening() != question.opening())
      fail("the prepare of ", first.hook(), " gave ", first.opening(), ", but ", question.opening(), ' ',
           when);
    const Nodes nodes = first.askable(bench_.nodes());
    if (nodes.empty()) return;
    expect_equal(first, nodes, first.ask(nodes), question.ask(nodes), when);
    hooks_.insert(first.hook());
    ++pairs_;
  }

  VerifyCluster& bench_;
  std::map<std::string, First> firsts_;
  std::set<std::string_view> hooks_;
  size_t pairs_ = 0;
};

/// A sample shows what its plugin reads. So it is tried without each of those things, and with other values.
void enter_sample(ShapeBook& book, const Document& sample) {
  const Value pod = sample.root();
  const std::string whole = concat("all that ", pod["metadata"]["name"].text(), " has");
  book.enter(sample, whole);
  book.enter(sample, "another name");
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const Value entry : pod["metadata"][map]) {
      book.enter(with_field(pod, {"metadata", map, entry.key()}, {}), concat("no ", entry.key()));
      book.enter(with_text(pod, {"metadata", map, entry.key()}, "1"), concat(entry.key(), "=1"));
    }
  }
  for (const Value field : pod["spec"]) {
    if (field.key() != "containers")
      book.enter(with_field(pod, {"spec", field.key()}, {}), concat("no spec.", field.key()));
  }
}

/// One plain pod for each chip and for the other hooks, which the plugin prepares if it does any.
std::vector<Document> plain_bases(VerifyCluster& bench, ShapeBook& book) {
  std::vector<Document> bases{ObjectGenerator::plain_pod("base", R"("cpu":"1","memory":"1Gi")")};
  book.enter(bases[0], "nothing special");
  for (ChipIndex chip = 0; chip < bench.cluster().chips.size(); ++chip) {
    for (const Limits& limits : bench.specimens().requests(chip)) {
      Document base = ObjectGenerator::plain_pod("base", limits);
      if (!book.enter(base, "nothing special")) continue;
      bases.push_back(std::move(base));
      break;
    }
  }
  return bases;
}

/// Changes a node, or the pods on it, and says how.
std::string disturb(VerifyCluster& bench, const Node& node, size_t turn) {
  const std::string name = node.name;
  switch (turn % 4) {
    case 0:
      bench.add_pod(
          bench.specimens()
              .dressed(ObjectGenerator::plain_pod(bench.new_name("pod"), R"("cpu":"3","memory":"5Gi")"))
              .root(),
          name);
      return concat("a pod started on node ", name);
    case 1:
      for (const Pod* pod : std::vector(node.pods)) bench.remove(*pod);
      return concat("the pods left node ", name);
    case 2:
      bench.add_node(bench.specimens().node(name, turn));
      return concat("node ", name, " changed");
    default:
      bench.remove(node);
      bench.add_node(with_text(bench.specimens().node(bench.new_name("node"), turn).root(),
                               {"status", "allocatable", "cpu"}, "512"));
      return concat("a larger node replaced node ", name);
  }
}

struct CachedAnswers {
  HookProbe question;
  Nodes nodes;
  std::vector<std::string> answers;
};

std::vector<CachedAnswers> cache_answers(VerifyCluster& bench, const Nodes& watched) {
  bench.simulation().engine().settle();
  std::vector<CachedAnswers> cache;
  for (const Pod* pod : bench.pods(PodState::Pending)) {
    for (HookProbe& question : HookProbe::about(bench, *pod)) {
      Nodes nodes = question.askable(watched);
      if (question.is_volatile() || nodes.empty()) continue;
      std::vector<std::string> answers = question.ask(nodes);
      cache.push_back({std::move(question), std::move(nodes), std::move(answers)});
    }
  }
  return cache;
}

}  // namespace

std::string check_node_counts(PluginUnderTest& subject) {
  for (const size_t count : awkward_counts) {
    set_case(concat(count, " nodes"));
    VerifyCluster bench(subject);
    bench.populate(count, VerifyCluster::usual_pods / 2);
    Transcript().play(bench);
  }
  return hooks_reached(subject);
}

std::string check_batches(PluginUnderTest& subject) {
  need_node_hooks(subject);
  VerifyCluster bench(subject);
  // Half may be of a kind that the plugin cannot be asked about.
  bench.add_nodes(subject.inputs().samples.empty() ? 80 : 132);
  bench.add_work(VerifyCluster::usual_pods);
  std::set<std::string_view> hooks;
  size_t count = 0;
  for (const Pod* pod : bench.pods(PodState::Pending)) {
    set_case(describe(*pod));
    for (const HookProbe& question : HookProbe::about(bench, *pod)) {
      Nodes nodes = question.askable(bench.nodes());
      if (nodes.empty()) continue;
      if (count++ % 2 == 1) bench.specimens().dice().shuffle(nodes);
      compare_batches(question, nodes);
      hooks.insert(question.hook());
    }
  }
  set_case("");
  return hooks_compared(hooks, count, "pods", "it judged no node for any pod");
}

std::string check_own_outputs(PluginUnderTest& subject) {
  VerifyCluster bench(subject);
  bench.populate();
  const size_t resources = bench.cluster().resources.size();
  const std::vector<int64_t> before = lent_numbers(bench, resources);
  Transcript().survey(bench);
  if (lent_numbers(bench, resources) != before)
    fail("a hook changed the host's figures for a node or a card");
  Transcript().play(bench);
  if (!subject.monitor().stray_write().empty()) fail(subject.monitor().stray_write());
  return hooks_reached(subject);
}

std::string check_repeatable(PluginUnderTest& subject) {
  // The first bench stays, so that nothing of the second has the same address.
  std::array<std::optional<VerifyCluster>, 2> benches;
  std::array<Transcript, 2> plays;
  for (size_t i = 0; i < benches.size(); ++i) {
    VerifyCluster& bench = benches[i].emplace(subject);
    bench.populate();
    Transcript first;
    Transcript again;
    first.survey(bench);
    again.survey(bench);
    first.expect_same(again, "when asked again");
    plays[i].play(bench);
  }
  plays[0].expect_same(plays[1], "in a second run");
  return hooks_reached(subject);
}

std::string check_signatures(PluginUnderTest& subject) {
  need_node_hooks(subject);
  VerifyCluster bench(subject);
  bench.populate();
  // Cards must be unevenly used for a policy to show.
  std::vector<Document> waiting;
  for (const Pod* pod : bench.pods(PodState::Pending)) waiting.push_back(pod->object.meta.document);
  Transcript().schedule(bench);

  ShapeBook book(bench);
  for (const Document& sample : bench.sample_pods()) enter_sample(book, sample);
  for (const Document& pod : waiting) {
    book.enter(pod, concat("all that ", pod.root()["metadata"]["name"].text(), " has"));
    book.enter(pod, "another name");
  }
  for (const Document& base : plain_bases(bench, book)) {
    for (const Trait& trait : bench.specimens().traits()) book.enter(trait.add_to(base.root()), trait.name);
  }
  return book.summary();
}

std::string check_locality(PluginUnderTest& subject) {
  need_node_hooks(subject);
  VerifyCluster bench(subject);
  bench.populate(2 * VerifyCluster::usual_nodes);
  Nodes watched;
  Nodes others;
  // In pairs, since every second node may be a copy of one sample.
  for (const Node* node : bench.nodes()) (node->index % 4 < 2 ? watched : others).push_back(node);

  std::vector<CachedAnswers> cache = cache_answers(bench, watched);
  std::set<std::string_view> hooks;
  size_t count = 0;
  for (size_t turn = 0; turn < others.size(); ++turn) {
    const std::string change = disturb(bench, *others[turn], turn);
    for (const auto& [question, nodes, answers] : cache) {
      const std::vector<std::string> now = question.ask(nodes);
      if (bench.hooks().invalidate) break;
      expect_equal(question, nodes, answers, now,
                   concat("after ", change, "; prepare must then set is_volatile"));
      hooks.insert(question.hook());
      count += nodes.size();
    }
    if (bench.hooks().invalidate) cache = cache_answers(bench, watched);
  }
  return hooks_compared(hooks, count, "answers", "it gave no answer that is not volatile");
}

}  // namespace scoria::host::verify

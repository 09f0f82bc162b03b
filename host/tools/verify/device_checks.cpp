// What a backend proposes and records, as pods come and go, and what it makes of damaged annotations.
#include "base/json/writer.hpp"
#include "core/model/allocation.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/chip_trials.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/isolation.hpp"
#include "tools/verify/node_objects.hpp"
#include "tools/verify/plugin_checks.hpp"

namespace scoria::host::verify {
namespace {

constexpr uint32_t many_proposals = 16;
constexpr std::string_view no_grant = "it granted no pod a card; give pods that it serves with --samples";

/// One pod before one node's cards.
struct Encounter {
  VerifyCluster& bench;
  ChipIndex chip;
  const Pod& pod;
  const HookProbe& question;
  const Node& node;
  std::vector<Proposal> proposals;

  const Inventory& inventory() const { return *node.inventory(chip); }
  Allocation allocation(const Proposal& grants) const {
    return allocation_of(bench.cluster(), pod, chip, node, grants);
  }
};

using Inspector = std::function<void(const Encounter&)>;

/// The requests that some node serves now, and one that none does.
std::vector<Limits> likely_requests(VerifyCluster& bench, ChipIndex chip) {
  const std::vector<const Node*> nodes = nodes_with_cards(bench, chip);
  std::vector<Limits> served;
  std::vector<Limits> others;
  for (Limits& limits : bench.specimens().requests(chip)) {
    const Pod* pod = bench.add_pod(ObjectGenerator::plain_pod(bench.new_name("pod"), limits));
    const std::optional<HookProbe> question =
        pod != nullptr ? HookProbe::for_chip(bench, *pod, chip) : std::nullopt;
    const auto serves = [&](const Node* node) { return !question->proposals(*node, 1).empty(); };
    (question && std::ranges::any_of(nodes, serves) ? served : others).push_back(std::move(limits));
    if (pod != nullptr) bench.remove(*pod);
  }
  if (!others.empty()) served.push_back(bench.specimens().one_of(others));
  return served;
}

/// Pods of one chip come and go. Each takes any of its proposals, so that cards fill unevenly.
class History {
 public:
  History(VerifyCluster& bench, ChipIndex chip)
      : bench_(bench),
        chip_(chip),
        requests_(likely_requests(bench, chip)),
        samples_(bench.sample_pods(chip)) {}

  /// Returns the pod if it got cards.
  const Pod* offer_pod(std::span<const Node* const> nodes, const Inspector& inspect) {
    ObjectGenerator& specimens = bench_.specimens();
    const std::string name = bench_.new_name("pod");
    const bool is_sample = !samples_.empty() && specimens.dice().below(2) == 0;
    const Pod* pod = bench_.add_pod(is_sample ? renamed(specimens.one_of(samples_).root(), name)
                                              : specimens.pod_asking(name, requests_));
    if (pod == nullptr) return nullptr;
    const std::optional<Document> bound = place(*pod, nodes, inspect);
    if (bound) return bench_.add_pod(*bound);
    bench_.remove(*pod);
    return nullptr;
  }

  void run(const Inspector& inspect) {
    constexpr size_t steps = 60;
    const std::vector<const Node*> nodes = nodes_with_cards(bench_, chip_);
    std::vector<const Pod*> running;
    for (size_t step = 0; step < steps && !nodes.empty(); ++step) {
      if (const Pod* pod = offer_pod(nodes, inspect)) running.push_back(pod);
      if (running.empty() || step % 6 != 5) continue;
      const Pod* leaver = bench_.specimens().one_of(running);
      std::erase(running, leaver);
      bench_.remove(*leaver);
    }
  }

 private:
  std::optional<Document> place(const Pod& pod, std::span<const Node* const> nodes,
                                const Inspector& inspect) {
    const std::optional<HookProbe> question = HookProbe::for_chip(bench_, pod, chip_);
    if (!question) return std::nullopt;
    std::optional<Document> bound;
    for (const Node* node : nodes) {
      const Encounter encounter{bench_,    chip_, pod,
                                *question, *node, question->proposals(*node, many_proposals)};
      inspect(encounter);
      // Mostly the first node with room.
      if (encounter.proposals.empty() || (bound && bench_.specimens().dice().below(8) != 0)) continue;
      const Proposal grants = choose(encounter.proposals);
      if (!overcommitted_chip(pod, encounter.allocation(grants)))
        bound = bound_with(bench_, pod, *question, chip_, *node, grants);
    }
    return bound;
  }

  /// Often the one with the first card, so that it fills up.
  Proposal choose(const std::vector<Proposal>& proposals) {
    if (bench_.specimens().dice().below(2) == 0) return bench_.specimens().one_of(proposals);
    return std::ranges::min(proposals, {},
                            [](const Proposal& grants) { return grants.empty() ? 0 : grants[0].card; });
  }

  VerifyCluster& bench_;
  ChipIndex chip_;
  std::vector<Limits> requests_;
  std::vector<Document> samples_;
};

std::string inspect_histories(PluginUnderTest& subject, const Inspector& inspect) {
  const std::unique_ptr<VerifyCluster> bench = device_bench(subject, subject.inputs().entry.arguments);
  Coverage coverage(*bench, no_grant);
  for (ChipIndex chip = 0; chip < bench->cluster().chips.size(); ++chip) {
    History(*bench, chip).run([&](const Encounter& encounter) {
      set_case(concat(describe(encounter.pod), " on node ", encounter.node.name));
      inspect(encounter);
      if (!subject.monitor().fault().empty()) fail(subject.monitor().fault());
      set_case("");
      if (!encounter.proposals.empty()) coverage.count(chip);
    });
  }
  return coverage.summary("placements");
}

void expect_fit_to_agree(const Encounter& encounter) {
  const Node* node = &encounter.node;
  const Reason reason = encounter.question.fit({&node, 1}).front().reason;
  const auto expect = [&](const std::vector<Proposal>& proposals, std::string_view how) {
    if (reason == 0 && proposals.empty()) fail("device.fit accepts, but device.propose offers nothing", how);
    if (reason != 0 && !proposals.empty()) {
      fail("device.fit refuses as \"", encounter.bench.cluster().reasons.words(reason),
           "\", but device.propose offers ", describe(proposals[0]), how);
    }
    if (std::ranges::any_of(proposals, &Proposal::empty))
      fail("device.propose offers a proposal without a grant", how);
  };
  expect(encounter.proposals, "");
  expect(encounter.question.proposals(*node, many_proposals, true), " for ranking");
  const std::vector<Proposal> best = encounter.question.proposals(*node, 1);
  expect(best, " with a limit of 1");
  if (!best.empty() && describe(best[0]) != describe(encounter.proposals[0]))
    fail("the best proposal is ", describe(encounter.proposals[0]), ", but ", describe(best[0]),
         " with a limit of 1");
}

void expect_room(const Encounter& encounter) {
  for (const Proposal& grants : encounter.proposals) {
    if (!overcommitted_chip(encounter.pod, encounter.allocation(grants))) continue;
    std::set<std::string> cards;
    for (const scoria_grant& grant : grants) {
      const scoria_card& card = encounter.inventory().cards()[grant.card];
      cards.insert(concat(
          "card ", grant.card, card.healthy != 0 ? "" : " is unhealthy and", " has free slots ",
          card.slots - card.used_slots, ", memory ", card.memory - card.used_memory, ", cores ",
          card.cores - card.used_cores,
          card.used_partitions != 0 ? concat(", and partitions ", card.used_partitions, " in use") : ""));
    }
    fail("device.propose offers ", describe(grants), ", but ", listed(cards, "; "));
  }
}

Proposal in_fixed_order(Proposal grants) {
  std::ranges::sort(grants, {}, [](const scoria_grant& grant) {
    return std::tuple(grant.container, grant.card, grant.partitions);
  });
  return grants;
}

void expect_round_trip(const Encounter& encounter) {
  const auto& [bench, chip, pod, question, node, proposals] = encounter;
  for (const Proposal& grants : std::span(proposals).first(std::min<size_t>(proposals.size(), 2))) {
    const Document bound = bound_with(bench, pod, question, chip, node, grants);
    // Its own annotations stay those from before the bind, which `decode` must not read.
    Pod restarted(0);
    restarted.view = pod.view;
    restarted.object.containers = pod.object.containers;
    restarted.device_record = bound.part(bound.root()["metadata"]["annotations"]);
    Proposal decoded;
    const Status answer = bench.hooks().chips[chip]->decode(restarted, encounter.inventory(), decoded);
    if (describe(in_fixed_order(decoded)) == describe(in_fixed_order(grants))) continue;
    fail("device.encode wrote ", describe(grants), " as ", to_json(restarted.device_record.root()),
         ", which device.decode ",
         !answer.ok() ? concat("refuses: ", answer.message) : concat("reads as ", describe(decoded)));
  }
}

void expect_least_charge(const Encounter& encounter) {
  const Cluster& cluster = encounter.bench.cluster();
  const Chip& chip = cluster.chips[encounter.chip];
  const Ask& least = encounter.question.least_charge();
  for (const Proposal& grants : encounter.proposals) {
    const Allocation allocation = encounter.allocation(grants);
    const auto expect = [&](std::optional<Resource> resource, Quantity bound) {
      if (!resource || allocation.charge[*resource] >= bound) return;
      fail("device.least_charge comes to ", bound.units(), ' ', cluster.resources.name(*resource), ", but ",
           describe(grants), " is charged only ", allocation.charge[*resource].units());
    };
    int32_t smallest = grants.empty() ? 0 : INT32_MAX;
    for (const scoria_grant& grant : grants)
      smallest = std::min(smallest, encounter.inventory().specs()[grant.card].memory_worth);
    // Each card's part of the percentage may be rounded down.
    const Quantity part((Quantity(smallest) * least.memory_percent).units() / 100);
    expect(chip.memory, least.memory + part.beyond(Quantity(std::ssize(grants) - 1)));
    expect(chip.cores, least.cores);
  }
}

std::string with_wrong_number(std::string text, ObjectGenerator& specimens) {
  constexpr const char* digits = "0123456789";
  std::vector<size_t> starts;
  for (size_t at = text.find_first_of(digits); at != std::string::npos;
       at = text.find_first_of(digits, text.find_first_not_of(digits, at)))
    starts.push_back(at);
  if (starts.empty()) return text + text;
  const size_t start = specimens.one_of(starts);
  return text.replace(start, text.find_first_not_of(digits, start) - start,
                      specimens.one_of({"", "0", "-1", "64", "1000", "1.5", "2147483647", "4294967296",
                                        "99999999999999999999", "\"x\"", "null"}));
}

/// The text with one mistake of the sort that a broken writer, or a tenant, would make.
std::string damaged(std::string text, ObjectGenerator& specimens) {
  Rng& dice = specimens.dice();
  const size_t at = dice.below(text.size() + 1);
  switch (dice.below(8)) {
    case 0:
      return text.substr(0, at);
    case 1:
      return text.erase(at, 1 + dice.below(8));
    case 2:
      return text.insert(
          at, specimens.one_of({",", ":", ";", "[", "]", "{", "\"", "-", "%n", "\xC3\xA9", ";;;;;;;;"}));
    case 3:
      return specimens.one_of<std::string>({"", "null", "[]", "{}", "[{}]", "[null]", "[[]]", ":",
                                            ",,,,,,:", text + text, std::string(5000, '9')});
    default:
      return with_wrong_number(std::move(text), specimens);
  }
}

/// The object with one of these fields damaged. The case says which, and how.
Document with_damage(VerifyCluster& bench, Value object, std::string_view section, std::string_view map,
                     std::string_view key) {
  const std::string text = damaged(std::string(object[section][map][key].text()), bench.specimens());
  set_case(concat(object["kind"].text(), ' ', map, ' ', key, '=', abridged(text)));
  return with_text(object, {section, map, key}, text);
}

/// Half of the time, damages one value of the objects that report a node's cards, if it has any.
bool damage_one_of(std::span<Manifest> objects, ObjectGenerator& specimens) {
  if (objects.empty() || specimens.dice().below(2) == 0) return false;
  Manifest& object = objects[specimens.dice().below(objects.size())];
  const std::vector<Value> scalars = scalars_of(object);
  if (scalars.empty()) return false;
  const Value scalar = specimens.one_of(scalars);
  const std::string text = damaged(std::string(scalar.text()), specimens);
  set_case(concat(object.kind, ' ', scalar.key(), '=', abridged(text)));
  object = with_scalar(object, scalar, text);
  return true;
}

/// A copy of the node in which something that tells its cards is damaged.
Document damaged_node(VerifyCluster& bench, const Chip& chip, const Node& sound) {
  ObjectGenerator& specimens = bench.specimens();
  Document node = renamed(sound.view.object, "verify-damaged");
  std::vector<Manifest> objects = bench.copy_objects_of(sound.name, "verify-damaged");
  const bool is_damaged = damage_one_of(objects, specimens);
  bench.simulation().load(objects);
  if (is_damaged) return node;
  const Value annotations = sound.view.annotations;
  if (annotations[chip.register_annotation] && specimens.dice().below(4) != 0)
    return with_damage(bench, node.root(), "metadata", "annotations", chip.register_annotation);
  if (!annotations.empty() && specimens.dice().below(2) == 0)
    return with_damage(bench, node.root(), "metadata", "annotations",
                       annotations.at(specimens.dice().below(annotations.size())).key());
  const Resource resource =
      specimens.one_of({chip.count, chip.memory.value_or(chip.count), chip.cores.value_or(chip.count)});
  const std::string& name = bench.cluster().resources.name(resource);
  const std::string_view amount = specimens.one_of({"0", "1", "7", "2147483647", "4294967296", "8Ei"});
  set_case(concat("a node whose capacity of ", name, " is ", amount));
  return with_text(node.root(), {"status", "capacity", name}, amount);
}

/// Whatever was read must be safe to schedule on.
void use_node(PluginUnderTest& subject, VerifyCluster& bench, ChipIndex chip, History& history,
              const Node* node) {
  if (has_cards(bench.cluster(), *node, chip)) {
    const Pod* pod = history.offer_pod({&node, 1}, [&](const Encounter& encounter) {
      encounter.question.fit({&node, 1});
    });
    if (pod != nullptr) bench.remove(*pod);
  }
  if (!subject.monitor().fault().empty()) fail(subject.monitor().fault());
}

}  // namespace

std::string check_device_fit(PluginUnderTest& subject) {
  return inspect_histories(subject, expect_fit_to_agree);
}

std::string check_device_capacity(PluginUnderTest& subject) {
  return inspect_histories(subject, expect_room);
}

std::string check_device_round_trip(PluginUnderTest& subject) {
  return inspect_histories(subject, expect_round_trip);
}

std::string check_device_least_charge(PluginUnderTest& subject) {
  return inspect_histories(subject, expect_least_charge);
}

std::string check_device_bad_register(PluginUnderTest& subject) {
  const std::unique_ptr<VerifyCluster> bench = device_bench(subject, subject.inputs().entry.arguments);
  constexpr size_t damages = 120;
  Coverage coverage(*bench, "no damaged node reached it");
  for (ChipIndex chip = 0; chip < bench->cluster().chips.size(); ++chip) {
    const std::vector<const Node*> sound = nodes_with_cards(*bench, chip);
    History history(*bench, chip);
    for (size_t i = 0; i < damages && !sound.empty(); ++i) {
      const Node* node =
          bench->add_node(damaged_node(*bench, bench->cluster().chips[chip], *sound[i % sound.size()]));
      if (node == nullptr) continue;
      use_node(subject, *bench, chip, history, node);
      bench->remove(*node);
      coverage.count(chip);
    }
  }
  set_case("");
  return coverage.summary("damaged nodes");
}

std::string check_device_bad_record(PluginUnderTest& subject) {
  const std::unique_ptr<VerifyCluster> bench = device_bench(subject, subject.inputs().entry.arguments);
  constexpr size_t records = 16;
  constexpr size_t damages_each = 18;
  Coverage coverage(*bench, no_grant);
  for (ChipIndex chip = 0; chip < bench->cluster().chips.size(); ++chip) {
    const std::vector<const Node*> nodes = nodes_with_cards(*bench, chip);
    History history(*bench, chip);
    for (size_t i = 0; i < records && !nodes.empty(); ++i) {
      set_case("");
      const Node* node = nodes[i % nodes.size()];
      const Pod* sound = history.offer_pod({&node, 1}, [](const Encounter&) {});
      if (sound == nullptr) continue;
      const Document record = sound->object.meta.document;
      bench->remove(*sound);
      const Value annotations = record.root()["metadata"]["annotations"];
      for (size_t turn = 0; turn < damages_each && !annotations.empty(); ++turn) {
        const Value annotation = annotations.at(turn % annotations.size());
        const Pod* pod =
            bench->add_pod(with_damage(*bench, record.root(), "metadata", "annotations", annotation.key()));
        if (pod == nullptr) continue;
        bench->hooks().chips[chip]->handed_over(*pod);
        use_node(subject, *bench, chip, history, node);
        bench->remove(*pod);
        coverage.count(chip);
      }
    }
  }
  set_case("");
  return coverage.summary("damaged records");
}

}  // namespace scoria::host::verify

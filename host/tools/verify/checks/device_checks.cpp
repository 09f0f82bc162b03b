// Checks what a backend proposes and records as pods come and go, and what it makes of damaged annotations.
#include "base/json/writer.hpp"
#include "core/model/allocation.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/checks/device_fixture.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/isolation.hpp"

namespace scoria::host::verify {
namespace {

constexpr uint32_t many_proposals = 16;
constexpr std::string_view no_grant = "it granted no pod a card; give pods that it serves with --samples";

/// One pod before one node's cards.
struct PodOnNode {
  VerifyCluster& fixture;
  ChipIndex chip;
  const Pod& pod;
  const HookProbe& probe;
  const Node& node;
  std::vector<Proposal> proposals;

  const Inventory& inventory() const { return *node.inventory(chip); }
  Allocation allocation(const Proposal& grants) const {
    std::vector<Grant> parts;
    for (const scoria_grant& grant : grants) parts.push_back({chip, grant});
    const Cluster& cluster = fixture.cluster();
    return make_allocation(cluster, pod, PodState::Binding, *cluster.nodes.at(node.index), std::move(parts));
  }
};

using Inspector = std::function<void(const PodOnNode&)>;

/// The requests that some node serves now, and one that none does.
std::vector<Limits> likely_requests(VerifyCluster& fixture, ChipIndex chip) {
  const std::vector<const Node*> nodes = nodes_with_cards(fixture, chip);
  std::vector<Limits> served;
  std::vector<Limits> others;
  for (Limits& limits : fixture.generator().requests(chip)) {
    const Pod* pod = fixture.add_pod(ObjectGenerator::plain_pod(fixture.new_name("pod"), limits));
    const std::optional<HookProbe> probe =
        pod != nullptr ? HookProbe::for_chip(fixture, *pod, chip) : std::nullopt;
    const auto serves = [&](const Node* node) { return !probe->proposals(*node, 1).empty(); };
    (probe && std::ranges::any_of(nodes, serves) ? served : others).push_back(std::move(limits));
    if (pod != nullptr) fixture.remove(*pod);
  }
  if (!others.empty()) served.push_back(fixture.generator().one_of(others));
  return served;
}

/// Pods of one chip come and go. Each takes any of its proposals, so that cards fill unevenly.
class History {
 public:
  History(VerifyCluster& fixture, ChipIndex chip)
      : fixture_(fixture),
        chip_(chip),
        requests_(likely_requests(fixture, chip)),
        samples_(fixture.sample_pods(chip)) {}

  /// Returns the pod if it got cards.
  const Pod* offer_pod(std::span<const Node* const> nodes, const Inspector& inspect) {
    ObjectGenerator& generator = fixture_.generator();
    const std::string name = fixture_.new_name("pod");
    const bool is_sample = !samples_.empty() && generator.rng().below(2) == 0;
    const Pod* pod = fixture_.add_pod(is_sample ? renamed(generator.one_of(samples_).root(), name)
                                                : generator.pod_asking(name, requests_));
    if (pod == nullptr) return nullptr;
    const std::optional<Document> bound = place(*pod, nodes, inspect);
    if (bound) return fixture_.add_pod(*bound);
    fixture_.remove(*pod);
    return nullptr;
  }

  void run(const Inspector& inspect) {
    constexpr size_t steps = 60;
    const std::vector<const Node*> nodes = nodes_with_cards(fixture_, chip_);
    std::vector<const Pod*> running;
    for (size_t step = 0; step < steps && !nodes.empty(); ++step) {
      if (const Pod* pod = offer_pod(nodes, inspect)) running.push_back(pod);
      if (running.empty() || step % 6 != 5) continue;
      const Pod* departing = fixture_.generator().one_of(running);
      std::erase(running, departing);
      fixture_.remove(*departing);
    }
  }

 private:
  std::optional<Document> place(const Pod& pod, std::span<const Node* const> nodes,
                                const Inspector& inspect) {
    const std::optional<HookProbe> probe = HookProbe::for_chip(fixture_, pod, chip_);
    if (!probe) return std::nullopt;
    std::optional<Document> bound;
    for (const Node* node : nodes) {
      const PodOnNode pair{fixture_, chip_, pod, *probe, *node, probe->proposals(*node, many_proposals)};
      inspect(pair);
      // The pod mostly goes to the first node with room.
      if (pair.proposals.empty() || (bound && fixture_.generator().rng().below(8) != 0)) continue;
      const Proposal grants = choose(pair.proposals);
      if (!overcommitted_chip(pod, pair.allocation(grants)))
        bound = bound_with(fixture_, pod, *probe, chip_, *node, grants);
    }
    return bound;
  }

  /// Often chooses the proposal with the first card, so that this card fills up.
  Proposal choose(const std::vector<Proposal>& proposals) {
    if (fixture_.generator().rng().below(2) == 0) return fixture_.generator().one_of(proposals);
    return std::ranges::min(proposals, {},
                            [](const Proposal& grants) { return grants.empty() ? 0 : grants[0].card; });
  }

  VerifyCluster& fixture_;
  ChipIndex chip_;
  std::vector<Limits> requests_;
  std::vector<Document> samples_;
};

template <auto Inspect>
std::string inspect_histories(PluginUnderTest& tested) {
  const std::unique_ptr<VerifyCluster> fixture = device_fixture(tested, tested.inputs().entry.arguments);
  Coverage coverage(*fixture, no_grant);
  for (ChipIndex chip = 0; chip < fixture->cluster().chips.size(); ++chip) {
    History(*fixture, chip).run([&](const PodOnNode& pair) {
      set_case(concat(describe(pair.pod), " on node ", pair.node.name));
      Inspect(pair);
      tested.monitor().expect_no_fault();
      set_case("");
      if (!pair.proposals.empty()) coverage.count(chip);
    });
  }
  return coverage.summary("placements");
}

void expect_fit_to_agree(const PodOnNode& pair) {
  const Node* node = &pair.node;
  const Reason reason = pair.probe.fit({&node, 1}).front().reason;
  const auto expect = [&](const std::vector<Proposal>& proposals, std::string_view how) {
    if (reason == 0 && proposals.empty()) fail("device.fit accepts, but device.propose offers nothing", how);
    if (reason != 0 && !proposals.empty()) {
      fail("device.fit refuses as \"", pair.fixture.cluster().reasons.words(reason),
           "\", but device.propose offers ", describe(proposals[0]), how);
    }
    if (std::ranges::any_of(proposals, &Proposal::empty))
      fail("device.propose offers a proposal without a grant", how);
  };
  expect(pair.proposals, "");
  expect(pair.probe.proposals(*node, many_proposals, true), " for ranking");
  const std::vector<Proposal> best = pair.probe.proposals(*node, 1);
  expect(best, " with a limit of 1");
  if (!best.empty() && describe(best[0]) != describe(pair.proposals[0]))
    fail("the best proposal is ", describe(pair.proposals[0]), ", but ", describe(best[0]),
         " with a limit of 1");
}

void expect_room(const PodOnNode& pair) {
  for (const Proposal& grants : pair.proposals) {
    if (!overcommitted_chip(pair.pod, pair.allocation(grants))) continue;
    std::set<std::string> cards;
    for (const scoria_grant& grant : grants) {
      const scoria_card& card = pair.inventory().cards()[grant.card];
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

void expect_round_trip(const PodOnNode& pair) {
  const auto& [fixture, chip, pod, probe, node, proposals] = pair;
  for (const Proposal& grants : std::span(proposals).first(std::min<size_t>(proposals.size(), 2))) {
    const Document bound = bound_with(fixture, pod, probe, chip, node, grants);
    // Its own annotations stay those from before the bind, which `decode` must not read.
    Pod restarted(0);
    restarted.view = pod.view;
    restarted.object.containers = pod.object.containers;
    restarted.device_record = bound.part(bound.root()["metadata"]["annotations"]);
    Proposal decoded;
    const Status status = fixture.hooks().chips[chip]->decode(restarted, pair.inventory(), decoded);
    if (describe(in_fixed_order(decoded)) == describe(in_fixed_order(grants))) continue;
    fail("device.encode wrote ", describe(grants), " as ", to_json(restarted.device_record.root()),
         ", which device.decode ",
         !status.ok() ? concat("refuses: ", status.message) : concat("reads as ", describe(decoded)));
  }
}

void expect_least_charge(const PodOnNode& pair) {
  const Cluster& cluster = pair.fixture.cluster();
  const Chip& chip = cluster.chips[pair.chip];
  const Ask& least = pair.probe.least_charge();
  for (const Proposal& grants : pair.proposals) {
    const Allocation allocation = pair.allocation(grants);
    const auto expect = [&](std::optional<Resource> resource, Quantity bound) {
      if (!resource || allocation.charge[*resource] >= bound) return;
      fail("device.least_charge comes to ", bound.units(), ' ', cluster.resources.name(*resource), ", but ",
           describe(grants), " is charged only ", allocation.charge[*resource].units());
    };
    int32_t smallest = grants.empty() ? 0 : INT32_MAX;
    for (const scoria_grant& grant : grants)
      smallest = std::min(smallest, pair.inventory().specs()[grant.card].memory_worth);
    // Each card's part of the percentage may be rounded down.
    const Quantity part((Quantity(smallest) * least.memory_percent).units() / 100);
    expect(chip.memory, least.memory + part.beyond(Quantity(std::ssize(grants) - 1)));
    expect(chip.cores, least.cores);
  }
}

std::string with_wrong_number(std::string text, ObjectGenerator& generator) {
  constexpr const char* digits = "0123456789";
  std::vector<size_t> starts;
  for (size_t at = text.find_first_of(digits); at != std::string::npos;
       at = text.find_first_of(digits, text.find_first_not_of(digits, at)))
    starts.push_back(at);
  if (starts.empty()) return text + text;
  const size_t start = generator.one_of(starts);
  return text.replace(start, text.find_first_not_of(digits, start) - start,
                      generator.one_of({"", "0", "-1", "64", "1000", "1.5", "2147483647", "4294967296",
                                        "99999999999999999999", "\"x\"", "null"}));
}

/// The text with one mistake of the sort that a broken writer, or a tenant, would make.
std::string damaged(std::string text, ObjectGenerator& generator) {
  Rng& rng = generator.rng();
  const size_t at = rng.below(text.size() + 1);
  switch (rng.below(8)) {
    case 0:
      return text.substr(0, at);
    case 1:
      return text.erase(at, 1 + rng.below(8));
    case 2:
      return text.insert(
          at, generator.one_of({",", ":", ";", "[", "]", "{", "\"", "-", "%n", "\xC3\xA9", ";;;;;;;;"}));
    case 3:
      return generator.one_of<std::string>({"", "null", "[]", "{}", "[{}]", "[null]", "[[]]", ":",
                                            ",,,,,,:", text + text, std::string(5000, '9')});
    default:
      return with_wrong_number(std::move(text), generator);
  }
}

/// Returns a copy of the object in which this annotation is damaged. The case says how.
Document with_damage(VerifyCluster& fixture, Value object, std::string_view key) {
  const std::string text =
      damaged(std::string(object["metadata"]["annotations"][key].text()), fixture.generator());
  set_case(concat(object["kind"].text(), " annotations ", key, '=', abridged(text)));
  return with_text(object, {"metadata", "annotations", key}, text);
}

/// Half of the time, damages one value of the objects that report a node's cards, if it has any.
bool damage_one_of(std::span<Manifest> objects, ObjectGenerator& generator) {
  if (objects.empty() || generator.rng().below(2) == 0) return false;
  Manifest& object = objects[generator.rng().below(objects.size())];
  const std::vector<Value> scalars = scalars_of(object);
  if (scalars.empty()) return false;
  const Value scalar = generator.one_of(scalars);
  const std::string text = damaged(std::string(scalar.text()), generator);
  set_case(concat(object.kind, ' ', scalar.key(), '=', abridged(text)));
  object = with_scalar(object, scalar, text);
  return true;
}

/// A copy of the node in which something that tells its cards is damaged.
Document damaged_node(VerifyCluster& fixture, const Chip& chip, const Node& sound) {
  ObjectGenerator& generator = fixture.generator();
  Document node = renamed(sound.view.object, "verify-damaged");
  std::vector<Manifest> objects = fixture.copy_objects_of(sound.name, "verify-damaged");
  const bool is_damaged = damage_one_of(objects, generator);
  fixture.simulation().load(objects);
  if (is_damaged) return node;
  const Value annotations = sound.view.annotations;
  if (annotations[chip.register_annotation] && generator.rng().below(4) != 0)
    return with_damage(fixture, node.root(), chip.register_annotation);
  if (!annotations.empty() && generator.rng().below(2) == 0)
    return with_damage(fixture, node.root(), annotations.at(generator.rng().below(annotations.size())).key());
  const Resource resource =
      generator.one_of({chip.count, chip.memory.value_or(chip.count), chip.cores.value_or(chip.count)});
  const std::string& name = fixture.cluster().resources.name(resource);
  const std::string_view amount = generator.one_of({"0", "1", "7", "2147483647", "4294967296", "8Ei"});
  set_case(concat("a node whose capacity of ", name, " is ", amount));
  return with_text(node.root(), {"status", "capacity", name}, amount);
}

/// Whatever was read must be safe to schedule on.
void use_node(PluginUnderTest& tested, VerifyCluster& fixture, ChipIndex chip, History& history,
              const Node* node) {
  if (has_cards(fixture.cluster(), *node, chip)) {
    const Pod* pod = history.offer_pod({&node, 1}, [&](const PodOnNode& pair) {
      pair.probe.fit({&node, 1});
    });
    if (pod != nullptr) fixture.remove(*pod);
  }
  tested.monitor().expect_no_fault();
}

std::string check_device_bad_register(PluginUnderTest& tested) {
  const std::unique_ptr<VerifyCluster> fixture = device_fixture(tested, tested.inputs().entry.arguments);
  constexpr size_t damages = 120;
  Coverage coverage(*fixture, "no damaged node reached it");
  for (ChipIndex chip = 0; chip < fixture->cluster().chips.size(); ++chip) {
    const std::vector<const Node*> sound = nodes_with_cards(*fixture, chip);
    History history(*fixture, chip);
    for (size_t i = 0; i < damages && !sound.empty(); ++i) {
      const Node* node =
          fixture->add_node(damaged_node(*fixture, fixture->cluster().chips[chip], *sound[i % sound.size()]));
      if (node == nullptr) continue;
      use_node(tested, *fixture, chip, history, node);
      fixture->remove(*node);
      coverage.count(chip);
    }
  }
  set_case("");
  return coverage.summary("damaged nodes");
}

std::string check_device_bad_record(PluginUnderTest& tested) {
  const std::unique_ptr<VerifyCluster> fixture = device_fixture(tested, tested.inputs().entry.arguments);
  constexpr size_t records = 16;
  constexpr size_t damages_each = 18;
  Coverage coverage(*fixture, no_grant);
  for (ChipIndex chip = 0; chip < fixture->cluster().chips.size(); ++chip) {
    const std::vector<const Node*> nodes = nodes_with_cards(*fixture, chip);
    History history(*fixture, chip);
    for (size_t i = 0; i < records && !nodes.empty(); ++i) {
      set_case("");
      const Node* node = nodes[i % nodes.size()];
      const Pod* sound = history.offer_pod({&node, 1}, [](const PodOnNode&) {});
      if (sound == nullptr) continue;
      const Document record = sound->object.meta.document;
      fixture->remove(*sound);
      const Value annotations = record.root()["metadata"]["annotations"];
      for (size_t turn = 0; turn < damages_each && !annotations.empty(); ++turn) {
        const Value annotation = annotations.at(turn % annotations.size());
        const Pod* pod = fixture->add_pod(with_damage(*fixture, record.root(), annotation.key()));
        if (pod == nullptr) continue;
        fixture->hooks().chips[chip]->handed_over(*pod);
        use_node(tested, *fixture, chip, history, node);
        fixture->remove(*pod);
        coverage.count(chip);
      }
    }
  }
  set_case("");
  return coverage.summary("damaged records");
}

}  // namespace

std::vector<Check> device_checks() {
  return {loading("device-fit", inspect_histories<expect_fit_to_agree>),
          loading("device-capacity", inspect_histories<expect_room>),
          loading("device-round-trip", inspect_histories<expect_round_trip>),
          loading("device-least-charge", inspect_histories<expect_least_charge>),
          loading("device-bad-register", check_device_bad_register),
          loading("device-bad-record", check_device_bad_record)};
}

}  // namespace scoria::host::verify

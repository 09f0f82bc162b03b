// Checks that a backend's binpack and spread mean what they say.
#include <map>

#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/checks/device_fixture.hpp"
#include "tools/verify/documents.hpp"

namespace scoria::host::verify {
namespace {

/// What a backend prefers for a pod, when a like pod has one card of one of two like nodes.
struct Preference {
  bool can_share = false;  ///< Some proposal has the card in use.
  bool shares = false;     ///< The best proposal has the card in use.
  /// The node in use scores this much higher than the idle one.
  std::optional<int32_t> lead;
};

/// By chip, and by the words for the pod and the node.
using Preferences = std::map<std::pair<ChipIndex, std::string>, Preference>;

bool has_like_cards(const Inventory& inventory) {
  const std::vector<CardSpec>& cards = inventory.specs();
  const auto kind = [](const CardSpec& card) {
    return std::tie(card.slots, card.memory, card.cores, card.model);
  };
  return cards.size() > 1 && std::ranges::all_of(cards, [&](const CardSpec& card) {
           return card.healthy && kind(card) == kind(cards[0]);
         });
}

/// Samples lose the annotations by which a pod overrules the policy.
std::vector<Document> policy_pods(VerifyCluster& fixture, ChipIndex chip) {
  std::vector<Document> pods = fixture.sample_pods(chip);
  for (Document& pod : pods) {
    for (const Document sample = pod; const Value annotation : sample.root()["metadata"]["annotations"]) {
      const auto says = [&](std::string_view word) {
        return annotation.text().find(word) != std::string_view::npos;
      };
      if (says("binpack") || says("spread"))
        pod = with_field(pod.root(), {"metadata", "annotations", annotation.key()}, {});
    }
  }
  for (const Limits& limits : fixture.generator().requests(chip))
    pods.push_back(ObjectGenerator::plain_pod("any", limits));
  return pods;
}

/// Returns nothing unless the pod takes one card, because several are chosen by their links too.
std::optional<Preference> preference_of(VerifyCluster& fixture, ChipIndex chip, const Pod& pod,
                                        const std::array<const Node*, 2>& copies) {
  const std::optional<HookProbe> probe = HookProbe::for_chip(fixture, pod, chip);
  const std::vector<Proposal> first = probe ? probe->proposals(*copies[0], 1) : std::vector<Proposal>();
  if (first.empty() || first[0].size() != 1) return std::nullopt;
  const Document bound = bound_with(fixture, pod, *probe, chip, *copies[0], first[0]);
  const Pod* tenant = fixture.add_pod(renamed(bound.root(), "verify-tenant"));
  if (tenant == nullptr) return std::nullopt;

  const auto shares = [&](const Proposal& grants) {
    return !grants.empty() && grants[0].card == first[0][0].card;
  };
  const std::vector<Proposal> next =
      probe->proposals(*copies[0], static_cast<uint32_t>(copies[0]->inventory(chip)->specs().size()));
  Preference preference{std::ranges::any_of(next, shares), !next.empty() && shares(next[0])};
  if (const auto fits = probe->fit(copies); fits[0].reason == 0 && fits[1].reason == 0)
    preference.lead = fits[0].score - fits[1].score;
  const bool holds_cards = !tenant->allocation.cards.empty();
  fixture.remove(*tenant);
  return holds_cards ? std::optional(preference) : std::nullopt;
}

void add_preferences(VerifyCluster& fixture, ChipIndex chip, const Node& model, Preferences& preferences) {
  const std::array copies{fixture.add_copy(model.view.object, "verify-used"),
                          fixture.add_copy(model.view.object, "verify-idle")};
  const auto is_usable = [&](const Node* copy) { return has_cards(fixture.cluster(), *copy, chip); };
  const bool comparable = std::ranges::all_of(copies, is_usable);
  for (const Document& document : comparable ? policy_pods(fixture, chip) : std::vector<Document>()) {
    const Pod* pod = fixture.add_pod(renamed(document.root(), "verify-probe"));
    if (pod == nullptr) continue;
    if (const std::optional<Preference> preference = preference_of(fixture, chip, *pod, copies))
      preferences.try_emplace({chip, concat(describe(*pod), " and the cards of node ", model.name)},
                              *preference);
    fixture.remove(*pod);
  }
  for (const Node* copy : copies) fixture.remove(*copy);
}

/// A chip may have a card policy of its own, which then changes along with device_policy.
Document arguments_with(const PluginUnderTest& tested, std::string_view argument, std::string_view policy) {
  Document arguments = with_text(tested.inputs().entry.arguments.root(), {argument}, policy);
  if (argument != "device_policy") return arguments;
  for (const ArgumentSpec& other : tested.library().description().arguments) {
    const std::string_view usual = other.default_value.root().text();
    if (other.name.ends_with("_policy") && other.name != "node_policy" &&
        (usual == "binpack" || usual == "spread"))
      arguments = with_text(arguments.root(), {other.name}, policy);
  }
  return arguments;
}

Preferences preferences_under(const PluginUnderTest& tested, std::string_view argument,
                              std::string_view policy) {
  constexpr size_t most_nodes = 3;
  std::unique_ptr<VerifyCluster> fixture;
  try {
    fixture = device_fixture(tested, arguments_with(tested, argument, policy));
  } catch (const Unloadable& error) {
    fail("it does not accept ", argument, " = \"", policy, "\": ", error.what());
  }
  Preferences preferences;
  for (ChipIndex chip = 0; chip < fixture->cluster().chips.size(); ++chip) {
    std::vector<const Node*> models = nodes_with_cards(*fixture, chip);
    std::erase_if(models, [&](const Node* node) { return !has_like_cards(*node->inventory(chip)); });
    models.resize(std::min(models.size(), most_nodes));
    for (const Node* model : models) add_preferences(*fixture, chip, *model, preferences);
  }
  return preferences;
}

/// Returns No if a policy does not mean what it says, and Skip if it could make no difference.
using Judge = Status (*)(const Preference& binpack, const Preference& spread);

std::string compare_policies(PluginUnderTest& tested, std::string_view argument, std::string_view lack,
                             Judge judge) {
  Coverage coverage(*device_fixture(tested, tested.inputs().entry.arguments), lack);
  if (std::ranges::count(tested.library().description().arguments, argument, &ArgumentSpec::name) == 0)
    skip("it has no argument ", argument);
  const Preferences spread = preferences_under(tested, argument, "spread");
  for (const auto& [candidate, packed] : preferences_under(tested, argument, "binpack")) {
    const auto spreading = spread.find(candidate);
    if (spreading == spread.end()) continue;
    const Status verdict = judge(packed, spreading->second);
    if (!verdict.ok()) fail("with ", candidate.second, ": ", verdict.message);
    if (verdict.kind == Status::Yes) coverage.count(candidate.first);
  }
  return coverage.summary("choices");
}

Status judge_cards(const Preference& binpack, const Preference& spread) {
  if (!binpack.can_share && !spread.can_share) return {Status::Skip};
  if (binpack.shares && !spread.shares) return {};
  if (binpack.shares) return {Status::No, "spread takes a card in use although a like one is idle"};
  return {Status::No,
          spread.shares
              ? "binpack and spread are swapped: binpack takes an idle card, and spread the one in use"
              : "binpack takes an idle card although the one in use has room"};
}

Status judge_nodes(const Preference& binpack, const Preference& spread) {
  if (!binpack.lead || !spread.lead) return {Status::Skip};
  if (*binpack.lead > 0 && *spread.lead < 0) return {};
  // The policy pulls the right way, but something weighs more, such as the links between the free cards.
  if (*binpack.lead > *spread.lead) return {Status::Skip};
  return {Status::No,
          concat(*binpack.lead < 0 && *spread.lead > 0 ? "binpack and spread are swapped: " : "",
                 "a node in use must score above a like idle one under binpack, and below it under spread, "
                 "but it leads by ",
                 *binpack.lead, " and ", *spread.lead)};
}

std::string check_device_policy(PluginUnderTest& tested) {
  return compare_policies(
      tested, "device_policy",
      "no two pods shared a card; if any can, give one, and a node with several like cards, with --samples",
      judge_cards);
}

std::string check_node_policy(PluginUnderTest& tested) {
  return compare_policies(tested, "node_policy",
                          "it never decided between two nodes for a pod of one card; if it can, give such a "
                          "pod, and a node with several like cards, with --samples",
                          judge_nodes);
}

}  // namespace

std::vector<Check> policy_checks() {
  return {loading("device-policy", check_device_policy), loading("node-policy", check_node_policy)};
}

}  // namespace scoria::host::verify

#include "tools/verify/checks/device_fixture.hpp"

#include <map>

#include "tools/verify/check.hpp"
#include "tools/verify/documents.hpp"

namespace scoria::host::verify {
namespace {

std::string why_no_cards(VerifyCluster& fixture, ChipIndex chip) {
  std::string cause;
  for (const Node* node : fixture.nodes()) {
    const Inventory* inventory = node->inventory(chip);
    if (cause.empty() && inventory != nullptr && !inventory->problem().empty())
      cause = concat(" (node ", node->name, ": ", abridged(inventory->problem()), ")");
  }
  std::set<std::string_view> kinds;
  for (const ApiKind& kind : fixture.hooks().kinds) kinds.insert(kind.plural);
  return concat("it found no healthy card", cause, "; give a node as its device plugin registers it",
                kinds.empty() ? "" : concat(", and its ", listed(kinds), ','), " with --samples");
}

}  // namespace

std::unique_ptr<VerifyCluster> device_fixture(const PluginUnderTest& tested, const Document& arguments) {
  constexpr size_t node_count = 8;
  if (!tested.offers(SCORIA_DEVICE)) skip("it has no device hook");
  auto fixture = std::make_unique<VerifyCluster>(tested, arguments);
  fixture->populate(node_count, 0);
  // Nothing can be made up for such a backend, so without samples it would pass without a single placement.
  const size_t chips = fixture->cluster().chips.size();
  bool has_a_card = false;
  for (ChipIndex chip = 0; chip < chips; ++chip) has_a_card |= !nodes_with_cards(*fixture, chip).empty();
  if (!has_a_card && chips > 0 && !fixture->hooks().kinds.empty()) fail(why_no_cards(*fixture, 0));
  return fixture;
}

std::vector<const Node*> nodes_with_cards(const VerifyCluster& fixture, ChipIndex chip) {
  std::vector<const Node*> nodes = fixture.nodes();
  std::erase_if(nodes, [&](const Node* node) {
    return !has_cards(fixture.cluster(), *node, chip) ||
           std::ranges::none_of(node->inventory(chip)->specs(), &CardSpec::healthy);
  });
  return nodes;
}

Document bound_with(VerifyCluster& fixture, const Pod& pod, const HookProbe& probe, ChipIndex chip,
                    const Node& node, const Proposal& grants) {
  Bind bind;
  const Status status =
      fixture.hooks().chips[chip]->encode(pod, probe.prepared(), *node.inventory(chip), grants, bind);
  if (!status.ok()) fail("device.encode refuses its own proposal ", describe(grants), ": ", status.message);
  Document bound = with_text(pod.view.object, {"spec", "nodeName"}, node.name);
  for (const auto& [key, value] : bind.annotations)
    bound = with_text(bound.root(), {"metadata", "annotations", key}, value);
  return bound;
}

Coverage::Coverage(VerifyCluster& fixture, std::string_view lack) {
  for (ChipIndex chip = 0; chip < fixture.cluster().chips.size(); ++chip) {
    chips_.push_back({fixture.cluster().chips[chip].name, nodes_with_cards(fixture, chip).empty()
                                                              ? why_no_cards(fixture, chip)
                                                              : std::string(lack)});
  }
}

std::string Coverage::summary(std::string_view cases) const {
  std::vector<std::string_view> exercised;
  std::map<std::string_view, std::vector<std::string_view>> by_lack;
  size_t total = 0;
  for (const Entry& chip : chips_) {
    (chip.cases > 0 ? exercised : by_lack[chip.lack]).push_back(chip.name);
    total += chip.cases;
  }
  std::vector<std::string> parts;
  if (total > 0) parts.push_back(concat(total, ' ', cases, " for ", listed(exercised)));
  for (const auto& [lack, names] : by_lack)
    parts.push_back(concat("nothing for ", listed(names), ": ", lack));
  if (total == 0) skip(parts.empty() ? "it has no chip; name one with --arg" : listed(parts, "; "));
  return listed(parts, "; ");
}

}  // namespace scoria::host::verify

#include "tools/verify/hook_probe.hpp"

#include "core/engine/placement/shapes.hpp"
#include "tools/verify/check.hpp"

namespace scoria::host::verify {
namespace {

std::vector<NodeIndex> indexes_of(std::span<const Node* const> nodes) {
  std::vector<NodeIndex> indexes;
  for (const Node* node : nodes) indexes.push_back(node->index);
  return indexes;
}

/// What the host itself signs.
std::string host_signature(const Pod& pod, bool with_containers) {
  std::string signature;
  for (const auto [resource, quantity] : pod.object.request)
    signature += concat(resource, '=', quantity.units(), ' ');
  if (!with_containers) return signature;
  for (const ContainerKind kind : pod.object.containers) signature += static_cast<char>(kind);
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : Value(pod.view.spec)[list])
      append_signature(signature, container["resources"]);
  }
  return signature;
}

}  // namespace

std::vector<HookProbe> HookProbe::about(VerifyCluster& fixture, const Pod& pod) {
  std::vector<ChipIndex> chips;
  chips_named(fixture.cluster().resources, pod.object.request, chips);
  std::vector<HookProbe> probes;
  if (!fixture.hooks().predicates.empty()) probes.push_back({fixture, pod, Kind::Filter});
  if (!fixture.hooks().scores.empty()) {
    std::optional<HookProbe> backend = !chips.empty() && fixture.hooks().scores[0]->ranks()
                                           ? for_chip(fixture, pod, chips[0])
                                           : std::nullopt;
    HookProbe& score = probes.emplace_back(HookProbe(fixture, pod, backend ? Kind::Rank : Kind::Score));
    if (backend && !score.shape_.empty()) {
      score.shape_ += backend->shape_;
      score.backend_ = std::make_shared<HookProbe>(std::move(*backend));
    }
  }
  if (fixture.tests_chips()) {
    for (const ChipIndex chip : chips) probes.push_back({fixture, pod, Kind::Fit, chip});
  }
  std::erase_if(probes, [](const HookProbe& probe) { return probe.shape_.empty(); });
  return probes;
}

std::optional<HookProbe> HookProbe::for_chip(VerifyCluster& fixture, const Pod& pod, ChipIndex chip) {
  HookProbe probe(fixture, pod, Kind::Fit, chip);
  return probe.is_prepared() ? std::optional(std::move(probe)) : std::nullopt;
}

HookProbe::HookProbe(VerifyCluster& fixture, const Pod& pod, Kind kind, ChipIndex chip)
    : fixture_(&fixture), kind_(kind), chip_(chip), containers_(pod.object.containers) {
  std::string signature;
  preparation_.status = shaper().sign(pod, signature);
  // A chip is prepared even if it signs nothing.
  if (!preparation_.status.ok() || (preparation_.status.kind == Status::Skip && kind != Kind::Fit)) return;
  shape_ = concat(hook(), ' ', chip, ' ', host_signature(pod, kind == Kind::Fit), ' ', signature);
  preparation_ = shaper().prepare(pod);
  if (kind != Kind::Fit || !is_prepared()) return;
  if (Status status = fixture.hooks().chips[chip]->ask(prepared(), least_charge_); !status.ok())
    preparation_.status = std::move(status);
}

ShapedHook& HookProbe::shaper() const {
  Hooks& hooks = fixture_->hooks();
  if (kind_ == Kind::Filter) return *hooks.predicates[0];
  if (kind_ == Kind::Fit) return *hooks.chips[chip_];
  return *hooks.scores[0];
}

std::string_view HookProbe::hook() const {
  constexpr auto names =
      std::to_array<std::string_view>({"predicate.filter", "score.score", "score.rank", "device.fit"});
  return names[static_cast<size_t>(kind_)];
}

std::string HookProbe::prepare_result() const {
  if (preparation_.status.kind == Status::Skip) return "skipped";
  if (!is_prepared()) return concat("refused: ", preparation_.status.message);
  if (kind_ != Kind::Fit) return is_volatile() ? "volatile" : "not volatile";
  return concat("a least charge of ", least_charge_.memory.units(), " and ", least_charge_.memory_percent,
                "% memory and ", least_charge_.cores.units(), " cores",
                least_charge_.whole_cards ? ", as whole cards" : "");
}

std::vector<const Node*> HookProbe::askable(std::span<const Node* const> nodes) const {
  if (!is_prepared()) return {};
  std::vector<const Node*> some(backend_ ? backend_->askable(nodes)
                                         : std::vector(nodes.begin(), nodes.end()));
  if (kind_ != Kind::Fit) return some;
  std::erase_if(some, [this](const Node* node) {
    const Inventory* inventory = node->inventory(chip_);
    const bool serves_plainly = inventory != nullptr && inventory->plain() && least_charge_.whole_cards;
    return !serves_plainly && !has_cards(fixture_->cluster(), *node, chip_);
  });
  return some;
}

std::string HookProbe::refusal(Reason reason) const {
  return concat("refused as \"", fixture_->cluster().reasons.words(reason), '"');
}

std::vector<std::string> HookProbe::ask(std::span<const Node* const> nodes) const {
  if (kind_ == Kind::Rank) return ask_to_rank(nodes);
  std::vector<std::string> answers;
  if (kind_ == Kind::Filter) {
    std::vector<Reason> reasons(nodes.size());
    fixture_->hooks().predicates[0]->filter(prepared(), indexes_of(nodes), reasons);
    for (const Reason reason : reasons) answers.push_back(reason != 0 ? refusal(reason) : "accepted");
  } else if (kind_ == Kind::Score) {
    std::vector<int32_t> scores(nodes.size());
    fixture_->hooks().scores[0]->score(prepared(), indexes_of(nodes), scores);
    for (const int32_t score : scores) answers.push_back(concat("score ", score));
  } else {
    for (const auto [reason, score] : fit(nodes)) {
      const Node& node = *nodes[answers.size()];
      answers.push_back(reason != 0 ? refusal(reason) : concat("score ", score));
      if (reason != 0 || node.inventory(chip_)->plain()) continue;
      for (const Proposal& best : proposals(node, 1)) answers.back() += concat(" with ", describe(best));
    }
  }
  return answers;
}

std::vector<std::string> HookProbe::ask_to_rank(std::span<const Node* const> nodes) const {
  constexpr uint32_t most_offers = 4;
  std::forward_list<Proposal> grants;
  std::vector<scoria_offer> offers;
  std::vector<size_t> owners;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Inventory& inventory = *nodes[i]->inventory(backend_->chip_);
    for (Proposal& proposal :
         inventory.plain() ? std::vector<Proposal>(1) : backend_->proposals(*nodes[i], most_offers, true)) {
      std::erase_if(proposal, [this](const scoria_grant& grant) {
        return containers_[grant.container] == ContainerKind::Init;
      });
      const Proposal& lasting = grants.emplace_front(std::move(proposal));
      offers.push_back(
          {.inventory = &inventory.view(), .grants = lasting.data(), .grant_count = lasting.size()});
      owners.push_back(i);
    }
  }
  std::vector<int32_t> scores(offers.size());
  fixture_->hooks().scores[0]->rank(prepared(), offers, scores);
  std::vector<std::string> answers(nodes.size(), "scores");
  for (size_t i = 0; i < scores.size(); ++i) answers[owners[i]] += concat(' ', scores[i]);
  return answers;
}

std::vector<HookProbe::Fit> HookProbe::fit(std::span<const Node* const> nodes) const {
  std::vector<const scoria_inventory*> inventories;
  for (const Node* node : nodes) inventories.push_back(&node->inventory(chip_)->view());
  std::vector<Reason> reasons(nodes.size());
  std::vector<int32_t> scores(nodes.size());
  fixture_->hooks().chips[chip_]->fit(prepared(), inventories, reasons, scores);
  std::vector<Fit> fits;
  fits.reserve(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) fits.push_back({reasons[i], scores[i]});
  return fits;
}

std::vector<Proposal> HookProbe::proposals(const Node& node, uint32_t limit, bool for_ranking) const {
  ChipHook& chip = *fixture_->hooks().chips[chip_];
  std::vector<Proposal> found;
  if (for_ranking) {
    chip.propose_for_ranking(containers_.size(), prepared(), *node.inventory(chip_), limit, found);
  } else {
    // A shape outlives its pod, of which the hook needs only the containers.
    Pod any(0);
    any.object.containers = containers_;
    chip.propose(any, prepared(), *node.inventory(chip_), limit, found);
  }
  return found;
}

std::string describe(const Proposal& grants) {
  std::vector<std::string> parts;
  for (const scoria_grant& grant : grants) {
    parts.push_back(concat("container ", grant.container, ": card ", grant.card, ", slots ", grant.slots,
                           ", memory ", grant.memory, ", cores ", grant.cores,
                           grant.tag != 0 ? concat(", tag ", grant.tag) : "",
                           grant.partitions != 0 ? concat(", partitions ", grant.partitions) : ""));
  }
  return concat('{', listed(parts, "; "), '}');
}

}  // namespace scoria::host::verify

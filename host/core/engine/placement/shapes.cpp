#include "core/engine/placement/shapes.hpp"

#include "core/engine/placement/pod_limits.hpp"
#include "core/engine/placement/probe_pod.hpp"
#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

constexpr size_t spare_shapes = 1024;

/// Closes each hook's part, so that one hook's bytes cannot pass for another's.
constexpr char signed_mark = '+';
constexpr char skipped_mark = '-';

void sign_containers(const Pod& pod, std::string& signature) {
  const Value spec = pod.view.spec;
  for (const ContainerKind kind : pod.object.containers) signature += static_cast<char>(kind);
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : spec[list]) append_signature(signature, container["resources"]);
  }
}

/// Of so many cards, when `percent` is the sum over all of them. A backend may round down on each card.
Quantity least_part(int32_t card_memory, int64_t percent, int64_t cards, bool evenly) {
  const auto part = [=](int64_t share) { return Quantity((Quantity(card_memory) * share).units() / 100); };
  if (cards <= 1 || card_memory % 100 == 0) return part(percent);
  if (percent % cards == 0 && (evenly || percent / cards == 100)) return part(percent / cards) * cards;
  return part(percent).beyond(Quantity(cards - 1));
}

SchedulingStatus refused_unless(const Status& status) {
  return status.ok() ? SchedulingStatus() : must_wait(PendingCause::Refused, status.message);
}

}  // namespace

void chips_named(const ResourceTable& resources, Amounts request, std::vector<ChipIndex>& chips) {
  chips.clear();
  for (const Amount amount : request) {
    const std::optional<ChipIndex> chip = resources.chip(amount.resource);
    if (chip && std::ranges::count(chips, *chip) == 0) chips.push_back(*chip);
  }
  std::ranges::sort(chips);
}

const std::shared_ptr<Shape>& Shapes::of(Pod& pod) {
  if (!pod.shape) pod.shape = find_or_make(pod);
  if (pod.shape->sizes_version != sizes_version_) estimate(*pod.shape);
  return pod.shape;
}

std::shared_ptr<Shape> Shapes::find_or_make(Pod& pod) {
  SchedulingStatus status = check_pod_limits(pod.object);
  supplied_ = status.ok() ? supplied_request(context_.hooks, pod, nullptr) : nullptr;
  const ShownRequest shown(pod, supplied_ ? *supplied_ : pod.object.request);
  if (status.ok()) status = refused_unless(sign(pod));
  if (!status.ok()) return std::make_shared<Shape>(Shape{.request = pod.object.request, .status = status});
  // The reference engine shares nothing, so a plugin that signs too little makes the two disagree.
  if (context_.settings.slow) return make(pod);
  if (const auto* known = find_in(by_signature_, signature_)) return *known;

  if (by_signature_.size() >= sweep_at_) {
    std::erase_if(by_signature_, [](const auto& entry) { return entry.second.use_count() == 1; });
    sweep_at_ = 2 * by_signature_.size() + spare_shapes;
  }
  return by_signature_.emplace(signature_, make(pod)).first->second;
}

Status Shapes::sign(const Pod& pod) {
  const scoria_amounts& request = *pod.view.request;
  signature_.assign(1, supplied_ ? signed_mark : skipped_mark);
  append_signature(signature_,
                   {reinterpret_cast<const char*>(request.items), request.count * sizeof(scoria_amount)});
  append_signature(signature_, pod.object.rules.first_beyond(context_.implemented));

  const auto ask = [&](ShapedHook& hook) {
    Status status = hook.sign(pod, signature_);
    signature_ += status.kind == Status::Yes ? signed_mark : skipped_mark;
    return status;
  };
  predicates_.clear();
  for (const auto& hook : context_.hooks.predicates) {
    Status status = ask(*hook);
    if (!status.ok()) return status;
    if (status.kind == Status::Yes) predicates_.push_back(hook.get());
  }
  scores_.clear();
  for (const auto& hook : context_.hooks.scores) {
    if (hook->weight() > 0 && ask(*hook).kind == Status::Yes) scores_.push_back(hook.get());
  }
  chips_named(context_.cluster.resources, pod.object.request, chips_);
  if (!chips_.empty()) sign_containers(pod, signature_);
  for (const ChipIndex chip : chips_) {
    Status status = ask(*context_.hooks.chips[chip]);
    if (!status.ok()) return status;
  }
  return {};
}

std::shared_ptr<Shape> Shapes::make(const Pod& pod) {
  auto shape = std::make_shared<Shape>(
      Shape{.signature = signature_, .request = Resources(pod.view.request), .supplied = supplied_});
  shape->status = context_.check_implemented(pod.object.rules, "the pod");
  const auto note_refusal = [&](const Status& status) {
    if (shape->status.ok()) shape->status = refused_unless(status);
  };
  const auto prepare = [&](auto* hook, auto& uses) {
    Preparation preparation = hook->prepare(pod);
    if (preparation.status.kind == Status::Yes) {
      uses.push_back({hook, std::move(preparation.data), preparation.is_volatile});
      shape->is_volatile |= preparation.is_volatile;
    }
    return preparation.status;
  };
  for (PredicateHook* hook : predicates_) note_refusal(prepare(hook, shape->predicates));
  note_refusal(prepare_chips(pod, *shape));
  const bool has_cards = !shape->chips.empty();
  for (ScoreHook* hook : scores_) prepare(hook, has_cards && hook->ranks() ? shape->rankers : shape->scores);
  if (has_cards) shape->containers = pod.object.containers;
  shape->erratic = has_cards && pod.object.containers.size() > 1;
  return shape;
}

Status Shapes::prepare_chips(const Pod& pod, Shape& shape) {
  for (const ChipIndex chip : chips_) {
    ChipHook& hook = *context_.hooks.chips[chip];
    Preparation preparation = hook.prepare(pod);
    if (preparation.status.kind == Status::Skip) continue;
    Shape::ChipUse use{.chip = chip, .prepared = std::move(preparation.data)};
    Status status = !preparation.status.ok() ? preparation.status : hook.ask(use.prepared.get(), use.ask);
    if (!status.ok()) return status;
    shape.chips.push_back(std::move(use));
  }
  return {};
}

void Shapes::estimate(Shape& shape) const {
  charge_without_cards(context_.cluster.resources, shape.request, shape.least_charge);
  shape.likely_charge = shape.least_charge;
  for (const auto& [index, prepared, ask] : shape.chips) {
    const Chip& chip = context_.cluster.chips[index];
    const auto add = [&, &asked = ask](Resources& charge, int32_t card_memory) {
      if (card_memory == 0 && asked.whole_cards) return;  // A plain node charges the count alone.
      const Quantity part = least_part(card_memory, asked.memory_percent, shape.request[chip.count].units(),
                                       shape.containers.size() == 1);
      if (chip.memory) charge.add(*chip.memory, asked.memory + part);
      if (chip.cores) charge.add(*chip.cores, asked.cores);
    };
    const std::map<CardSize, int>& sizes = sizes_[index];
    const auto smallest = ask.whole_cards ? sizes.begin() : sizes.lower_bound({.memory = 1});
    add(shape.least_charge, smallest == sizes.end() ? 0 : smallest->first.memory);
    add(shape.likely_charge, sizes.empty() ? 0 : sizes.rbegin()->first.memory);
  }
  for (const Shape::ChipUse& use : shape.chips) estimate_cards(shape, use);
  shape.sizes_version = sizes_version_;
}

/// A slice is least of the largest cards, and most of the smallest that can hold it.
void Shapes::estimate_cards(Shape& shape, const Shape::ChipUse& use) const {
  const Chip& chip = context_.cluster.chips[use.chip];
  const Quantity count = shape.request[chip.count];
  const Quantity whole = count * SCORIA_WHOLE_CARD;
  const bool evenly = shape.containers.size() == 1 && count.positive();
  const auto part = [&](Quantity amount, int32_t size) {
    return evenly ? part_of_card(Quantity(amount.units() / count.units()), size) * count.units()
                  : part_of_card(amount, size).beyond(count.beyond(Quantity(1)));
  };
  std::vector<Quantity> parts;
  for (const auto& [size, cards] : sizes_[use.chip]) {
    const Quantity memory =
        use.ask.memory + least_part(size.memory, use.ask.memory_percent, count.units(), evenly);
    const Quantity slices = std::max({part(memory, size.memory), part(use.ask.cores, size.cores), count});
    if (size != CardSize() && (slices <= whole || !count.positive())) parts.push_back(slices);
  }
  if (takes_whole_cards(use.ask, count) && count.positive()) parts = {whole};
  if (parts.empty()) return;
  shape.least_charge.add(chip.cards, std::ranges::min(parts));
  shape.likely_charge.add(chip.cards, std::ranges::max(parts));
}

void Shapes::discard_all() {
  by_signature_.clear();
  for (auto& [uid, pod] : context_.cluster.pods) pod.shape.reset();
  new_estimates_ |= !context_.hooks.suppliers.empty();
}

void Shapes::post_sizes(const Inventory& inventory, Sign sign) {
  std::map<CardSize, int>& sizes = sizes_[inventory.chip()];
  const size_t kinds_before = sizes.size();
  const auto post = [&](CardSize size) {
    sizes[size] += static_cast<int>(sign);
    if (sizes[size] == 0) sizes.erase(size);
  };
  if (inventory.plain()) post({});
  for (const CardSpec& card : inventory.specs()) {
    if (card.healthy) post({card.memory_worth, card.cores_worth});
  }
  if (sizes.size() == kinds_before) return;
  ++sizes_version_;
  new_estimates_ = !context_.cluster.pods.empty();
}

}  // namespace scoria::host

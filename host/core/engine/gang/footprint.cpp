#include "core/engine/gang/footprint.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_shapes = 4;

/// Sums of such amounts cannot overflow, whatever a tenant asks for.
int64_t bounded(Quantity quantity) {
  constexpr int64_t largest = int64_t{1} << 50;
  return std::clamp(quantity.units(), -largest, largest);
}

template <typename Plain>
void append_bytes(std::string& key, const Plain& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Footprint::Footprint(const Cluster& cluster, const std::shared_ptr<Shape>& shape) : cluster_(&cluster) {
  include(shape);
}

Footprint::Footprint(const Cluster& cluster, Shapes& shapes, const PodSet& pod_set) : cluster_(&cluster) {
  std::vector<std::pair<Quantity, Pod*>> by_size;
  by_size.reserve(pod_set.pods.size());
  for (Pod* pod : pod_set.pods)
    by_size.emplace_back(cluster.resources.accelerators_in(shapes.of(*pod)->least_charge), pod);
  const auto size_of = &std::pair<Quantity, Pod*>::first;
  if (!std::ranges::is_sorted(by_size, std::greater(), size_of))
    std::ranges::stable_sort(by_size, std::greater(), size_of);

  const int64_t spare = std::max<int64_t>(std::ssize(by_size) - pod_set.count, 0);
  int64_t taken = 0;
  Quantity most;
  for (int64_t i = spare; i < std::ssize(by_size); ++i) {
    const Quantity needed = by_size[static_cast<size_t>(i)].first * (i + 1 - spare);
    if (needed < most) continue;
    most = needed;
    taken = i + 1;
  }
  count_ = static_cast<int32_t>(std::max<int64_t>(taken - spare, 0));
  const Shape* last = nullptr;
  for (const auto& [size, pod] : std::span(by_size).first(static_cast<size_t>(taken))) {
    if (std::exchange(last, pod->shape.get()) != pod->shape.get()) include(pod->shape);
  }
}

std::vector<Footprint::Dimension> Footprint::dimensions_of(const Cluster& cluster, const Shape& shape) {
  std::vector<Dimension> dimensions;
  dimensions.reserve(Sums().size());
  for (const Shape::ChipUse& use : shape.chips) {
    const Chip& chip = cluster.chips[use.chip];
    const int64_t cards = std::max<int64_t>(bounded(shape.request[chip.count]), 1);
    if (chip.memory) dimensions.push_back({*chip.memory, use.ask.memory, use.ask.memory_percent, cards});
    if (chip.cores && use.ask.cores.positive()) dimensions.push_back({*chip.cores, use.ask.cores, 0, cards});
  }
  for (const auto [resource, quantity] : shape.request) {
    if (!cluster.resources.may_be_unlisted(resource)) dimensions.push_back({resource, quantity});
  }
  return dimensions;
}

void Footprint::include(const std::shared_ptr<Shape>& shape) {
  const auto same = [&](const auto& known) { return known == shape || known->signature == shape->signature; };
  if (std::ranges::any_of(shapes_, same)) return;
  std::vector<Dimension> theirs = dimensions_of(*cluster_, *shape);
  if (shapes_.empty() && !many_shapes_) {
    dimensions_ = std::move(theirs);
    dimensions_.resize(std::min(dimensions_.size(), Sums().size()));
  } else {
    for (Dimension& ours : dimensions_) {
      const auto found = std::ranges::find(theirs, ours.resource, &Dimension::resource);
      const Dimension other = found != theirs.end() ? *found : Dimension{};
      ours = {ours.resource, std::min(ours.need, other.need), std::min(ours.percent, other.percent),
              std::max(ours.cards, other.cards)};
    }
  }
  resources_ |= cluster_->resources.mask_of(shape->request);
  many_shapes_ |= shapes_.size() == most_shapes;
  shapes_.push_back(shape);
  if (many_shapes_) shapes_.clear();
}

void Footprint::sign(std::string& key) const {
  append_bytes(key, shapes_.size());
  for (const std::shared_ptr<Shape>& shape : shapes_)
    append_bytes(key, reinterpret_cast<uintptr_t>(shape.get()));
  if (!many_shapes_) return;
  append_bytes(key, resources_);
  for (const Dimension& each : dimensions_)
    append_bytes(key, std::array{int64_t{each.resource}, each.need.units(), each.percent, each.cards});
}

std::optional<Footprint> Footprint::accelerators_alone() const {
  Footprint part = *this;
  std::erase_if(part.dimensions_,
                [this](const Dimension& each) { return !cluster_->resources.chip(each.resource); });
  if (part.dimensions_.empty() || part.dimensions_.size() == dimensions_.size()) return std::nullopt;
  part.shapes_.clear();
  part.many_shapes_ = true;
  return part;
}

Room Footprint::room_on(const Node& node) const {
  Room room;
  for (size_t i = 0; i < dimensions_.size(); ++i) {
    const Dimension& dimension = dimensions_[i];
    if (dimension.cards > 0) {
      measure_cards(node, dimension, room.free[i], room.need[i]);
      continue;
    }
    room.need[i] = bounded(dimension.need);
    room.free[i] = bounded(Quantity(cluster_->nodes.allocatable()[dimension.resource][node.index])) -
                   bounded(Quantity(cluster_->nodes.used()[dimension.resource][node.index]));
  }
  return room;
}

/// Rounds in the pod's favour, since a backend may.
void Footprint::measure_cards(const Node& node, const Dimension& dimension, int64_t& free,
                              int64_t& need) const {
  const ChipIndex chip = *cluster_->resources.chip(dimension.resource);
  const Inventory* inventory = node.inventory(chip);
  if (inventory == nullptr || inventory->cards().empty()) return;
  const bool memory = cluster_->chips[chip].memory == dimension.resource;
  int64_t smallest = std::numeric_limits<int32_t>::max();
  for (size_t i = 0; i < inventory->cards().size(); ++i) {
    const scoria_card& card = inventory->cards()[i];
    const int64_t worth = memory ? inventory->specs()[i].memory_worth : inventory->specs()[i].cores_worth;
    const int64_t size = memory ? card.memory : card.cores;
    if (card.healthy == 0) continue;
    // Such a card is charged nothing, so sums say nothing of it.
    if (size <= 0 || worth <= 0) return;
    // A card that has shrunk under its pods takes nothing from the others.
    const int64_t left = std::max<int64_t>(size - (memory ? card.used_memory : card.used_cores), 0);
    free += worth == size ? left : (left * worth + size - 1) / size;
    smallest = std::min(smallest, worth);
  }
  const Quantity part((Quantity(smallest) * dimension.percent).units() / 100);
  need = bounded(dimension.need + part.beyond(Quantity(smallest % 100 == 0 ? 0 : dimension.cards)));
}

void Footprint::add_freed(const Pod& pod, Sums& sums) const {
  for (const auto [resource, quantity] : pod.allocation.charge) {
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      if (dimensions_[i].resource == resource) sums[i] += bounded(quantity);
    }
  }
}

ResourceMask Footprint::lacking(const Room& room) const {
  ResourceMask mask = 0;
  for (size_t i = 0; i < dimensions_.size(); ++i) {
    if (room.need[i] > 0 && room.free[i] < room.need[i])
      mask |= cluster_->resources.mask_of(dimensions_[i].resource);
  }
  return mask;
}

}  // namespace scoria::host

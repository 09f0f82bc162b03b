#include "pool.hpp"

namespace scoria::dra {
namespace {

/// Numbers a pool's counters, and finds those on which each device draws.
class CounterIndex {
 public:
  explicit CounterIndex(PoolLayout& layout) : layout_(layout) {}

  /// In 1.34 a set is in the slice of its devices, and its name need be unique only there.
  void add_sets(const Slice& slice) {
    for (const CounterSet& set : slice.counter_sets) {
      const auto [entry, is_new] = sets_.try_emplace({slice.devices.empty() ? nullptr : &slice, set.name});
      if (!is_new) layout_.flaw = "with a pool that lists a counter set twice";
      entry->second.unsupported = set.unsupported;
      for (const auto& [name, amount] : set.counters) {
        entry->second.numbers.emplace(name, layout_.counters.size());
        layout_.counters.push_back(amount);
      }
    }
  }

  /// An unknown way to draw on a set may restrict all the devices of that set, as compatibility groups do.
  void note_unknown_draws(const Slice& slice) {
    for (const Device& device : slice.devices) {
      for (const CounterSet& drawn : device.consumes) {
        Set* set = find(slice, drawn.name);
        if (set != nullptr && set->unsupported.empty()) set->unsupported = drawn.unsupported;
      }
    }
  }

  PoolLayout::Member member_of(const Slice& slice, const Device& device) {
    PoolLayout::Member member{&slice, &device, {}, device.unsupported};
    for (const CounterSet& drawn : device.consumes) {
      const Set* set = find(slice, drawn.name);
      if (set == nullptr) {
        layout_.flaw = missing_counter;
        continue;
      }
      if (member.unsupported.empty()) member.unsupported = set->unsupported;
      for (const auto& [name, amount] : drawn.counters) {
        if (const auto number = set->numbers.find(name); number != set->numbers.end()) {
          member.draws.push_back({number->second, amount});
        } else if (set->unsupported.empty()) {
          layout_.flaw = missing_counter;
        }
      }
    }
    return member;
  }

 private:
  static constexpr std::string_view missing_counter = "with a pool whose devices draw on a missing counter";

  struct Set {
    std::map<std::string_view, size_t> numbers;
    std::string_view unsupported;
  };

  Set* find(const Slice& slice, std::string_view name) {
    auto found = sets_.find({&slice, name});
    if (found == sets_.end()) found = sets_.find({nullptr, name});
    return found != sets_.end() ? &found->second : nullptr;
  }

  PoolLayout& layout_;
  std::map<std::pair<const Slice*, std::string_view>, Set> sets_;
};

}  // namespace

PoolLayout::PoolLayout(std::vector<const Slice*> slices) {
  if (slices.empty()) return;
  generation = std::ranges::max(slices, {}, &Slice::generation)->generation;
  std::erase_if(slices, [this](const Slice* slice) { return slice->generation != generation; });
  // The order in which slices arrived must not decide which flaw or field is named.
  std::ranges::sort(slices, {}, &Slice::name);

  CounterIndex index(*this);
  for (const Slice* slice : slices) index.add_sets(*slice);
  for (const Slice* slice : slices) index.note_unknown_draws(*slice);
  for (const Slice* slice : slices) {
    for (const Device& device : slice->devices) members.emplace(device.name, index.member_of(*slice, device));
  }
  if (std::ranges::any_of(slices, [](const Slice* slice) { return !slice->problem.empty(); }))
    flaw = "with a pool that has an unreadable slice";
  if (std::ranges::any_of(slices,
                          [&](const Slice* slice) { return slice->slice_count != std::ssize(slices); }))
    flaw = "with a pool of devices that is being updated";
}

const PoolLayout::Member& PoolLayout::member(const Device& device) const {
  auto found = members.lower_bound(device.name);
  while (found->second.device != &device) ++found;
  return found->second;
}

void Pool::add(const Slice& slice) {
  slices_.push_back(&slice);
  ++places_[slice.location.node_name];
  forget_layout();
}

void Pool::remove(const Slice& slice) {
  std::erase(slices_, &slice);
  if (--places_[slice.location.node_name] == 0) places_.erase(slice.location.node_name);
  forget_layout();
}

void Pool::forget_layout() {
  ++edition_;
  layout_.reset();
  counters_left_.reset();
}

const PoolLayout& Pool::layout() const {
  if (!layout_) layout_.emplace(slices_);
  return *layout_;
}

bool Pool::post(const Holding& holding, int change) {
  ++revision_;
  counters_left_.reset();
  Use& use = uses_[holding.device];
  const bool matters = holding.share || use.whole == 0 || use.whole + change == 0;
  if (holding.share) {
    use.shares += change;
    for (const auto& [name, amount] : *holding.share) use.consumed[name] += change * amount;
  } else {
    use.whole += change;
  }
  if (use.whole == 0 && use.shares == 0) uses_.erase(holding.device);
  return matters;
}

const Pool::Use& Pool::use_of(std::string_view device) const {
  static const Use unused;
  const auto found = uses_.find(device);
  return found != uses_.end() ? found->second : unused;
}

Share Pool::capacity_left(const Device& device) const {
  const NamedAmounts& consumed = use_of(device.name).consumed;
  Share left;
  for (const Capacity& capacity : device.capacities) {
    const auto found = consumed.find(capacity.name);
    left.push_back(capacity.value - (found != consumed.end() ? found->second : 0));
  }
  return left;
}

const std::vector<Nanos>& Pool::counters_left() const {
  if (counters_left_) return *counters_left_;
  std::vector<Nanos>& left = counters_left_.emplace(layout().counters);
  for (const auto& [device, use] : uses_) {
    for (auto [each, end] = layout().members.equal_range(device); each != end; ++each) {
      for (const Draw& draw : each->second.draws) left[draw.counter] -= draw.amount;
    }
  }
  return left;
}

bool Pool::overdrawn(const Holding& holding) const {
  const Use& use = use_of(holding.device);
  if (use.whole > 0 && use.whole + use.shares > 1) return true;
  const auto found = layout().members.find(holding.device);
  if (found == layout().members.end()) return false;
  const PoolLayout::Member& member = found->second;
  return std::ranges::any_of(capacity_left(*member.device), [](Nanos left) { return left < 0; }) ||
         std::ranges::any_of(member.draws,
                             [this](const Draw& draw) { return counters_left()[draw.counter] < 0; });
}

}  // namespace scoria::dra

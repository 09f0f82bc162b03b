#include "stock.hpp"

#include <set>

namespace scoria::dra {
namespace {

std::string_view flaw_of(const Pool& pool, std::span<const Slice* const> slices) {
  if (!pool.layout().flaw.empty()) return pool.layout().flaw;
  std::set<std::string_view> names;
  for (const Slice* slice : slices) {
    for (const Device& device : slice->devices) {
      if (!names.insert(device.name).second) return "with a pool that lists a device twice";
    }
  }
  return "";
}

std::vector<const DeviceTaint*> taints_of(const Slice& slice, const Device& device, const TaintRules& rules) {
  std::vector<const DeviceTaint*> taints;
  taints.reserve(device.taints.size());
  for (const DeviceTaint& taint : device.taints) taints.push_back(&taint);
  for (const auto& [name, rule] : rules) {
    if (rule.covers(slice.driver, slice.pool, device.name)) taints.push_back(&rule.taint());
  }
  return taints;
}

}  // namespace

void Stock::add(const Pool& pool, std::span<const Slice* const> slices, const Node& node,
                const TaintRules& rules) {
  const std::string_view pool_flaw = flaw_of(pool, slices);
  if (flaw.empty()) flaw = pool_flaw;
  // A pool may span many nodes, so the stock numbers only the counters that this one draws on.
  std::map<size_t, size_t> numbers;
  for (const Slice* slice : slices) {
    for (size_t i = 0; i < slice->devices.size(); ++i) {
      const Device& device = slice->devices[i];
      if (device.location && !device.location->has(node)) continue;
      const PoolLayout::Member& member = pool.layout().member(device);
      items.push_back({slice, i, &pool, pool_flaw, member.unsupported, device.shareable(),
                       taints_of(*slice, device, rules), member.draws});
      for (Draw& draw : items.back().draws) {
        const auto [number, is_new] = numbers.try_emplace(draw.counter, counters.size());
        if (is_new) counters.push_back({&pool, draw.counter});
        draw.counter = number->second;
      }
    }
  }
}

void Stock::refresh() {
  for (Item& item : items) {
    const Pool::Use& use = item.pool->use_of(item.device().name);
    item.has_shares = use.shares > 0;
    // Shares outlive a driver's decision to stop sharing the device.
    item.taken = use.whole > 0 || (item.has_shares && !item.shareable);
    if (item.shareable) item.capacity_left = item.pool->capacity_left(item.device());
  }
  for (Counter& counter : counters) counter.left = counter.pool->counters_left()[counter.number];
  judged_demand = 0;
}

}  // namespace scoria::dra

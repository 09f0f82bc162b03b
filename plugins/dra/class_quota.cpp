#include "class_quota.hpp"

#include "extended.hpp"

namespace scoria::dra {
namespace {

void add_subtree(const Queue& queue, QueueNames& names) {
  names.emplace(text(queue.name));
  for (const Queue* child : children_of(queue)) add_subtree(*child, names);
}

bool overlap(const QueueNames& few, const QueueNames& many) {
  return std::ranges::any_of(few, [&](const std::string& name) { return many.contains(name); });
}

int64_t count_of(const ClassCounts& counts, const std::string& class_name) {
  const auto found = counts.find(class_name);
  return found != counts.end() ? found->second : 0;
}

ClassLimit limit_of(const ClaimBook& book, const Queue& queue, std::string_view class_name,
                    Amount capability) {
  ClassLimit limit{.class_name = std::string(class_name)};
  add_subtree(queue, limit.below);
  int64_t used = 0;
  for (const auto& [queues, counts] : book.usage()) {
    if (overlap(queues, limit.below)) used += count_of(counts, limit.class_name);
  }
  limit.shortfall = {.need = {capability.resource, {}},
                     .left = capability.quantity.beyond(Quantity(used)),
                     .limit = capability.quantity,
                     .limit_name = "capability",
                     .queue = &queue};
  return limit;
}

}  // namespace

int64_t ClassLimit::cost_of_joining(const ClaimState& state) const {
  return overlap(state.queues(), below) ? 0 : count_of(state.allocation()->by_class, class_name);
}

std::vector<ClassLimit> class_limits(Host host, const ClaimBook& book, std::string_view queue_name) {
  const std::span<const Queue* const> queues = host.queues();
  const auto own = std::ranges::find(queues, queue_name, [](const Queue* each) { return text(each->name); });
  std::vector<ClassLimit> limits;
  for (const Queue* queue = own != queues.end() ? *own : nullptr; queue != nullptr; queue = queue->parent) {
    for (const Amount capability : Amounts(queue->capability)) {
      const std::string_view name = host.name_of(capability.resource);
      if (name.starts_with(class_prefix))
        limits.push_back(limit_of(book, *queue, name.substr(class_prefix.size()), capability));
    }
  }
  return limits;
}

}  // namespace scoria::dra

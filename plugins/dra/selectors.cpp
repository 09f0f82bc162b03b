#include "selectors.hpp"

namespace scoria::dra {

std::shared_ptr<const Selector> SelectorTable::read(Value entry) {
  const std::string source(entry["cel"]["expression"].text());
  if (const auto known = by_source_.find(source); known != by_source_.end()) return known->second;
  if (by_source_.size() >= sweep_at_) {
    constexpr size_t spare = 64;
    std::erase_if(by_source_, [](const auto& each) { return each.second.use_count() == 1; });
    sweep_at_ = 2 * by_source_.size() + spare;
  }
  Selector selector{.id = ++made_};
  try {
    selector.term = cel::parse(source);
    selector.cost = cel::cost_of(selector.term);
  } catch (const cel::Unreadable& error) {
    selector.problem = error.what();
  }
  return by_source_[source] = std::make_shared<const Selector>(std::move(selector));
}

}  // namespace scoria::dra

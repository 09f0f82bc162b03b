#include "selectors.hpp"

namespace scoria::dra {

Selectors SelectorTable::read(Value selectors) {
  Selectors list;
  for (const Value selector : selectors)
    list.push_back(compile(std::string(selector["cel"]["expression"].text())));
  return list;
}

std::shared_ptr<const Selector> SelectorTable::compile(const std::string& source) {
  if (const auto known = by_source_.find(source); known != by_source_.end()) return known->second;
  if (by_source_.size() >= sweep_at_) {
    constexpr size_t spare = 64;
    std::erase_if(by_source_, [](const auto& entry) { return entry.second.use_count() == 1; });
    sweep_at_ = 2 * by_source_.size() + spare;
  }
  Selector selector{.id = ++made_};
  try {
    selector.term = cel::parse(source);
  } catch (const cel::Unreadable& error) {
    selector.problem = error.what();
  }
  return by_source_[source] = std::make_shared<const Selector>(std::move(selector));
}

}  // namespace scoria::dra

// Pod annotations that choose cards by id, model or mode.
#pragma once

#include "scoria/kit/device/board.hpp"

namespace scoria::device {

/// One annotation that a chip honours. Its value is a comma list.
struct SelectorKey {
  enum Property { Id, Model, Mode };
  std::string key;
  Property property;
  bool wanted;  ///< Whether a card must be on the list, or must not.
};

using SelectorKeys = std::vector<SelectorKey>;

/// "<prefix>use-<suffix>" and "<prefix>nouse-<suffix>".
inline SelectorKeys use_and_nouse(SelectorKey::Property property, std::string_view prefix,
                                  std::string_view suffix, std::string_view nouse = "nouse-") {
  return {{concat(prefix, "use-", suffix), property, true}, {concat(prefix, nouse, suffix), property, false}};
}

/// The most common spelling of the id selectors.
inline SelectorKeys uuid_selectors(std::string_view domain) {
  return use_and_nouse(SelectorKey::Id, domain, "gpuuuid");
}

inline SelectorKeys hami_uuid_selectors(std::string_view word) {
  return use_and_nouse(SelectorKey::Id, "hami.io/", concat(word, "-uuid"), "no-use-");
}

inline SelectorKeys operator+(SelectorKeys keys, const SelectorKeys& more) {
  for (const SelectorKey& key : more) keys.push_back(key);
  return keys;
}

class Selector {
 public:
  Selector() = default;

  /// Throws Refusal for too many models.
  Selector(const SelectorKeys& keys, Value annotations) {
    for (const SelectorKey& key : keys) {
      std::vector<std::string_view> items = items_of(annotations[key.key].text());
      if (key.property == SelectorKey::Model && items.size() > most_models)
        refuse("annotation ", key.key, " lists ", items.size(), " models, and the limit is ", most_models);
      std::sort(items.begin(), items.end());
      if (!items.empty()) rules_.push_back({key.property, key.wanted, {items.begin(), items.end()}});
    }
  }

  bool empty() const { return rules_.empty(); }

  bool names_ids() const {
    return std::any_of(rules_.begin(), rules_.end(),
                       [](const Rule& rule) { return rule.property == SelectorKey::Id; });
  }

  bool admits(const Card& card) const {
    for (const Rule& rule : rules_) {
      if (rule.lists(card) != rule.wanted) return false;
    }
    return true;
  }

 private:
  /// Each is looked for within the model of every card.
  static constexpr size_t most_models = 64;

  struct Rule {
    SelectorKey::Property property;
    bool wanted;
    std::vector<std::string> items;  ///< Sorted.

    bool lists(const Card& card) const {
      if (property != SelectorKey::Model)
        return std::binary_search(items.begin(), items.end(),
                                  property == SelectorKey::Id ? card.id : card.mode);
      return std::any_of(items.begin(), items.end(), [&card](const std::string& item) {
        return contains_ignoring_case(card.model, item);
      });
    }
  };

  std::vector<Rule> rules_;
};

}  // namespace scoria::device

// A backend whose nodes report their cards in a custom resource. A CardList has the name of its node, and its
// data.cards is a register in HAMi's format. The argument `tells` picks how the host learns of a change.
#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

using Lists = std::map<std::string, std::string, std::less<>>;

class ListedChip : public Chip {
 public:
  ListedChip(Host host, Model model, const Lists& lists, bool restless)
      : Chip(host, std::move(model)), lists_(lists), restless_(restless) {}

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    if (restless_) {
      host().rediscover(text(node.name));
      host().invalidate();
    }
    const auto list = lists_.find(text(node.name));
    if (list == lists_.end()) refuse("it has no CardList");
    return Chip::discover(node, list->second);
  }

 private:
  const Lists& lists_;
  bool restless_;
};

class CardLists : public Backend, public ObjectObserver {
 public:
  static Description describe() {
    return description(
        "test.card-lists", "Cards that a custom resource lists",
        {text_argument("tells", "rediscover", "rediscover, invalidate, always or never", ""),
         text_argument("namespace", "", "Of the lists", ""), text_argument("labels", "", "Of the lists", ""),
         text_argument("field", "data/cards", "For snapshots", "")});
  }

  CardLists(Host host, Value arguments)
      : Backend(host, arguments), services_(host), arguments_(arguments), tells_(arguments["tells"].text()) {
    add<ListedChip>({.word = "Listed",
                     .count_resource = "example.com/card",
                     .memory_resource = "example.com/card-memory",
                     .lists = both_lists("listed")},
                    lists_, tells_ == "always");
  }

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr scoria_api_kind kind{to_abi("example.com/v1"), to_abi("CardList"), to_abi("cardlists")};
    return {&kind, 1};
  }

  Selection selection(uint32_t /*kind*/) const override {
    return {.namespace_name = std::string(arguments_["namespace"].text()),
            .labels = std::string(arguments_["labels"].text()),
            .fields = {std::string(arguments_["field"].text())}};
  }

  void observe_object(const scoria_object_args& change) override {
    const std::string node(text(change.name));
    if (change.object != nullptr) {
      lists_[node] = Value(change.object)["data"]["cards"].text();
    } else {
      lists_.erase(node);
    }
    if (tells_ == "invalidate") {
      services_.invalidate();
    } else if (tells_ != "never") {
      services_.rediscover(node);
    }
  }

 private:
  Host services_;
  Value arguments_;
  std::string_view tells_;
  Lists lists_;
};

}  // namespace

SCORIA_EXPORT(CardLists)

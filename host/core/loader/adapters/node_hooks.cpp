// The predicate and score hooks.
#include "core/loader/adapters/shaped_adapter.hpp"

namespace scoria::host {
namespace {

class PredicateAdapter final : public ShapedAdapter<PredicateHook> {
 public:
  PredicateAdapter(Instance& instance, const scoria_predicate& table)
      : ShapedAdapter(instance, instance.self(), "predicate", table.shaper), table_(table) {
    require(table.filter, "predicate", "filter");
  }

  Status filter(const void* prepared, std::span<const NodeIndex> nodes, std::span<Reason> reasons) override {
    constexpr const char* hook = "predicate.filter";
    const scoria_filter_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_filter_args, reasons),
                                  .count = static_cast<uint32_t>(nodes.size()),
                                  .prepared = prepared,
                                  .nodes = nodes.data(),
                                  .reasons = reasons.data()};
    return checked(hook, call(hook, table_.filter, args), reasons.first(nodes.size()), {});
  }

 private:
  scoria_predicate table_;
};

class ScoreAdapter final : public ShapedAdapter<ScoreHook> {
 public:
  ScoreAdapter(Instance& instance, const scoria_score& table)
      : ShapedAdapter(instance, instance.self(), "score", table.shaper), table_(table) {
    require(table.score, "score", "score");
  }

  Status score(const void* prepared, std::span<const NodeIndex> nodes, std::span<int32_t> scores) override {
    constexpr const char* hook = "score.score";
    const scoria_score_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_score_args, scores),
                                 .count = static_cast<uint32_t>(nodes.size()),
                                 .prepared = prepared,
                                 .nodes = nodes.data(),
                                 .scores = scores.data()};
    return checked(hook, call(hook, table_.score, args, Refusal::Fault), {}, scores.first(nodes.size()));
  }

  bool ranks() const override { return table_.rank != nullptr; }

  Status rank(const void* prepared, std::span<const scoria_offer> offers,
              std::span<int32_t> scores) override {
    constexpr const char* hook = "score.rank";
    const scoria_rank_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_rank_args, scores),
                                .count = static_cast<uint32_t>(offers.size()),
                                .prepared = prepared,
                                .offers = offers.data(),
                                .scores = scores.data()};
    return checked(hook, call(hook, table_.rank, args, Refusal::Fault), {}, scores.first(offers.size()));
  }

 private:
  scoria_score table_;
};

}  // namespace

void add_node_hooks(Instance& instance, Hooks& hooks) {
  if (const auto table = instance.table<scoria_predicate>(SCORIA_PREDICATE)) {
    hooks.predicates.push_back(std::make_unique<PredicateAdapter>(instance, *table));
  }
  if (const auto table = instance.table<scoria_score>(SCORIA_SCORE)) {
    hooks.scores.push_back(std::make_unique<ScoreAdapter>(instance, *table));
  }
}

}  // namespace scoria::host

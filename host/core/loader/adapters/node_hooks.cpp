// Adapts the predicate and score hooks.
#include "core/loader/adapters/shaped_adapter.hpp"

namespace scoria::host {
namespace {

class PredicateAdapter final : public ShapedAdapter<PredicateHook, scoria_predicate> {
 public:
  PredicateAdapter(Instance& instance, const scoria_predicate& table)
      : ShapedAdapter(instance, table, instance.self(), "predicate") {
    require(table.filter, "predicate", "filter");
  }

  Status filter(const void* prepared, std::span<const NodeIndex> nodes, std::span<Reason> reasons) override {
    constexpr const char* hook = "predicate.filter";
    const scoria_filter_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_filter_args, reasons),
                                  .count = static_cast<uint32_t>(nodes.size()),
                                  .prepared = prepared,
                                  .nodes = nodes.data(),
                                  .reasons = reasons.data()};
    return checked(hook, call(hook, table().filter, args), reasons.first(nodes.size()), {});
  }
};

class ScoreAdapter final : public ShapedAdapter<ScoreHook, scoria_score> {
 public:
  ScoreAdapter(Instance& instance, const scoria_score& table)
      : ShapedAdapter(instance, table, instance.self(), "score") {
    require(table.score, "score", "score");
  }

  Status score(const void* prepared, std::span<const NodeIndex> nodes, std::span<int32_t> scores) override {
    constexpr const char* hook = "score.score";
    const scoria_score_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_score_args, scores),
                                 .count = static_cast<uint32_t>(nodes.size()),
                                 .prepared = prepared,
                                 .nodes = nodes.data(),
                                 .scores = scores.data()};
    return checked(hook, call(hook, table().score, args, Refusal::Fault), {}, scores.first(nodes.size()));
  }

  bool ranks() const override { return table().rank != nullptr; }

  Status rank(const void* prepared, std::span<const scoria_offer> offers,
              std::span<int32_t> scores) override {
    constexpr const char* hook = "score.rank";
    const scoria_rank_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_rank_args, scores),
                                .count = static_cast<uint32_t>(offers.size()),
                                .prepared = prepared,
                                .offers = offers.data(),
                                .scores = scores.data()};
    return checked(hook, call(hook, table().rank, args, Refusal::Fault), {}, scores.first(offers.size()));
  }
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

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
    const PreparedShape& shape = shape_of(prepared);
    const auto ask = [&](const scoria_node* node, size_t first, uint32_t count) {
      return call_on(node, shape, shape.batch_passes, hook, table().filter,
                     {.struct_size = SCORIA_SIZE_THROUGH(scoria_filter_args, reasons),
                      .count = count,
                      .prepared = shape.data.get(),
                      .nodes = &nodes[first],
                      .reasons = &reasons[first]});
    };
    const auto node_at = [&](size_t i) { return cluster().view.nodes[nodes[i]]; };
    return checked(hook, ask_about_nodes(hook, shape, nodes.size(), reasons, node_at, ask),
                   reasons.first(nodes.size()), {});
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
    const PreparedShape& shape = shape_of(prepared);
    const auto ask = [&](const scoria_node* node, size_t first, uint32_t count) {
      return call_on(node, shape, shape.batch_passes, hook, table().score,
                     {.struct_size = SCORIA_SIZE_THROUGH(scoria_score_args, scores),
                      .count = count,
                      .prepared = shape.data.get(),
                      .nodes = &nodes[first],
                      .scores = &scores[first]},
                     Refusal::Fault);
    };
    const auto node_at = [&](size_t i) { return cluster().view.nodes[nodes[i]]; };
    return checked(hook, ask_about_nodes(hook, shape, nodes.size(), {}, node_at, ask), {},
                   scores.first(nodes.size()));
  }

  bool ranks() const override { return table().rank != nullptr; }

  Status rank(const void* prepared, std::span<const scoria_offer> offers,
              std::span<int32_t> scores) override {
    constexpr const char* hook = "score.rank";
    const PreparedShape& shape = shape_of(prepared);
    const auto ask = [&](const scoria_node* node, size_t first, uint32_t count) {
      return call_on(node, shape, shape.card_passes, hook, table().rank,
                     {.struct_size = SCORIA_SIZE_THROUGH(scoria_rank_args, scores),
                      .count = count,
                      .prepared = shape.data.get(),
                      .offers = &offers[first],
                      .scores = &scores[first]},
                     Refusal::Fault);
    };
    const auto node_at = [&](size_t i) { return offers[i].inventory->node; };
    return checked(hook, ask_about_nodes(hook, shape, offers.size(), {}, node_at, ask), {},
                   scores.first(offers.size()));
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

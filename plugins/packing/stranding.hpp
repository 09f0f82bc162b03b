// How much of a node's cards will lie idle because its cpu, or its memory, runs out first.
#pragma once

#include <array>
#include <map>

#include "mix.hpp"

namespace scoria::packing {

/// A table over free cards and free support. Each cell is a mean over the pods that could come next, which
/// leans to those that strand least, since the scheduler has other nodes for the rest.
class Stranding {
 public:
  Stranding(const Mix& mix, double Support::*resource) {
    double cards = 0;
    double support = 0;
    for (const PodType& type : mix) {
      cards += type.weight * type.demand();
      support += type.weight * type.support.*resource;
    }
    if (support <= 0) return;
    columns_per_unit_ = columns_per_card * cards / support;
    tabulate(moves_of(mix, resource));
  }

  /// In cards.
  double at(double cards, double support) const {
    if (table_.empty()) return 0;
    // A node that is larger than the table counts as several.
    const double scale = std::max(cards / most_cards, 1.0);
    const double row = cards / scale * rows_per_card;
    const double column = std::clamp(support * columns_per_unit_ / scale, 0.0, double{columns - 1});
    const size_t lower = std::min(static_cast<size_t>(row), rows - 2);
    const size_t left = std::min(static_cast<size_t>(column), columns - 2);
    const auto along = [&](size_t index) {
      const float* cell = &table_[index * columns + left];
      return cell[0] + (cell[1] - cell[0]) * (column - static_cast<double>(left));
    };
    const double below = along(lower);
    return scale * (below + (along(lower + 1) - below) * (row - static_cast<double>(lower)));
  }

 private:
  static constexpr int most_cards = 8;
  static constexpr int rows_per_card = 10;
  /// For as much support as the mean pod asks with one card, so the table has no unit of its own.
  static constexpr int columns_per_card = 20;
  static constexpr size_t rows = size_t{most_cards} * rows_per_card + 1;
  static constexpr size_t columns = size_t{2} * most_cards * columns_per_card;
  static constexpr size_t most_moves = 256;
  /// A pod that would strand this many more cards than another is e times less likely to be put here.
  static constexpr float choosiness = 4;
  /// How much a pod counts that finds too little support, and so leaves all the cards idle.
  static constexpr float misfit_weight = 0.05F;

  /// The pods that lead from one cell to the same other one.
  struct Move {
    size_t rows;
    size_t columns;
    float weight;
  };

  std::vector<Move> moves_of(const Mix& mix, double Support::*resource) const {
    std::map<std::pair<size_t, size_t>, double> weights;
    for (const PodType& type : mix) {
      const double down = std::max(std::round(type.demand() * rows_per_card), 1.0);
      const double across = std::min(std::round(type.support.*resource * columns_per_unit_), double{columns});
      if (down < rows) weights[{static_cast<size_t>(down), static_cast<size_t>(across)}] += type.weight;
    }
    std::vector<Move> moves;
    moves.reserve(weights.size());
    for (const auto& [step, weight] : weights)
      moves.push_back({step.first, step.second, static_cast<float>(weight)});
    std::ranges::stable_sort(moves, std::greater(), &Move::weight);
    moves.resize(std::min(moves.size(), most_moves));
    return moves;
  }

  void tabulate(std::span<const Move> moves) {
    table_.assign(rows * columns, 0);
    std::vector<float> odds(table_.size());
    for (size_t row = 0; row < rows; ++row) {
      const float cards = static_cast<float>(row) / rows_per_card;
      const float misfit_odds = misfit_weight * std::exp(-cards / choosiness);
      std::array<float, columns> sums{};
      std::array<float, columns> weights{};
      for (const Move& move : moves) {
        if (move.rows > row) continue;
        for (size_t column = 0; column < move.columns; ++column) {
          weights[column] += move.weight * misfit_odds;
          sums[column] += move.weight * misfit_odds * cards;
        }
        for (size_t column = move.columns; column < columns; ++column) {
          const size_t next = (row - move.rows) * columns + column - move.columns;
          weights[column] += move.weight * odds[next];
          sums[column] += move.weight * odds[next] * table_[next];
        }
      }
      for (size_t column = 0; column < columns; ++column) {
        const size_t cell = row * columns + column;
        if (weights[column] > 0) table_[cell] = sums[column] / weights[column];
        odds[cell] = std::exp(-table_[cell] / choosiness);
      }
    }
  }

  double columns_per_unit_ = 0;
  std::vector<float> table_;
};

}  // namespace scoria::packing

#include "base/table.hpp"

#include <utility>

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

size_t width_of(std::string_view cell) {
  return static_cast<size_t>(std::ranges::count_if(cell, [](char next) { return (next & 0xC0) != 0x80; }));
}

}  // namespace

Table::Table(const std::vector<std::string_view>& headings)
    : cells_(headings.begin(), headings.end()), widths_(headings.size()) {}

void Table::add(const std::vector<std::string_view>& cells) {
  // One very long cell pushes its own row out of line, not all the others.
  constexpr size_t widest = 100;
  for (const std::string_view cell : cells) {
    size_t& width = widths_[cells_.size() % widths_.size()];
    width = std::clamp(width_of(cells_.emplace_back(printable(cell))), width, widest);
  }
}

std::string Table::render() const {
  constexpr size_t gap = 2;
  std::string out;
  if (cells_.size() == widths_.size()) return out;
  size_t padding = 0;
  for (size_t i = 0; i < cells_.size(); ++i) {
    const size_t column = i % widths_.size();
    if (widths_[column] > 0) {
      if (!cells_[i].empty()) out.append(std::exchange(padding, 0), ' ').append(cells_[i]);
      const size_t used = width_of(cells_[i]);
      padding += std::max({widths_[column], cells_[column].size(), used}) - used + gap;
    }
    if (column + 1 == widths_.size()) {
      out += '\n';
      padding = 0;
    }
  }
  return out;
}

}  // namespace scoria::host

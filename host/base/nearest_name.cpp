#include "base/nearest_name.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "scoria/text.hpp"

namespace scoria::host {
namespace {

bool same_letter(unsigned char a, unsigned char b) {
  return std::tolower(a) == std::tolower(b);
}

/// How many letters must be dropped from the two to make them equal. Unlike a distance with substitutions,
/// this favours a name of which the other is a shortening.
size_t distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t best = same_letter(letter, b[i - 1]) ? diagonal : std::min(row[i - 1], row[i]) + 1;
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view unknown, const std::vector<std::string_view>& valid) {
  if (valid.empty()) return {};
  const auto unlikeness = [unknown](std::string_view name) {
    return static_cast<double>(distance(unknown, name)) /
           static_cast<double>(unknown.size() + name.size() + 1);
  };
  return concat("; did you mean \"", std::ranges::min(valid, {}, unlikeness), "\"?");
}

}  // namespace scoria::host

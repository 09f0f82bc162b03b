#include "base/nearest_name.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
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

/// How many letters must be added, dropped, replaced or swapped with a neighbour to make the two equal.
size_t slips(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before = std::exchange(last, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

/// A shortening starts as one of the long name's words does, and only leaves letters out after that.
bool is_shortening(std::string_view brief, std::string_view full) {
  constexpr size_t stem = 3;
  if (brief.size() < stem) return false;
  for (size_t start = 0; start + brief.size() <= full.size(); ++start) {
    if (start > 0 && std::isalnum(full[start - 1] & 0xFF) != 0) continue;
    const std::string_view rest = full.substr(start);
    if (std::ranges::equal(brief.substr(0, stem), rest.substr(0, stem), same_letter) &&
        distance(brief, rest) == rest.size() - brief.size())
      return true;
  }
  return false;
}

bool is_near(std::string_view unknown, std::string_view name) {
  // An option's dashes, and the first word of commands that share it, are no likeness.
  for (std::string_view* each : {&unknown, &name})
    each->remove_prefix(std::min(each->find_first_not_of('-'), each->size()));
  if (const size_t space = name.find(' '); space != std::string_view::npos) {
    if (!unknown.starts_with(name.substr(0, space + 1))) return is_near(unknown, name.substr(0, space));
    return is_near(unknown.substr(space + 1), name.substr(space + 1));
  }
  const auto [brief, full] =
      unknown.size() <= name.size() ? std::pair(unknown, name) : std::pair(name, unknown);
  constexpr size_t longest_name = 256;
  if (full.size() > longest_name) return false;
  const size_t allowed = full.size() < 3 ? 0 : std::max<size_t>(1, full.size() / 4);
  return slips(brief, full) <= allowed || is_shortening(brief, full);
}

}  // namespace

std::string suggestion(std::string_view unknown, const std::vector<std::string_view>& valid) {
  std::vector<std::string_view> near;
  std::ranges::copy_if(valid, std::back_inserter(near),
                       [unknown](std::string_view name) { return is_near(unknown, name); });
  if (near.empty()) return {};
  const auto unlikeness = [unknown](std::string_view name) {
    return static_cast<double>(distance(unknown, name)) /
           static_cast<double>(unknown.size() + name.size() + 1);
  };
  return concat("; did you mean \"", std::ranges::min(near, {}, unlikeness), "\"?");
}

}  // namespace scoria::host

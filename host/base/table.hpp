// Lays out the tables that commands print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scoria::host {

/// Aligned columns for a terminal. Control characters in cells are escaped.
class Table {
 public:
  explicit Table(const std::vector<std::string_view>& headings);

  /// One cell for each heading.
  void add(const std::vector<std::string_view>& cells);

  /// Leaves out the columns in which no row has anything. Empty if there are no rows.
  std::string render() const;

 private:
  std::vector<std::string> cells_;  ///< Row after row, the headings first.
  std::vector<size_t> widths_;      ///< The headings do not count.
};

}  // namespace scoria::host

// Reads CSV as programs and spreadsheets save it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace scoria::host {

/// Reads UTF-8, or UTF-16 with a byte order mark, with commas, semicolons or tabs and any line ends. Blanks
/// around a field do not count, and empty rows are skipped. All errors are InputErrors with file and line.
class CsvReader {
 public:
  /// The header is the first row that has the column `landmark`, so a title may stand above it.
  CsvReader(std::string_view name, std::string bytes, std::string_view landmark);

  static std::string read_file(const std::filesystem::path& file);

  /// Case does not count, and a space or hyphen stands for an underscore.
  std::optional<size_t> find_column(std::string_view name) const;
  size_t column(std::string_view name) const;

  /// Returns false at the end of the file.
  bool next_row();
  /// Whether only empty rows follow the current one.
  bool at_last_row() const;

  const std::string& text(size_t column) const { return fields_[column]; }
  int64_t integer(size_t column, int64_t lowest, int64_t highest) const;
  int64_t integer(size_t column, int64_t highest) const { return integer(column, 0, highest); }

  /// Throws an error that names the line of the current row.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void decode();
  bool try_header(char separator, std::string_view landmark);
  void read_row();
  std::string read_field();
  std::string read_quoted();
  /// Steps over a line end, if one is next.
  bool skip_line_end();

  std::string name_;
  std::string text_;
  char separator_ = ',';
  size_t position_ = 0;
  size_t line_ = 1;      ///< The position is on this line.
  size_t row_line_ = 1;  ///< Where the current row begins.
  std::vector<std::string> header_;
  std::vector<std::string> fields_;
};

/// Turns a text that starts with a byte order mark of UTF-16 into UTF-8. False if it ends in half a
/// character.
bool decode_utf16(std::string& text);

/// Quotes a field for an error, shortened and with control characters as escapes.
std::string in_quotes(std::string_view field);

/// Whether this is what a spreadsheet calls the row of sums below a table, such as "Total".
bool is_totals_label(std::string_view field);

}  // namespace scoria::host

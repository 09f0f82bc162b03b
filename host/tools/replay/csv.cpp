#include "tools/replay/csv.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>

#include <boost/locale/encoding_utf.hpp>

#include "base/file.hpp"
#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_csv_bytes = size_t{256} << 20;
constexpr size_t most_title_lines = 20;
constexpr size_t most_columns = 16'384;

std::string plain_name(std::string name) {
  for (char& letter : name) {
    if (letter == ' ' || letter == '-') letter = '_';
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return name;
}

/// R and spreadsheets write 100000 as "1e+05".
std::optional<int64_t> whole_with_exponent(std::string_view spelling) {
  constexpr double largest_exact = 1e15;
  double number = 0;
  const char* end = spelling.data() + spelling.size();
  const auto [stop, error] = std::from_chars(spelling.data(), end, number, std::chars_format::scientific);
  const bool whole = std::abs(number) < largest_exact && number == std::trunc(number);
  return error == std::errc{} && stop == end && whole ? std::optional(static_cast<int64_t>(number))
                                                      : std::nullopt;
}

bool all_empty(std::span<const std::string> fields) {
  return std::ranges::all_of(fields, &std::string::empty);
}

}  // namespace

std::string in_quotes(std::string_view field) {
  constexpr size_t most = 40;
  return concat('"', printable(abridged(field, most)), '"');
}

bool decode_utf16(std::string& text) {
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return true;
  if (text.size() % 2 != 0) return false;
  std::u16string units(text.size() / 2, u'\0');
  std::memcpy(units.data(), text.data(), text.size());
  if (units.front() != u'\uFEFF') swab(text.data(), units.data(), std::ssize(text));
  text = boost::locale::conv::utf_to_utf<char>(units);
  return true;
}

bool is_totals_label(std::string_view field) {
  constexpr auto labels =
      std::to_array<std::string_view>({"total", "totals", "subtotal", "grand_total", "sum"});
  if (field.ends_with(':')) field.remove_suffix(1);
  return std::ranges::count(labels, plain_name(std::string(field))) > 0;
}

CsvReader::CsvReader(std::string_view name, std::string bytes, std::string_view landmark)
    : name_(printable(name)), text_(std::move(bytes)) {
  decode();
  for (; position_ < text_.size() && line_ <= most_title_lines; skip_line_end()) {
    for (const char separator : {',', ';', '\t'}) {
      if (try_header(separator, landmark)) return;
    }
    position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
  }
  row_line_ = 1;
  fail(concat("there is no header with the column ", landmark, ", set off by commas, semicolons or tabs"));
}

std::string CsvReader::read_file(const std::filesystem::path& file) {
  FileContents contents = host::read_file(file, most_csv_bytes);
  if (!contents.ok()) throw InputError(concat(printable(file.native()), ": ", contents.message));
  return std::move(contents.bytes);
}

void CsvReader::decode() {
  if (!decode_utf16(text_)) fail("the file is in UTF-16, and ends in half a character");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(byte_order_mark)) position_ = byte_order_mark.size();
  if (const size_t zero = text_.find('\0'); zero != std::string::npos) {
    row_line_ += static_cast<size_t>(std::ranges::count(std::string_view(text_).substr(0, zero), '\n'));
    fail("there is a zero byte, so this is not CSV in UTF-8, or in UTF-16 with a byte order mark");
  }
}

/// Leaves the position alone unless the row is the header.
bool CsvReader::try_header(char separator, std::string_view landmark) {
  const auto start = std::pair(position_, line_);
  separator_ = separator;
  header_.clear();
  try {
    read_row();
    std::ranges::transform(fields_, std::back_inserter(header_), plain_name);
  } catch (const InputError&) {
    // Quotes are out of place when the separator is wrong.
  }
  if (header_.size() > 1 && std::ranges::count(header_, landmark) > 0) {
    while (header_.back().empty()) header_.pop_back();
    return true;
  }
  std::tie(position_, line_) = start;
  return false;
}

std::optional<size_t> CsvReader::find_column(std::string_view name) const {
  if (std::ranges::count(header_, name) > 1) fail(concat("there are two columns ", name));
  const auto found = std::ranges::find(header_, name);
  if (found == header_.end()) return std::nullopt;
  return static_cast<size_t>(found - header_.begin());
}

size_t CsvReader::column(std::string_view name) const {
  const std::optional<size_t> found = find_column(name);
  if (!found) fail(concat("there is no column ", name));
  return *found;
}

bool CsvReader::next_row() {
  while (position_ < text_.size()) {
    read_row();
    if (all_empty(fields_)) continue;
    if (fields_.size() < header_.size() || !all_empty(std::span(fields_).subspan(header_.size())))
      fail(concat("the header has ", header_.size(), " fields, but this row has ", fields_.size()));
    return true;
  }
  return false;
}

bool CsvReader::at_last_row() const {
  return text_.find_first_not_of(std::string{separator_, ' ', '"', '\r', '\n'}, position_) ==
         std::string::npos;
}

void CsvReader::read_row() {
  row_line_ = line_;
  fields_.clear();
  fields_.push_back(read_field());
  while (position_ < text_.size() && !skip_line_end()) {
    if (fields_.size() == most_columns) fail(concat("the row has more than ", most_columns, " fields"));
    ++position_;
    fields_.push_back(read_field());
  }
}

std::string CsvReader::read_field() {
  while (text_[position_] == ' ') ++position_;
  const bool quoted = text_[position_] == '"';
  const std::string inner = quoted ? read_quoted() : "";
  const size_t end =
      std::min(text_.find_first_of(std::string{separator_, '\r', '\n'}, position_), text_.size());
  const std::string_view rest = trim(std::string_view(text_).substr(position_, end - position_));
  if (quoted && !rest.empty()) fail(concat(in_quotes(rest), " follows a closing quote"));
  position_ = end;
  return std::string(quoted ? trim(inner) : rest);
}

std::string CsvReader::read_quoted() {
  std::string field;
  ++position_;
  while (position_ < text_.size()) {
    if (skip_line_end()) {
      field += '\n';
      continue;
    }
    const char next = text_[position_++];
    if (next == '"') {
      if (text_[position_] != '"') return field;
      ++position_;
    }
    field += next;
  }
  fail("a quote is never closed");
}

bool CsvReader::skip_line_end() {
  const size_t start = position_;
  if (text_[position_] == '\r') ++position_;
  if (text_[position_] == '\n') ++position_;
  if (position_ > start) ++line_;
  return position_ > start;
}

int64_t CsvReader::integer(size_t column, int64_t lowest, int64_t highest) const {
  std::string_view digits = fields_[column];
  // Data frames write "12.0" once a column has a gap. Three zeros could be a thousand.
  for (const std::string_view fraction : {".0", ".00", ",0", ",00"}) {
    if (!digits.ends_with(fraction)) continue;
    digits.remove_suffix(fraction.size());
    break;
  }
  std::optional<int64_t> number = parse_integer(digits);
  if (!number) number = whole_with_exponent(fields_[column]);
  if (!number || *number < lowest || *number > highest) {
    fail(concat(header_[column], " must be a whole number from ", lowest, " to ", highest,
                " in plain digits, not ", in_quotes(fields_[column])));
  }
  return *number;
}

void CsvReader::fail(std::string_view cause) const {
  throw InputError(concat(name_, ":", row_line_, ": ", cause));
}

}  // namespace scoria::host

#include "server/report/exposition.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/json/writer.hpp"

namespace scoria::host {

void Exposition::gauge(std::string_view name, std::string_view help) {
  name_ = name;
  heading_ = concat("# HELP ", name, " ", help, "\n# TYPE ", name, " gauge\n");
}

void Exposition::append_label_value(std::string_view value) {
  const auto is_plain = [](char next) { return next >= ' ' && next <= '~' && next != '"' && next != '\\'; };
  if (std::ranges::all_of(value, is_plain)) {
    text_ += value;
    return;
  }
  for (const char next : printable(value)) {
    if (next == '"' || next == '\\') text_ += '\\';
    text_ += next;
  }
}

void Exposition::sample(Labels labels, double value) {
  text_.append(heading_).append(name_);
  heading_.clear();
  char separator = '{';
  for (const auto& [label, words] : labels) {
    if (label.empty()) continue;
    text_.append(1, std::exchange(separator, ',')).append(label).append("=\"");
    append_label_value(words);
    text_ += '"';
  }
  text_ += separator == '{' ? " " : "} ";
  std::array<char, 32> digits{};
  text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr).append("\n");
  if (text_.size() >= text_piece_bytes) flush();
}

void Exposition::flush() {
  if (!text_.empty()) sink_(text_);
  text_.clear();
}

}  // namespace scoria::host

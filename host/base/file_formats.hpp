// The two formats of manifest files. Reading keeps no line numbers: an error finds its line by reading again.
#pragma once

#include "base/file.hpp"
#include "base/json/fields.hpp"

namespace scoria::host {

class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(size_t line, const std::string& cause) : std::runtime_error(cause), line_(line) {}
  size_t line() const { return line_; }

 private:
  size_t line_;
};

/// One top-level value of a file.
struct FileValue {
  Document document;
  size_t position = 0;           ///< In YAML, how many documents precede it. In JSON, how many bytes.
  std::vector<FileValue> items;  ///< A JSON list's items are read one by one, and left out of `document`.
};

inline size_t line_at(std::string_view file_text, size_t offset) {
  return 1 + static_cast<size_t>(std::ranges::count(file_text.substr(0, offset), '\n'));
}

/// Resolves aliases and merge keys. Throws SyntaxError.
std::vector<FileValue> read_yaml_values(std::string_view yaml);

/// Reads the first document of a file of settings, if it has one. Scalars keep their
/// spelling, so that a token such as 0123 or `no` survives, and no error quotes the file. Throws SyntaxError.
std::optional<Document> read_yaml_settings(std::string_view yaml);

/// Returns the line of the deepest field on the path that exists. Of equal keys, the last counts.
size_t yaml_line(std::string_view yaml, size_t position, const FieldPath& path);

/// Returns the line on which that field's value begins, in text of which read_yaml_settings() gave a
/// document.
size_t yaml_value_line(std::string_view yaml, const FieldPath& path);

/// Returns nothing unless the text is a series of JSON objects.
std::optional<std::vector<FileValue>> read_json_values(const std::string& json);

/// Returns the line of the deepest field on the path that exists, in text that read_json_values() took.
size_t json_line(std::string_view json, size_t position, const FieldPath& path);

/// Throws SyntaxError unless the text is a series of JSON values. It is slow.
void check_json_syntax(std::string_view json);

}  // namespace scoria::host

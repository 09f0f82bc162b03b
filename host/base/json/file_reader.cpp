// Reads a file of JSON objects and lists, and finds the line of a field in it.
#include <simdjson.h>

#include "base/file_formats.hpp"
#include "base/json/document_pool.hpp"
#include "base/json/fallback_reader.hpp"
#include "base/json/reader.hpp"
#include "base/json/scanner.hpp"

namespace scoria::host {
namespace {

static_assert(json_padding >= simdjson::SIMDJSON_PADDING);

struct Child {
  size_t start;  ///< A member starts at its key.
  size_t value;
};

std::optional<Child> find_child(std::string_view json, size_t container, const FieldPath::value_type& step) {
  constexpr std::string_view separators = " \t\r\n,:";
  const bool keyed = json[container] == '{';
  if (!keyed && json[container] != '[') return std::nullopt;
  std::optional<Child> found;
  size_t at = skip_any(json, container + 1);
  for (size_t i = 0; json[at] != '}' && json[at] != ']'; ++i) {
    Child child{at, at};
    bool wanted = step == FieldPath::value_type(i);
    if (keyed) {
      const size_t key_end = end_of_string(json, at);
      const auto key = parse_json(json.substr(at, key_end - at));
      wanted = key && step == FieldPath::value_type(key->root().text());
      child.value = skip_any(json, key_end, separators);
    }
    if (wanted) found = child;
    at = skip_any(json, end_of_value(json, child.value), separators);
  }
  return found;
}

/// Where an object ends, and where its first `items` array has its brackets and commas.
struct Outline {
  size_t end = 0;
  std::vector<size_t> item_marks;
};

size_t mark_items(std::string_view json, size_t at, std::vector<size_t>& marks) {
  do {
    marks.push_back(at);
    at = skip_any(json, at + 1);
    if (at < json.size()) at = skip_any(json, end_of_value(json, at));
  } while (at < json.size() && json[at] == ',');
  marks.push_back(at);
  if (at >= json.size() || json[at] != ']') marks.clear();
  return at;
}

/// It only counts brackets, and leaves all checks to the parser.
Outline outline_of(std::string_view json, size_t at) {
  constexpr std::string_view items_key = R"("items")";
  Outline outline;
  for (++at; at < json.size() && json[at] != '}';) {
    if (outline.item_marks.empty() && json.substr(at).starts_with(items_key)) {
      at = skip_any(json, at + items_key.size(), " \t\r\n:");
      if (json.substr(at).starts_with('[')) at = mark_items(json, at, outline.item_marks);
    } else {
      at = json[at] == '"' || json[at] == '{' || json[at] == '[' ? end_of_value(json, at) : at + 1;
    }
  }
  outline.end = std::min(at + 1, json.size());
  return outline;
}

class JsonReader {
 public:
  explicit JsonReader(const std::string& json)
      : json_(json), padded_(json.capacity() - json.size() >= json_padding) {}

  std::optional<std::vector<FileValue>> read() {
    std::vector<FileValue> values;
    for (size_t at = skip_any(json_, 0); at < json_.size();) {
      if (json_[at] != '{') return std::nullopt;
      const Outline outline = outline_of(json_, at);
      std::optional<FileValue> value = read_list(at, outline);
      if (!value) value = read_value(at, outline.end);
      if (!value) return std::nullopt;
      values.push_back(std::move(*value));
      at = skip_any(json_, outline.end);
    }
    return values;
  }

 private:
  std::optional<FileValue> read_value(size_t at, size_t end) {
    at = skip_any(json_, at);
    simdjson::dom::element root;
    try {
      const std::optional<Document> document =
          parser_.parse(json_.data() + at, end - at, !padded_).get(root) == simdjson::SUCCESS
              ? to_document(root, builder_)
              : parse_json_slowly(json_.substr(at, end - at));
      if (!document) return std::nullopt;
      return FileValue{pool_.copy(document->root()), at};
    } catch (const std::length_error& error) {
      throw SyntaxError(line_at(json_, at), error.what());
    }
  }

  /// Parsed whole, a list of a large cluster would take ten times its size in memory.
  std::optional<FileValue> read_list(size_t at, const Outline& outline) {
    const std::vector<size_t>& marks = outline.item_marks;
    if (marks.empty()) return std::nullopt;
    std::optional<Document> shell = parse_json(concat(
        json_.substr(at, marks.front() + 1 - at), json_.substr(marks.back(), outline.end - marks.back())));
    if (!shell || !shell->root()["kind"].text().ends_with("List")) return std::nullopt;
    FileValue list{std::move(*shell), at};
    list.items.reserve(marks.size() - 1);
    for (size_t i = 0; i + 1 < marks.size(); ++i) {
      std::optional<FileValue> item = read_value(marks[i] + 1, marks[i + 1]);
      if (!item) return std::nullopt;
      list.items.push_back(std::move(*item));
    }
    return list;
  }

  std::string_view json_;
  bool padded_;
  simdjson::dom::parser parser_;
  DocumentBuilder builder_;
  DocumentPool pool_;
};

}  // namespace

std::optional<std::vector<FileValue>> read_json_values(const std::string& json) {
  return JsonReader(json).read();
}

size_t json_line(std::string_view json, size_t position, const FieldPath& path) {
  Child deepest{position, position};
  for (const auto& step : path) {
    const auto child = find_child(json, deepest.value, step);
    if (!child) break;
    deepest = *child;
  }
  return line_at(json, deepest.start);
}

}  // namespace scoria::host

// Reads YAML into documents, and finds the line of a field in it.
#include <yaml.h>

#include <deque>
#include <utility>

#include "base/file_formats.hpp"
#include "base/json/document_pool.hpp"
#include "base/json/reader.hpp"
#include "base/name_map.hpp"
#include "base/yaml/scalar.hpp"

namespace scoria::host {
namespace {

/// YAML may nest as deeply as simdjson lets JSON.
constexpr size_t most_depth = 1024;

/// Aliases may add this much to a file, and so many times its own size, up to the last figure.
constexpr size_t alias_allowance = size_t{64} << 20;
constexpr size_t alias_factor = 100;
constexpr size_t most_alias_bytes = size_t{2} << 30;

/// Stands for an unquoted `<<` until the document is whole. It is not UTF-8, so no real key equals it.
constexpr std::string_view merge_key = "\xFF<<";

std::string_view view(const yaml_char_t* characters, size_t size) {
  return {reinterpret_cast<const char*>(characters), size};
}

std::string_view view(const yaml_char_t* characters) {
  return characters == nullptr ? "" : reinterpret_cast<const char*>(characters);
}

class Parser {
 public:
  explicit Parser(std::string_view yaml) : yaml_(yaml) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const yaml_char_t*>(yaml.empty() ? "" : yaml.data()), yaml.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  const yaml_event_t& next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail();
    return event_;
  }

  const yaml_event_t& event() const { return event_; }
  size_t line() const { return event_.start_mark.line + 1; }

  std::string_view anchor() const {
    if (event_.type == YAML_SCALAR_EVENT) return view(event_.data.scalar.anchor);
    if (event_.type == YAML_MAPPING_START_EVENT) return view(event_.data.mapping_start.anchor);
    return event_.type == YAML_SEQUENCE_START_EVENT ? view(event_.data.sequence_start.anchor) : "";
  }

 private:
  [[noreturn]] void fail() const {
    if (parser_.problem == nullptr) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR)
      throw SyntaxError(line_at(yaml_, parser_.problem_offset), parser_.problem);
    std::string cause = parser_.problem;
    if (parser_.context != nullptr) {
      cause += concat(" (", parser_.context, " from line ", parser_.context_mark.line + 1, ")");
    }
    throw SyntaxError(parser_.problem_mark.line + 1, cause);
  }

  std::string_view yaml_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

/// Adds the members of `mapping` and of what it merges in, unless `seen` has their keys. As in kubectl, a
/// merge overrides the keys above it and yields to those below, and the first of a merged list wins.
void add_merged(Value mapping, NameMap<const scoria_value*>& seen, std::vector<Value>& members) {
  for (size_t i = mapping.size(); i-- > 0;) {
    const Value member = mapping.at(i);
    if (member.key() != merge_key) {
      // A key that one mapping has twice is kept twice, to be refused later with its path.
      if (seen.emplace(member.key(), mapping.raw()).first->second == mapping.raw()) members.push_back(member);
    } else if (member.is_object()) {
      add_merged(member, seen, members);
    } else {
      for (const Value source : member) add_merged(source, seen, members);
    }
  }
}

void copy_merging(Value value, DocumentBuilder& builder) {
  if (value.is_array()) {
    builder.begin_array();
    for (const Value item : value) copy_merging(item, builder);
    builder.end();
  } else if (value.is_object()) {
    NameMap<const scoria_value*> seen;  // It maps each key to the mapping that has it.
    std::vector<Value> members;
    add_merged(value, seen, members);
    std::ranges::reverse(members);
    builder.begin_object();
    for (const Value member : members) copy_merging(member, builder.key(member.key()));
    builder.end();
  } else {
    builder.copy(value);
  }
}

/// Streams events into a builder. What lies under an anchor is also recorded, to be played again.
class Reader {
 public:
  Reader(std::string_view yaml, bool is_settings)
      : parser_(yaml),
        is_settings_(is_settings),
        alias_limit_(std::min(alias_allowance + alias_factor * yaml.size(), most_alias_bytes)) {}

  std::vector<FileValue> read() {
    std::vector<FileValue> values;
    try {
      while (parser_.next().type != YAML_STREAM_END_EVENT) {
        if (parser_.event().type == YAML_DOCUMENT_END_EVENT) {
          values.push_back({pool_.copy(finish().root()), values.size()});
          if (is_settings_) break;
        } else {
          take(parser_.event());
        }
      }
    } catch (const std::length_error& error) {
      fail(error.what());
    }
    return values;
  }

 private:
  // These two kinds of token follow the kinds of values.
  static constexpr uint16_t end_token = SCORIA_OBJECT + 1;
  static constexpr uint16_t merge_token = SCORIA_OBJECT + 2;

  struct Token {
    uint16_t kind;
    std::string spelling;
  };
  struct Anchor {
    size_t first = 0;
    size_t end = 0;  ///< The end is 0 while the anchor is open.
  };
  struct OpenAnchor {
    std::string name;
    size_t first;
    size_t depth;
  };
  enum class Expect : uint8_t { Item, Key, Member, Merge, MergeItem };

  [[noreturn]] void fail(const std::string& cause) const { throw SyntaxError(parser_.line(), cause); }

  void take(const yaml_event_t& event) {
    if (const std::string_view name = parser_.anchor(); !name.empty()) {
      anchors_[std::string(name)] = {.first = tokens_.size()};
      open_anchors_.push_back({std::string(name), tokens_.size(), expected_.size()});
    }
    if (event.type == YAML_SCALAR_EVENT) {
      add(scalar_of(event));
    } else if (event.type == YAML_MAPPING_START_EVENT) {
      add({SCORIA_OBJECT, ""});
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      add({SCORIA_ARRAY, ""});
    } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
      add({end_token, ""});
    } else if (event.type == YAML_ALIAS_EVENT) {
      play(view(event.data.alias.anchor));
    }
    if (!open_anchors_.empty() && open_anchors_.back().depth == expected_.size()) {
      Anchor& anchor = anchors_[open_anchors_.back().name];
      if (anchor.first == open_anchors_.back().first) anchor.end = tokens_.size();
      open_anchors_.pop_back();
    }
  }

  Scalar scalar_of(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::string_view words = view(scalar.value, scalar.length);
    const std::string_view tag = view(scalar.tag);
    const bool typed = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                   : tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG || tag == YAML_BOOL_TAG ||
                                         tag == YAML_NULL_TAG || tag == "tag:yaml.org,2002:merge";
    if (!typed) return {SCORIA_STRING, words};
    if (words == "<<") return {merge_token, words};
    const Scalar resolved = resolve_plain_scalar(words, buffer_);
    if (!is_settings_ || resolved.kind == SCORIA_NULL || resolved.kind == SCORIA_STRING) return resolved;
    return parse_json(words) ? Scalar{resolved.kind, words} : Scalar{SCORIA_STRING, words};
  }

  /// In settings, a mapping may merge itself in, which adds nothing. Any other cycle is refused.
  void play_cycle(std::string_view name) {
    if (!is_settings_) fail(concat("the anchor &", printable(name), " contains itself"));
    const OpenAnchor& innermost = open_anchors_.back();
    const size_t levels = expected_.back() == Expect::MergeItem ? 2 : 1;
    if (expected_.back() < Expect::Merge || innermost.name != name ||
        innermost.depth + levels != expected_.size())
      fail("too many nested values");
    add({SCORIA_OBJECT, ""});
    add({end_token, ""});
  }

  void play(std::string_view name) {
    const Anchor* anchor = find_in(anchors_, name);
    if (anchor == nullptr)
      fail(is_settings_ ? "found undefined alias"
                        : concat("no anchor &", printable(name), " precedes this alias"));
    if (anchor->end == 0) return play_cycle(name);
    for (size_t i = anchor->first; i < anchor->end; ++i) {
      const Token& token = tokens_[i];
      alias_bytes_ += sizeof(Token) + token.spelling.size();
      if (alias_bytes_ > alias_limit_)
        fail(concat("aliases expand to more than ", alias_limit_ >> 20, " MiB"));
      add({token.kind, token.spelling});
    }
  }

  void add(Scalar token) {
    if (!open_anchors_.empty()) tokens_.push_back({token.kind, std::string(token.spelling)});
    if (token.kind == end_token) {
      builder_.end();
      expected_.pop_back();
    } else if (expected_.back() == Expect::Key) {
      add_key(token);
    } else {
      add_value(token.kind == merge_token ? Scalar{SCORIA_STRING, token.spelling} : token);
    }
  }

  void add_key(Scalar token) {
    if (token.kind == SCORIA_NULL || token.kind == SCORIA_ARRAY || token.kind == SCORIA_OBJECT) {
      fail("a key must be a string");
    }
    const bool merges = token.kind == merge_token;
    has_merges_ |= merges;
    builder_.key(merges ? merge_key : token.spelling);
    expected_.back() = merges ? Expect::Merge : Expect::Member;
  }

  void add_value(Scalar token) {
    const Expect role = expected_.back();
    const bool merge_list = role == Expect::Merge && token.kind == SCORIA_ARRAY;
    if (role >= Expect::Merge && token.kind != SCORIA_OBJECT && !merge_list) {
      fail("<< needs a mapping, or a list of mappings");
    }
    if (role == Expect::Member || role == Expect::Merge) expected_.back() = Expect::Key;

    if (token.kind == SCORIA_OBJECT) {
      builder_.begin_object();
      expected_.push_back(Expect::Key);
    } else if (token.kind == SCORIA_ARRAY) {
      builder_.begin_array();
      expected_.push_back(merge_list ? Expect::MergeItem : Expect::Item);
    } else {
      builder_.scalar(token.kind, token.spelling);
    }
    if (expected_.size() > most_depth) fail(concat("values are nested ", most_depth, " or more deep"));
  }

  Document finish() {
    if (!anchors_.empty()) {
      anchors_.clear();
      tokens_.clear();
    }
    Document document = builder_.finish();
    if (!std::exchange(has_merges_, false)) return document;
    copy_merging(document.root(), builder_);
    return builder_.finish();
  }

  Parser parser_;
  bool is_settings_;  ///< See read_yaml_settings().
  DocumentBuilder builder_;
  DocumentPool pool_;
  std::string buffer_;
  std::vector<Expect> expected_ = {Expect::Item};  ///< The document and each open container have one.
  bool has_merges_ = false;

  std::deque<Token> tokens_;  ///< Tokens stay in place, since playing one may record another.
  NameMap<Anchor> anchors_;
  std::vector<OpenAnchor> open_anchors_;
  size_t alias_bytes_ = 0;
  size_t alias_limit_;
};

/// Walks one document's events along a path. It stops at an alias or a merge, the place that uses the field.
class LineFinder {
 public:
  LineFinder(std::string_view yaml, size_t position, bool of_value) : parser_(yaml), of_value_(of_value) {
    for (size_t starts = 0; starts <= position;) {
      if (parser_.next().type == YAML_DOCUMENT_START_EVENT) ++starts;
    }
    parser_.next();
  }

  /// Consumes the value that begins with the current event, which is said to be at `line`.
  size_t find(std::span<const FieldPath::value_type> path, size_t line) {
    const yaml_event_type_t type = parser_.event().type;
    if (type == YAML_MAPPING_START_EVENT) return find_member(path, line);
    return type == YAML_SEQUENCE_START_EVENT ? find_item(path, line) : line;
  }

  size_t line() const { return parser_.line(); }

 private:
  size_t find_member(std::span<const FieldPath::value_type> path, size_t line) {
    while (parser_.next().type != YAML_MAPPING_END_EVENT) {
      const auto& scalar = parser_.event().data.scalar;
      const bool wanted = !path.empty() && parser_.event().type == YAML_SCALAR_EVENT &&
                          path.front() == FieldPath::value_type(view(scalar.value, scalar.length));
      const size_t key_line = parser_.line();
      parser_.next();
      const size_t found =
          find(path.subspan(wanted ? 1 : path.size()), of_value_ ? parser_.line() : key_line);
      if (wanted) line = found;
    }
    return line;
  }

  size_t find_item(std::span<const FieldPath::value_type> path, size_t line) {
    for (size_t i = 0; parser_.next().type != YAML_SEQUENCE_END_EVENT; ++i) {
      const bool wanted = !path.empty() && path.front() == FieldPath::value_type(i);
      const size_t found = find(path.subspan(wanted ? 1 : path.size()), parser_.line());
      if (wanted) line = found;
    }
    return line;
  }

  Parser parser_;
  bool of_value_;  ///< A member is then at the line of its value, not of its key.
};

}  // namespace

std::vector<FileValue> read_yaml_values(std::string_view yaml) {
  return Reader(yaml, /*is_settings=*/false).read();
}

std::optional<Document> read_yaml_settings(std::string_view yaml) {
  const std::vector<FileValue> values = Reader(yaml, /*is_settings=*/true).read();
  return values.empty() ? std::nullopt : std::optional(values.front().document);
}

size_t yaml_value_line(std::string_view yaml, const FieldPath& path) {
  LineFinder finder(yaml, 0, /*of_value=*/true);
  return finder.find(path, finder.line());
}

size_t yaml_line(std::string_view yaml, size_t position, const FieldPath& path) {
  LineFinder finder(yaml, position, /*of_value=*/false);
  return finder.find(path, finder.line());
}

}  // namespace scoria::host

#include "tools/verify/documents.hpp"

#include <functional>

#include "base/json/reader.hpp"

namespace scoria::host::verify {
namespace {

void copy_with_field(DocumentBuilder& builder, Value object, std::span<const std::string_view> path,
                     Value value) {
  if (path.empty()) {
    builder.copy(value);
    return;
  }
  if (object.is_array()) {
    builder.begin_array();
    for (const Value item : object) copy_with_field(builder, item, path, value);
    builder.end();
    return;
  }
  builder.begin_object();
  bool is_set = false;
  const auto set = [&](Value old) {
    is_set = true;
    if (value || (old && path.size() > 1)) copy_with_field(builder.key(path[0]), old, path.subspan(1), value);
  };
  for (const Value member : object) {
    if (member.key() == path[0]) {
      set(member);
    } else {
      builder.key(member.key()).copy(member);
    }
  }
  if (!is_set) set({});
  builder.end();
}

using Replacer = std::function<std::optional<std::string_view>(Value scalar)>;

void copy_replacing(DocumentBuilder& builder, Value value, const Replacer& replacement) {
  if (value.is_object() || value.is_array()) {
    value.is_object() ? builder.begin_object() : builder.begin_array();
    for (const Value child : value)
      copy_replacing(value.is_object() ? builder.key(child.key()) : builder, child, replacement);
    builder.end();
  } else if (const std::optional<std::string_view> words = replacement(value)) {
    builder.string(*words);
  } else {
    builder.copy(value);
  }
}

/// The copy has no file, so the host reads it as leniently as a live cluster's.
Manifest replacing(const Manifest& object, const Replacer& replacement) {
  DocumentBuilder builder;
  copy_replacing(builder, object.root(), replacement);
  return {.document = builder.finish(), .api_version = object.api_version, .kind = object.kind};
}

void add_scalars(Value value, std::vector<Value>& scalars) {
  if (value.is_scalar()) scalars.push_back(value);
  for (const Value child : value) add_scalars(child, scalars);
}

}  // namespace

Document json(std::string_view text) {
  return parse_json(text).value();
}

Document with_field(Value object, FieldPath path, Value value) {
  DocumentBuilder builder;
  copy_with_field(builder, object, {path.begin(), path.size()}, value);
  return builder.finish();
}

Document with_text(Value object, FieldPath path, std::string_view words) {
  return with_field(object, path, DocumentBuilder().string(words).finish().root());
}

Document renamed(Value object, std::string_view name) {
  return with_field(with_text(object, {"metadata", "name"}, name).root(), {"metadata", "uid"}, {});
}

std::optional<Manifest> copy_for_node(const Manifest& object, std::string_view from, std::string_view to) {
  bool names_node = false;
  Manifest copy = replacing(object, [&](Value scalar) {
    names_node |= scalar.text() == from;
    return scalar.text() == from ? std::optional(to) : std::nullopt;
  });
  const std::string_view name = object.root()["metadata"]["name"].text();
  std::string new_name = concat(name, '-', to);
  if (name == from || name.ends_with(concat('-', from))) {
    new_name = concat(name.substr(0, name.size() - from.size()), to);
  } else if (name.starts_with(concat(from, '-'))) {
    new_name = concat(to, name.substr(from.size()));
  } else if (!names_node) {
    return std::nullopt;
  }
  copy.document = renamed(copy.root(), new_name);
  return copy;
}

std::vector<Value> scalars_of(const Manifest& object) {
  std::vector<Value> scalars;
  for (const Value member : object.root()) {
    if (member.key() != "metadata" && member.key() != "apiVersion" && member.key() != "kind")
      add_scalars(member, scalars);
  }
  return scalars;
}

Manifest with_scalar(const Manifest& object, Value scalar, std::string_view words) {
  return replacing(
      object, [&](Value other) { return other.raw() == scalar.raw() ? std::optional(words) : std::nullopt; });
}

}  // namespace scoria::host::verify

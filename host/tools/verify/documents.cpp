#include "tools/verify/documents.hpp"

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

}  // namespace scoria::host::verify

#include "k8s/objects/metadata.hpp"

#include "base/json/fields.hpp"
#include "base/json/writer.hpp"

namespace scoria::host {

std::string made_up_uid(std::string_view kind, std::string_view namespace_name, std::string_view name) {
  return concat(kind, ":", namespace_name, ":", name);
}

std::string_view namespace_of(Value object, Scope scope) {
  if (scope == Scope::Cluster) return "";
  const std::string_view written = object["metadata"]["namespace"].text();
  return written.empty() && scope == Scope::Namespace ? "default" : written;
}

std::string object_title(std::string_view kind, Value object, Scope scope) {
  const std::string_view name = object["metadata"]["name"].text();
  if (name.empty()) return printable(kind);
  const std::string_view namespace_name = namespace_of(object, scope);
  return printable(concat(kind, " ", namespace_name, namespace_name.empty() ? "" : "/", name));
}

Meta read_meta(std::string_view kind, const Document& document, Scope scope) {
  const Value metadata = as_object(document.root()["metadata"]);
  if (!metadata) throw FieldError(document.root(), "metadata.name is missing");
  as_string(metadata["namespace"]);
  as_string_map(metadata["labels"]);
  as_string_map(metadata["annotations"]);
  Meta meta{.document = document,
            .namespace_name = namespace_of(document.root(), scope),
            .name = required_string(metadata, "name"),
            .uid = std::string(as_string(metadata["uid"])),
            .created = as_time(metadata["creationTimestamp"]).value_or(0)};
  if (meta.uid.empty()) meta.uid = made_up_uid(kind, meta.namespace_name, meta.name);
  return meta;
}

Value controller_of(Value metadata) {
  for (const Value reference : as_object_list(metadata["ownerReferences"])) {
    if (as_boolean(reference["controller"])) return reference;
  }
  return {};
}

Value annotation_or_label(Value metadata, std::string_view key) {
  const Value annotation = metadata["annotations"][key];
  return annotation ? annotation : metadata["labels"][key];
}

std::optional<Millis> read_seconds(Value field) {
  constexpr int64_t most_seconds = std::numeric_limits<int32_t>::max();
  const std::optional<int64_t> seconds = as_int64(field);
  return seconds ? std::optional(std::clamp<int64_t>(*seconds, 0, most_seconds) * 1000) : std::nullopt;
}

bool is_preemptable(Value metadata) {
  const Value mark = annotation_or_label(metadata, keys::preemptable);
  return !mark || mark.boolean().value_or(false);
}

}  // namespace scoria::host

// Manifest files, and the quantities, times and durations in them: any bytes are read, or refused with a
// line.
#include <cstdlib>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "base/json/scanner.hpp"
#include "k8s/objects/manifests.hpp"
#include "k8s/objects/object_reader.hpp"
#include "scoria/duration.hpp"

namespace {

using namespace scoria;
using namespace scoria::host;

void read_every_text(Value value, const ResourceTable& resources) {
  parse_time(value.text());
  parse_duration(value.text());
  for (const Resource resource : {SCORIA_CPU, SCORIA_MEMORY}) {
    const std::optional<Quantity> quantity = resources.parse(resource, value.text());
    if (!quantity || !quantity->positive()) continue;
    if (resources.parse(resource, resources.format(resource, *quantity)) != quantity) std::abort();
  }
  for (const Value child : value) read_every_text(child, resources);
}

void read_objects(const std::string& bytes) {
  ResourceTable resources;
  ObjectReader reader(resources, {});
  std::vector<Manifest> manifests;
  std::vector<Change> changes;
  parse_manifests("f", bytes, manifests);
  for (const Manifest& manifest : manifests) {
    read_every_text(manifest.root(), resources);
    const ReadKind* kind = reader.find(manifest.api_version, manifest.kind);
    try {
      if (kind != nullptr) reader.read(*kind, manifest.document, changes);
    } catch (const ObjectError& error) {
      manifest.fail(error.field_error(), kind->scope);
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  split_json(json_member(bytes, "items"));
  try {
    read_objects(bytes);
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    if (!message.starts_with("f:") || message.find_first_of("\r\n") != std::string_view::npos) std::abort();
  }
  return 0;
}

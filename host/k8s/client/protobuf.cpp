#include "k8s/client/protobuf.hpp"

#include <cstdint>

namespace scoria::kube {
namespace {

constexpr std::string_view magic("k8s\0", 4);

// These are the numbers of the fields in runtime.Unknown, in any object, and in ObjectMeta.
constexpr uint64_t raw_field = 2;
constexpr uint64_t metadata_field = 1;
constexpr uint64_t version_field = 6;
constexpr uint64_t finalizers_field = 14;

/// These three messages have no other wire types than integers and fields with a length.
constexpr uint64_t with_length = 2;

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

void append_varint(std::string& message, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) message += static_cast<char>(value | 0x80U);
  message += static_cast<char>(value);
}

void append_field(std::string& message, uint64_t number, std::string_view content) {
  append_varint(message, number << 3U | with_length);
  append_varint(message, content.size());
  message += content;
}

/// A message less one of its fields, and that field's last content. The order of fields means nothing.
struct Split {
  Split(std::string_view message, uint64_t number) {
    while (!message.empty()) {
      const std::string_view start = message;
      const uint64_t tag = take_varint(message).value_or(1);
      const std::optional<uint64_t> value = take_varint(message);
      const uint64_t length = (tag & 7U) == with_length ? value.value_or(0) : 0;
      malformed = !value || (tag & 7U & ~with_length) != 0 || length > message.size();
      if (malformed) return;
      if (tag >> 3U == number) content = message.substr(0, length);
      message.remove_prefix(length);
      if (tag >> 3U != number) rest += start.substr(0, start.size() - message.size());
    }
  }

  std::string rest;
  std::string_view content;
  bool malformed = false;
};

}  // namespace

std::optional<std::string> with_finalizers(std::string_view object, std::string_view version,
                                           std::span<const std::string> finalizers) {
  if (!object.starts_with(magic)) return std::nullopt;
  Split envelope(object.substr(magic.size()), raw_field);
  Split raw(envelope.content, metadata_field);
  Split metadata(raw.content, finalizers_field);
  if (envelope.malformed || raw.malformed || metadata.malformed ||
      Split(raw.content, version_field).content != version)
    return std::nullopt;
  for (const std::string& finalizer : finalizers) append_field(metadata.rest, finalizers_field, finalizer);
  append_field(raw.rest, metadata_field, metadata.rest);
  append_field(envelope.rest, raw_field, raw.rest);
  return std::string(magic) + envelope.rest;
}

}  // namespace scoria::kube

// JSON in the form that plugins read: one immutable block per document.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "scoria/value.hpp"

namespace scoria::host {

/// Copies share the block, so views into it last as long as any copy.
class Document {
 public:
  Document() = default;

  Value root() const { return root_.get(); }

  /// A value inside this document, as a document that shares its block.
  Document part(Value inner) const { return Document({root_, inner.raw()}); }

  /// A block of its own, so that the rest of the original can be freed.
  static Document copy_of(Value value);

 private:
  friend class DocumentBuilder;
  friend class DocumentPool;
  explicit Document(std::shared_ptr<const scoria_value> root) : root_(std::move(root)) {}

  std::shared_ptr<const scoria_value> root_;
};

/// Builds a document front to back. Reuse one to save allocations.
class DocumentBuilder {
 public:
  /// Names the next value. Throws std::length_error beyond 65,535 bytes, as finish() does beyond 4 GiB.
  DocumentBuilder& key(std::string_view name);

  /// `kind` is SCORIA_NULL, SCORIA_BOOLEAN, SCORIA_NUMBER or SCORIA_STRING.
  DocumentBuilder& scalar(uint16_t kind, std::string_view spelling);
  DocumentBuilder& string(std::string_view words) { return scalar(SCORIA_STRING, words); }
  DocumentBuilder& begin_object() { return begin(SCORIA_OBJECT); }
  DocumentBuilder& begin_array() { return begin(SCORIA_ARRAY); }
  DocumentBuilder& end();
  DocumentBuilder& copy(Value value);

  /// Returns the one value that was built, and starts afresh.
  Document finish();
  void reset();

 private:
  /// A scoria_value with offsets for pointers, since the buffers move as they grow.
  struct Entry {
    uint32_t key;
    uint32_t data;
    uint32_t size;
    uint16_t key_size;
    uint16_t kind;
  };

  DocumentBuilder& begin(uint16_t kind);
  uint32_t store(std::string_view characters);

  std::string characters_;
  std::vector<Entry> closed_;    ///< The children of finished containers, each container's side by side.
  std::vector<Entry> open_;      ///< Unfinished containers, each followed by its children so far.
  std::vector<size_t> parents_;  ///< Where in open_ those containers are.
  Entry next_{};
};

/// Equal in content and order. Members with one of the ignored keys do not count, at any depth.
bool same_value(Value a, Value b, std::span<const std::string> ignored_keys = {});

/// Append bytes that are equal only for equal input.
void append_signature(std::string& signature, std::string_view words);
void append_signature(std::string& signature, Value value);

}  // namespace scoria::host

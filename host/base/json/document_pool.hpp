// Saves memory by sharing the equal parts of documents.
#pragma once

#include "base/json/document.hpp"

namespace scoria::host {

/// Copies documents so that they share what they have in common. The pods of one template differ in little
/// but their names, so each costs a third of the memory, and what they share stays in the processor's cache.
/// A copy equals its original and does not depend on the pool.
class DocumentPool {
 public:
  Document copy(Value value);

 private:
  struct Block;

  /// An array or object of the original. They are listed in the order in which they open.
  struct Part {
    uint64_t hash = 0;
    size_t bytes = 0;
    size_t end = 0;                        ///< The next part that is not inside it.
    const scoria_value* shared = nullptr;  ///< An equal one in another block.
  };

  struct Size {
    size_t values = 1;
    size_t characters = 0;
  };

  struct Cursor {
    scoria_value* values;
    char* characters;
  };

  size_t survey(Value container);
  Document make_block(Value container, size_t part);
  Document find_shared(Value container, size_t part);
  void plan(Value container, size_t part, Block& block, Size& size);
  void fill(Value container, size_t part, scoria_value& target, Cursor& cursor);
  const char* common_key(std::string_view key);

  // The tables are indexed by a hash, and a newcomer replaces what it meets, so they never grow.
  static constexpr size_t slots = 4096;
  static constexpr size_t key_bytes = 16'384;

  std::vector<Part> parts_;
  std::vector<uint64_t> seen_ = std::vector<uint64_t>(slots);
  std::vector<std::pair<uint64_t, std::weak_ptr<const scoria_value>>> shared_{slots};
  std::vector<std::string_view> keys_{slots};
  std::shared_ptr<char[]> key_text_ = std::make_shared_for_overwrite<char[]>(key_bytes);
  size_t key_text_size_ = 0;
};

}  // namespace scoria::host

#include "base/json/document_pool.hpp"

#include <cstring>
#include <utility>

namespace scoria::host {
namespace {

/// A block costs about this much itself, so a smaller part is cheaper to copy than to share.
constexpr size_t least_shared_bytes = 160;
constexpr size_t longest_common_key = 64;

bool is_container(Value value) {
  return value.kind() >= SCORIA_ARRAY;
}

uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E37'79B9'7F4A'7C15;
  return hash ^ hash >> 32;
}

/// Quick for short texts. A collision only loses a chance to share.
uint64_t mix(uint64_t hash, std::string_view words) {
  uint64_t word = 0;
  if (words.size() < sizeof word) {
    for (const char next : words) word = word << 8 | static_cast<unsigned char>(next);
    return mix(hash, word);
  }
  for (size_t at = 0; at < words.size(); at += sizeof word) {
    std::memcpy(&word, &words[std::min(at, words.size() - sizeof word)], sizeof word);
    hash = mix(hash, word);
  }
  return hash;
}

const char* append_text(char*& cursor, std::string_view words) {
  return std::exchange(cursor, std::ranges::copy(words, cursor).out);
}

}  // namespace

struct DocumentPool::Block {
  std::unique_ptr<scoria_value[]> values;  ///< The root first, and the characters last.
  std::vector<Document> shared_parts;
  std::shared_ptr<const char[]> key_text;
};

Document DocumentPool::copy(Value value) {
  if (!is_container(value)) return Document::copy_of(value);
  parts_.clear();
  return make_block(value, survey(value));
}

size_t DocumentPool::survey(Value container) {
  const size_t place = parts_.size();
  parts_.emplace_back();
  Part part{.hash = container.kind()};
  for (const Value child : container) {
    part.hash = mix(part.hash + child.kind(), child.key());
    part.bytes += sizeof(scoria_value) + child.text().size();
    if (is_container(child)) {
      const Part& inner = parts_[survey(child)];
      part.hash = mix(part.hash, inner.hash);
      part.bytes += inner.bytes;
    } else {
      part.hash = mix(part.hash, child.text());
    }
  }
  part.end = parts_.size();
  parts_[place] = part;
  return place;
}

Document DocumentPool::make_block(Value container, size_t part) {
  const auto block = std::make_shared<Block>();
  Size size;
  plan(container, part, *block, size);
  block->shared_parts.shrink_to_fit();
  block->key_text = key_text_;
  const size_t count = size.values + (size.characters + sizeof(scoria_value) - 1) / sizeof(scoria_value);
  block->values = std::make_unique_for_overwrite<scoria_value[]>(count);

  scoria_value* root = block->values.get();
  *root = {.key = "", .size = container.raw()->size, .kind = container.kind()};
  Cursor cursor{root + 1, reinterpret_cast<char*>(root + size.values)};
  fill(container, part, *root, cursor);
  return Document({block, root});
}

/// A part gets a block of its own when it is seen for the second time.
Document DocumentPool::find_shared(Value container, size_t part) {
  const uint64_t hash = parts_[part].hash;
  if (parts_[part].bytes < least_shared_bytes) return {};
  auto& [known_hash, known] = shared_[hash % slots];
  if (known_hash == hash) {
    Document document(known.lock());
    if (same_value(document.root(), container)) return document;
  }
  if (std::exchange(seen_[hash % slots], hash) != hash) return {};
  Document document = make_block(container, part);
  known_hash = hash;
  known = document.root_;
  return document;
}

void DocumentPool::plan(Value container, size_t part, Block& block, Size& size) {
  size.values += container.size();
  size_t inner = part + 1;
  for (const Value child : container) {
    size.characters += child.text().size() + (common_key(child.key()) != nullptr ? 0 : child.key().size());
    if (!is_container(child)) continue;
    if (Document shared = find_shared(child, inner); shared.root()) {
      parts_[inner].shared = shared.root().raw();
      block.shared_parts.push_back(std::move(shared));
    } else {
      plan(child, inner, block, size);
    }
    inner = parts_[inner].end;
  }
}

void DocumentPool::fill(Value container, size_t part, scoria_value& target, Cursor& cursor) {
  scoria_value* copy = std::exchange(cursor.values, cursor.values + container.size());
  target.data = copy;
  size_t inner = part + 1;
  for (const Value child : container) {
    *copy = *child.raw();
    copy->key = common_key(child.key());
    if (copy->key == nullptr) copy->key = append_text(cursor.characters, child.key());
    if (!is_container(child)) {
      copy->data = append_text(cursor.characters, child.text());
    } else {
      if (parts_[inner].shared != nullptr) {
        copy->data = parts_[inner].shared->data;
      } else {
        fill(child, inner, *copy, cursor);
      }
      inner = parts_[inner].end;
    }
    ++copy;
  }
}

/// Returns null if there is no room. A key that has a place keeps it, so plan() and fill() agree.
const char* DocumentPool::common_key(std::string_view key) {
  if (key.empty()) return "";
  std::string_view& known = keys_[mix(0, key) % slots];
  if (known.empty() && key.size() <= std::min(longest_common_key, key_bytes - key_text_size_)) {
    char* end = key_text_.get() + key_text_size_;
    known = {append_text(end, key), key.size()};
    key_text_size_ += key.size();
  }
  return known == key ? known.data() : nullptr;
}

}  // namespace scoria::host

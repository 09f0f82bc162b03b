#include "base/json/document.hpp"

#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

namespace scoria::host {

Document Document::copy_of(Value value) {
  return DocumentBuilder().copy(value).finish();
}

uint32_t DocumentBuilder::store(std::string_view characters) {
  const auto offset = static_cast<uint32_t>(characters_.size());
  characters_ += characters;
  return offset;
}

DocumentBuilder& DocumentBuilder::key(std::string_view name) {
  if (name.size() > std::numeric_limits<uint16_t>::max())
    throw std::length_error("a key is over 64 KiB long");
  next_.key = store(name);
  next_.key_size = static_cast<uint16_t>(name.size());
  return *this;
}

DocumentBuilder& DocumentBuilder::scalar(uint16_t kind, std::string_view spelling) {
  next_.kind = kind;
  next_.data = store(spelling);
  next_.size = static_cast<uint32_t>(spelling.size());
  open_.push_back(std::exchange(next_, {}));
  return *this;
}

DocumentBuilder& DocumentBuilder::begin(uint16_t kind) {
  next_.kind = kind;
  parents_.push_back(open_.size());
  open_.push_back(std::exchange(next_, {}));
  return *this;
}

DocumentBuilder& DocumentBuilder::end() {
  const auto parent = open_.begin() + static_cast<std::ptrdiff_t>(parents_.back());
  parents_.pop_back();
  parent->data = static_cast<uint32_t>(closed_.size());
  parent->size = static_cast<uint32_t>(open_.end() - parent - 1);
  closed_.insert(closed_.end(), parent + 1, open_.end());
  open_.erase(parent + 1, open_.end());
  return *this;
}

DocumentBuilder& DocumentBuilder::copy(Value value) {
  if (!value.is_object() && !value.is_array()) return scalar(value.kind(), value.text());
  begin(value.kind());
  for (const Value child : value) key(child.key()).copy(child);
  return end();
}

Document DocumentBuilder::finish() {
  if (open_.size() != 1 || !parents_.empty())
    throw std::logic_error("a document needs exactly one whole value");
  closed_.push_back(open_.front());
  if (std::max(characters_.size(), closed_.size()) > std::numeric_limits<uint32_t>::max()) {
    throw std::length_error("a document is over 4 GiB long");
  }

  // The characters follow the values in the same block.
  const size_t count = closed_.size();
  const auto block =
      std::make_shared_for_overwrite<scoria_value[]>(count + characters_.size() / sizeof(scoria_value) + 1);
  scoria_value* values = block.get();
  const auto* characters =
      static_cast<const char*>(std::memcpy(values + count, characters_.data(), characters_.size()));
  for (size_t i = 0; i < count; ++i) {
    const Entry& entry = closed_[i];
    const void* data = entry.kind >= SCORIA_ARRAY ? static_cast<const void*>(values + entry.data)
                                                  : static_cast<const void*>(characters + entry.data);
    values[i] = {characters + entry.key, data, entry.size, entry.key_size, entry.kind};
  }
  reset();
  return Document({block, values + count - 1});
}

void DocumentBuilder::reset() {
  characters_.clear();
  closed_.clear();
  open_.clear();
  parents_.clear();
  next_ = {};
}

bool same_value(Value a, Value b, std::span<const std::string> ignored_keys) {
  if (a.kind() != b.kind() || a.text() != b.text()) return false;
  if (a.begin() == b.begin() && a.end() == b.end()) return true;  // A scalar, or a part that they share.
  const auto counts = [&](Value member) {
    return std::ranges::find(ignored_keys, member.key()) == ignored_keys.end();
  };
  auto left = a.begin();
  auto right = b.begin();
  while (true) {
    left = std::find_if(left, a.end(), counts);
    right = std::find_if(right, b.end(), counts);
    if (left == a.end() || right == b.end()) return left == a.end() && right == b.end();
    if ((*left).key() != (*right).key() || !same_value(*left++, *right++, ignored_keys)) return false;
  }
}

namespace {

void append_size(std::string& signature, size_t size) {
  constexpr size_t more = 0x80;
  for (; size >= more; size /= more) signature += static_cast<char>(more + size % more);
  signature += static_cast<char>(size);
}

}  // namespace

void append_signature(std::string& signature, std::string_view words) {
  signature += 't';
  append_size(signature, words.size());
  signature += words;
}

void append_signature(std::string& signature, Value value) {
  signature += static_cast<char>('0' + value.kind());
  if (value.is_scalar()) append_signature(signature, value.text());
  if (!value.is_object() && !value.is_array()) return;
  append_size(signature, value.size());
  for (const Value child : value) {
    append_signature(signature, child.key());
    append_signature(signature, child);
  }
}

}  // namespace scoria::host

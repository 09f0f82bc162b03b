#include "base/file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "scoria/text.hpp"

namespace scoria::host {
namespace {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

FileContents unreadable_file() {
  return {{Status::Fault, std::generic_category().message(errno)}, {}};
}

FileContents oversized_file(size_t limit) {
  const std::string size = limit >> 30 > 0 ? concat(limit >> 30, " GiB") : concat(limit >> 20, " MiB");
  return {Status::no("it is larger than " + size), {}};
}

FileContents read_up_to(std::FILE* stream, size_t count, size_t expected_size) {
  std::string bytes;
  bytes.reserve(expected_size + json_padding);
  std::array<char, size_t{1} << 16> block;
  while (const size_t size =
             std::fread(block.data(), 1, std::min(block.size(), count - bytes.size()), stream))
    bytes.append(block.data(), size);
  if (std::ferror(stream) != 0) return unreadable_file();
  return {{}, std::move(bytes)};
}

}  // namespace

std::string FileContents::failure_of(const std::filesystem::path& file) const {
  if (kind == No) return file.string() + message.substr(std::string_view("it").size());
  return concat("cannot read ", file.string(), ": ", message);
}

FileContents read_stream(std::FILE* stream, size_t limit, size_t expected_size) {
  if (expected_size > limit) return oversized_file(limit);
  FileContents contents = read_up_to(stream, limit, expected_size);
  if (contents.bytes.size() == limit && std::fgetc(stream) != EOF) return oversized_file(limit);
  return contents;
}

FileContents read_file(const std::filesystem::path& file, size_t limit) {
  const OpenFile stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!stream) return unreadable_file();
  std::error_code has_no_size;
  const size_t size = std::filesystem::file_size(file, has_no_size);
  return read_stream(stream.get(), limit, has_no_size ? 0 : size);
}

FileContents read_file_start(const std::filesystem::path& file, size_t count) {
  const OpenFile stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  return stream ? read_up_to(stream.get(), count, 0) : unreadable_file();
}

}  // namespace scoria::host

#include "base/file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <optional>

#include "base/carry_over.hpp"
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

// A pipe can be read only once, so what it held is carried over in case the process starts again.
constexpr std::string_view pipe_records = "pipe";

/// Returns an empty text for a file that can be read again.
std::string pipe_name(const struct stat& status) {
  const bool once = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode);
  return once ? concat(status.st_dev, ":", status.st_ino) : "";
}

std::optional<FileContents> read_before_restart(const std::string& pipe) {
  if (pipe.empty()) return std::nullopt;
  std::vector<CarriedRecord>& records = carried_over(pipe_records);
  const auto record = std::ranges::find(records, pipe, [](const CarriedRecord& each) { return each[0]; });
  if (record == records.end()) return std::nullopt;
  FileContents contents{{}, std::move((*record)[1])};
  records.erase(record);
  return contents;
}

}  // namespace

std::string FileContents::failure_of(const std::filesystem::path& file) const {
  if (kind == No) return file.string() + message.substr(std::string_view("it").size());
  return concat("cannot read ", file.string(), ": ", message);
}

FileContents read_stream(std::FILE* stream, size_t limit, size_t expected_size) {
  if (expected_size > limit) return oversized_file(limit);
  struct stat status {};
  const std::string pipe = fstat(fileno(stream), &status) == 0 ? pipe_name(status) : "";
  if (std::optional<FileContents> earlier = read_before_restart(pipe)) return std::move(*earlier);
  FileContents contents = read_up_to(stream, limit, expected_size);
  if (contents.bytes.size() == limit && std::fgetc(stream) != EOF) return oversized_file(limit);
  if (!pipe.empty() && contents.ok()) carry_over(pipe_records, {pipe, contents.bytes});
  return contents;
}

FileContents read_file(const std::filesystem::path& file, size_t limit) {
  // Opening a named pipe again would wait for another writer.
  if (struct stat status{}; stat(file.c_str(), &status) == 0) {
    if (std::optional<FileContents> earlier = read_before_restart(pipe_name(status)))
      return std::move(*earlier);
  }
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

// Reads a file into memory, up to a limit.
#pragma once

#include <cstdio>
#include <filesystem>

#include "base/status.hpp"

namespace scoria::host {

/// The bytes of a regular file have this much spare capacity, which saves the JSON parser a copy.
inline constexpr size_t json_padding = 64;

/// The kind is No for a file beyond the limit, and Fault, with the system's words, for an unreadable one.
struct FileContents : Status {
  std::string bytes;

  /// Words the failure as a sentence that names the file.
  std::string failure_of(const std::filesystem::path& file) const;
};

/// Messages give `limit` in whole MiB or GiB, so it should be a multiple of one of those.
FileContents read_file(const std::filesystem::path& file, size_t limit);
FileContents read_stream(std::FILE* stream, size_t limit, size_t expected_size = 0);

/// Reads the first `count` bytes, or all of a shorter file.
FileContents read_file_start(const std::filesystem::path& file, size_t count);

}  // namespace scoria::host

#include "core/loader/plugin_file.hpp"

#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "base/file.hpp"
#include "core/loader/containment/watchdog.hpp"
#include "core/loader/tables.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_plugin_bytes = size_t{2} << 30;

/// Such a file finds its libraries beside itself, so it must be loaded from its own folder.
bool uses_origin(std::string_view bytes) {
  return bytes.find("$ORIGIN") != std::string_view::npos || bytes.find("${ORIGIN}") != std::string_view::npos;
}

/// Returns an empty path if the system has no executable files in memory.
std::filesystem::path copy_to_memory(const std::filesystem::path& file, std::string_view bytes) {
  const int copy = memfd_create(file.filename().c_str(), MFD_CLOEXEC);
  if (copy < 0) return {};
  // A debugger that attaches later would take /proc/self for its own.
  std::filesystem::path name = std::filesystem::canonical("/proc/self") / "fd" / std::to_string(copy);
  if (write(copy, bytes.data(), bytes.size()) == std::ssize(bytes) && access(name.c_str(), X_OK) == 0)
    return name;
  close(copy);
  return {};
}

/// The dynamic linker hands out a loaded library again for the same spelling, even if its file was replaced.
std::filesystem::path respelled(const std::filesystem::path& file, size_t variant) {
  std::filesystem::path name = file.parent_path();
  for (size_t i = 0; i < variant; ++i) name /= ".";
  return name / file.filename();
}

}  // namespace

std::string file_version(const std::filesystem::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return {};
  return concat(status.st_dev, ":", status.st_ino, ":", status.st_size, ":", status.st_mtim.tv_sec, ".",
                status.st_mtim.tv_nsec);
}

/// The dynamic linker maps a file that was only partly copied, and then crashes on it.
void check_header(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw LoadError(std::generic_category().message(errno));
  ElfW(Ehdr) header{};
  stream.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!stream || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    throw LoadError("it is not a shared object");
  }
  const bool same_layout = header.e_ehsize == sizeof header;
  const size_t least_size = header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
  if (same_layout && std::filesystem::file_size(file) < least_size) throw LoadError("it is cut short");
}

std::filesystem::path private_copy(const std::filesystem::path& file, const std::string& version) {
  // A copy is never closed. Some libraries never unload, and a later copy with the same descriptor number
  // would be taken for them.
  static std::mutex mutex;
  static std::map<std::string, std::filesystem::path> names;
  static std::map<std::filesystem::path, size_t> spellings;
  const std::lock_guard lock(mutex);
  if (const auto known = names.find(version); known != names.end()) return known->second;

  const FileContents contents = read_file(file, most_plugin_bytes);
  if (!contents.ok()) throw LoadError(contents.message);
  if (file_version(file) != version) throw LoadError("it is still being written");
  std::filesystem::path name;
  if (!is_traced() && !uses_origin(contents.bytes)) name = copy_to_memory(file, contents.bytes);
  if (name.empty()) name = respelled(file, spellings[file]++);
  return names[version] = name;
}

}  // namespace scoria::host

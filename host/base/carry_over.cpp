#include "base/carry_over.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace scoria::host {
namespace {

// A record is its number of fields, its kind and its fields. Each text follows its size.
int carry_descriptor = -1;

bool write_carried(const void* data, size_t size) {
  for (const char* rest = static_cast<const char*>(data); size > 0;) {
    const ssize_t written = write(carry_descriptor, rest, size);
    if (written <= 0) return false;
    rest += written;
    size -= static_cast<size_t>(written);
  }
  return true;
}

bool read_carried(void* data, size_t size) {
  for (char* rest = static_cast<char*>(data); size > 0;) {
    const ssize_t got = read(carry_descriptor, rest, size);
    if (got <= 0) return false;
    rest += got;
    size -= static_cast<size_t>(got);
  }
  return true;
}

bool write_field(std::string_view field) {
  const size_t size = field.size();
  return write_carried(&size, sizeof size) && write_carried(field.data(), size);
}

bool read_field(std::string& field) {
  size_t size = 0;
  if (!read_carried(&size, sizeof size)) return false;
  field.resize(size);
  return read_carried(field.data(), size);
}

}  // namespace

int open_carry_over(int inherited) {
  const int opened = inherited >= 0 ? inherited : memfd_create("scoria-restart", MFD_CLOEXEC);
  // It must not take the place of a standard stream that is closed.
  carry_descriptor = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(opened);
  lseek(carry_descriptor, 0, SEEK_SET);
  std::string kind;
  for (size_t count = 0; read_carried(&count, sizeof count) && read_field(kind);) {
    CarriedRecord record(count);
    if (std::ranges::all_of(record, read_field)) carried_over(kind).push_back(std::move(record));
  }
  return carry_descriptor;
}

bool carry_over(std::string_view kind, std::initializer_list<std::string_view> fields) {
  const size_t count = fields.size();
  return carry_descriptor >= 0 && write_carried(&count, sizeof count) && write_field(kind) &&
         std::ranges::all_of(fields, write_field);
}

std::vector<CarriedRecord>& carried_over(std::string_view kind) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<CarriedRecord>> records;
  const std::lock_guard lock(mutex);
  return records[std::string(kind)];
}

}  // namespace scoria::host

#include "core/loader/library.hpp"

#include <mutex>
#include <set>

#include <boost/dll/shared_library.hpp>

#include "core/loader/containment/incident.hpp"
#include "core/loader/containment/restart.hpp"
#include "core/loader/crash_reporter.hpp"
#include "core/loader/plugin_file.hpp"
#include "core/loader/tables.hpp"

namespace scoria::host {
namespace {

namespace dll = boost::dll;
namespace fs = std::filesystem;

bool has(const fs::file_status& status, fs::perms permission) {
  return (status.permissions() & permission) != fs::perms::none;
}

/// Whoever can write to a folder can replace its files, unless it is sticky.
void check_folder(const fs::path& folder) {
  const fs::file_status status = fs::status(folder);
  if (has(status, fs::perms::others_write) && !has(status, fs::perms::sticky_bit)) {
    throw LoadError(concat("its folder ", folder.string(),
                           " is world-writable, so anyone could replace it; run chmod o-w on the folder"));
  }
}

void check_permissions(const fs::path& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (error) throw LoadError(error.message());
  if (!fs::is_regular_file(status)) throw LoadError("it is not a regular file");
  if (has(status, fs::perms::others_write)) {
    throw LoadError("it is world-writable, so anyone could put code into the scheduler; run chmod o-w on it");
  }
  // A link can be replaced too, and so can each file that it leads to.
  fs::path step = file;
  check_folder(step.parent_path());
  while (fs::is_symlink(step)) {
    step = step.parent_path() / fs::read_symlink(step);
    check_folder(step.parent_path());
  }
}

/// Takes the words of dlerror, less the path that they start with, out of the brackets in Boost's message.
std::string linker_words(std::string_view wrapped, const fs::path& file) {
  constexpr std::string_view opening = "(dlerror system message: ";
  const size_t start = wrapped.find(opening);
  if (start == std::string_view::npos) return std::string(wrapped);
  std::string_view words = wrapped.substr(start + opening.size());
  words = words.substr(0, words.rfind(')'));
  const std::string own_path = concat(file.string(), ": ");
  return std::string(words.substr(words.starts_with(own_path) ? own_path.size() : 0));
}

std::unique_ptr<dll::shared_library> open_library(const fs::path& file, const char* version) {
  check_permissions(file);
  check_header(file);
  const fs::path name = containment() == Containment::Server ? private_copy(file, version) : file;
  try {
    const Subject subject{version};
    const RunningCall running(lasting_name(file.string()), static_initialisers, &subject);
    // Lazy binding would turn an undefined symbol into a crash in the middle of scheduling.
    return std::make_unique<dll::shared_library>(name, dll::load_mode::rtld_now | dll::load_mode::rtld_local);
  } catch (const std::system_error& error) {
    throw LoadError(linker_words(error.what(), name));
  }
}

scoria_plugin enter(const dll::shared_library& handle, const fs::path& file, const char* version) {
  if (!handle.has(entry_symbol)) {
    throw LoadError(concat("it is not a Scoria plugin: it does not export ", entry_symbol));
  }
  const auto& entry = handle.get<decltype(scoria_plugin_entry)>(entry_symbol);
  const scoria_plugin* theirs = nullptr;
  try {
    const Subject subject{version};
    const RunningCall running(lasting_name(file.string()), entry_symbol, &subject);
    theirs = entry(SCORIA_ABI_MAJOR, SCORIA_ABI_MINOR);
  } catch (...) {
    throw LoadError(concat("it failed in ", entry_symbol, ": ", escaped_exception()));
  }
  if (theirs == nullptr) {
    throw LoadError(concat("it does not serve ABI major ", SCORIA_ABI_MAJOR, ", which this host needs"));
  }
  const auto plugin = copy_table<scoria_plugin>(theirs);
  if (plugin.abi_major != SCORIA_ABI_MAJOR) {
    throw LoadError(
        concat("it is built for ABI major ", plugin.abi_major, ", and this host needs ", SCORIA_ABI_MAJOR));
  }
  require(plugin.create, "plugin", "create");
  require(plugin.destroy, "plugin", "destroy");
  require(plugin.extension, "plugin", "extension");
  return plugin;
}

}  // namespace

Library::Library(const fs::path& file)
    : file_(fs::absolute(file)),
      version_(lasting_name(file_version(file_))),
      handle_(open_library(file_, version_)),
      plugin_(enter(*handle_, file_, version_)),
      description_(read_description(plugin_)) {}

Library::~Library() {
  const Subject subject{version_};
  const RunningCall running(lasting_name(file_.string()), static_destructors, &subject);
  handle_.reset();
}

void Library::pin() const {
  static std::mutex mutex;
  static auto& pinned = *new std::set<std::shared_ptr<dll::shared_library>>;
  const std::lock_guard lock(mutex);
  pinned.insert(handle_);
}

}  // namespace scoria::host

#include "tools/scaffold/project.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "scoria/text.hpp"
#include "tools/scaffold/sdk_files.hpp"

namespace scoria::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view templates = "templates/";
constexpr std::string_view common = "common";

/// The folder below templates/ that has the file. Empty for a file of the SDK itself.
std::string_view kind_of(const SdkFile& file) {
  return file.path.starts_with(templates) ? split(file.path, '/')[1] : "";
}

std::set<std::string_view> kinds() {
  std::set<std::string_view> found;
  for (const SdkFile& file : sdk_files()) found.insert(kind_of(file));
  found.erase("");
  found.erase(common);
  return found;
}

void check_kind(const std::string& kind) {
  if (kinds().contains(kind)) return;
  throw InputError(concat("plugin new: unknown kind ", json_string(kind), " (the kinds are ", project_kinds(),
                          ")", suggestion_from(kind, kinds())));
}

/// The name becomes part of the names of a container, an image, resources and annotations.
void check_name(const std::string& name) {
  constexpr size_t longest = 40;
  const bool well_formed =
      !name.empty() && name.size() <= longest && name.front() >= 'a' && name.back() != '-' &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  if (well_formed) return;
  throw InputError(
      concat("plugin new: the name cannot be ", json_string(name), "; use up to ", longest,
             " small letters, digits and inner hyphens, starting with a letter, as in acme-npu"));
}

void check_folder(const fs::path& folder) {
  if (!fs::exists(fs::symlink_status(folder))) return;
  if (fs::is_directory(folder) && fs::is_empty(folder)) return;
  throw InputError(concat("plugin new: ./", folder.string(), " exists and is not an empty folder"));
}

std::string with_name(std::string_view text, std::string_view name) {
  constexpr std::string_view mark = "@NAME@";
  std::string result;
  for (size_t at = text.find(mark); at != std::string_view::npos; at = text.find(mark)) {
    result.append(text.substr(0, at)).append(name);
    text.remove_prefix(at + mark.size());
  }
  return result.append(text);
}

void write_file(const fs::path& file, std::string_view text) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (!error) {
    std::ofstream stream(file, std::ios::binary);
    if (!(stream << text).flush()) error.assign(errno, std::generic_category());
  }
  if (error) throw std::runtime_error(concat("cannot write ", file.string(), ": ", error.message()));
}

}  // namespace

std::string project_kinds() {
  return listed(kinds());
}

void write_project(const NewProject& project) {
  check_kind(project.kind);
  check_name(project.name);
  const fs::path folder = project.name;
  check_folder(folder);
  for (const SdkFile& file : sdk_files()) {
    const std::string_view kind = kind_of(file);
    if (kind == common || kind == project.kind) {
      write_file(folder / file.path.substr(templates.size() + kind.size() + 1),
                 with_name(file.text, project.name));
    } else if (kind.empty() && project.with_sdk) {
      write_file(folder / "sdk" / file.path, file.text);
    }
  }
}

}  // namespace scoria::host

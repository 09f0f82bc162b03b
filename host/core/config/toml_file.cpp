#include "core/config/toml_file.hpp"

#include "base/file.hpp"
#include "base/input_error.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

constexpr size_t max_file_bytes = size_t{1} << 20;
/// TOML++ limits nested values, but recurses without a limit on the parts of dotted keys.
constexpr ptrdiff_t max_dots = 10'000;

}  // namespace

std::string read_toml_text(const std::filesystem::path& file, std::string_view lead) {
  FileContents contents = read_file(file, max_file_bytes);
  if (!contents.ok()) throw InputError(concat(lead, contents.failure_of(file)));
  return std::move(contents.bytes);
}

toml::table parse_toml(std::string_view toml_text, const std::string& name) {
  if (toml_text.starts_with("\xFF\xFE") || toml_text.starts_with("\xFE\xFF")) {
    throw InputError(concat(name, ":1: the file is in UTF-16; TOML must be saved as UTF-8"));
  }
  if (std::ranges::count(toml_text, '.') > max_dots) {
    throw InputError(
        concat(name, ": the file has over ", max_dots, " dots, so its keys could nest too deeply"));
  }
  try {
    return toml::parse(toml_text, name);
  } catch (const toml::parse_error& error) {
    throw InputError(concat(name, ":", error.source().begin.line, ": not valid TOML: ", error.description()));
  }
}

}  // namespace scoria::host

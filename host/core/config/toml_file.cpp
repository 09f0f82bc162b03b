#include "core/config/toml_file.hpp"

#include <cerrno>
#include <fstream>

#include "base/input_error.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

constexpr size_t max_file_bytes = size_t{1} << 20;
/// TOML++ limits nested values, but recurses without a limit on the parts of dotted keys.
constexpr ptrdiff_t max_dots = 10'000;

}  // namespace

std::string read_toml_text(const std::filesystem::path& file, std::string_view lead) {
  std::ifstream stream(file, std::ios::binary);
  std::string content(max_file_bytes + 1, '\0');
  stream.read(content.data(), static_cast<std::streamsize>(content.size()));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(
        concat(lead, "cannot read ", file.string(), ": ", std::generic_category().message(errno)));
  }
  content.resize(static_cast<size_t>(stream.gcount()));
  if (content.size() > max_file_bytes) throw InputError(concat(lead, file.string(), " is larger than 1 MiB"));
  return content;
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

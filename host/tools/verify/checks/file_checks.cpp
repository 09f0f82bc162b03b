// Checks the plugin's file without loading it.
#include "tools/verify/checks/checks.hpp"

#include "tools/verify/check.hpp"
#include "tools/verify/elf_file.hpp"

namespace scoria::host::verify {
namespace {

constexpr std::string_view entry_name = "scoria_plugin_entry";

/// The names on the lines of image-SYSTEM.txt that start with this word.
std::vector<std::string_view> in_image(std::string_view word) {
  std::vector<std::string_view> names;
  for (const std::string_view line : split(image_text(), '\n')) {
    if (line.starts_with(word)) names.push_back(trim(line.substr(word.size())));
  }
  return names;
}

/// GLIBC_2.36 is of the family GLIBC, and has two numbers. GLIBC_PRIVATE has none.
struct SymbolVersion {
  explicit SymbolVersion(std::string_view name) : family(name.substr(0, name.find('_'))) {
    for (const std::string_view part : split(name.substr(std::min(family.size() + 1, name.size())), '.')) {
      if (const std::optional<int> number = parse_integer<int>(part)) numbers.push_back(*number);
    }
  }

  std::string_view family;
  std::vector<int> numbers;
};

/// The image's newest version of the same family, if that is not enough.
std::optional<std::string_view> outdated_for(std::string_view needed) {
  const SymbolVersion wanted(needed);
  std::optional<std::string_view> newest;
  for (const std::string_view name : in_image("version")) {
    if (name == needed) return std::nullopt;
    const SymbolVersion offered(name);
    if (offered.family != wanted.family || offered.numbers.empty()) continue;
    if (!wanted.numbers.empty() && wanted.numbers <= offered.numbers) return std::nullopt;
    newest = name;
  }
  return newest;
}

std::string check_elf(const std::filesystem::path& file) {
  const ElfHeader header = read_elf_header(file);
  if (!header.is_shared) fail("it is not a shared object; link it with -shared, as scoria_add_plugin() does");
  if (header.has_our_layout) read_elf_links(file);
  return "a shared object";
}

std::string check_architecture(const std::filesystem::path& file) {
  std::string ours = read_elf_header("/proc/self/exe").architecture;
  const std::string theirs = read_elf_header(file).architecture;
  if (theirs != ours) {
    fail("it is built for ", theirs, ", and this host for ", ours, "; build it for ", ours,
         ", or verify it with a scoria for ", theirs);
  }
  return ours;
}

std::string check_exports(const std::filesystem::path& file) {
  std::vector<std::string> others;
  for (ElfExport& symbol : read_elf_links(file).exports) others.push_back(std::move(symbol.name));
  if (std::erase(others, entry_name) == 0) fail("it does not export ", entry_name);
  // Some linkers add these to every file.
  for (const std::string_view name : {"_init", "_fini", "_edata", "_end", "__bss_start"})
    std::erase(others, name);
  if (!others.empty()) {
    fail("beside ", entry_name, " it exports ", abridged(listed(others)),
         "; link it with the SDK's exports.map, as scoria_add_plugin() does");
  }
  return concat("only ", entry_name);
}

std::string check_unique_symbols(const std::filesystem::path& file) {
  std::vector<std::string> unique;
  for (ElfExport& symbol : read_elf_links(file).exports) {
    if (symbol.is_unique) unique.push_back(std::move(symbol.name));
  }
  if (!unique.empty()) {
    fail("it would share the STB_GNU_UNIQUE symbols ", abridged(listed(unique)),
         " with other plugins; compile it with -fno-gnu-unique, as scoria_add_plugin() does");
  }
  return "none";
}

std::string check_libraries(const std::filesystem::path& file) {
  const std::vector<std::string> needed = read_elf_links(file).libraries;
  std::vector<std::string_view> lacking;
  std::vector<std::string_view> unpromised;
  for (const std::string_view name : needed) {
    const bool is_linker = name.starts_with("ld-linux") || name.starts_with("ld64.so");
    if (is_linker || std::ranges::count(in_image("runtime"), name) != 0) continue;
    (std::ranges::count(in_image("library"), name) != 0 ? unpromised : lacking).push_back(name);
  }
  if (!lacking.empty()) fail("the host's image lacks ", listed(lacking), "; link that statically");
  if (needed.empty()) return "none";
  return concat(listed(needed), unpromised.empty() ? "" : "; a later image may lack ", listed(unpromised));
}

std::string check_library_versions(const std::filesystem::path& file) {
  std::vector<std::string> too_new;
  for (const auto& [name, symbol] : read_elf_links(file).versions) {
    if (const std::optional<std::string_view> newest = outdated_for(name)) {
      too_new.push_back(
          concat(name, symbol.empty() ? "" : " for ", symbol, " (the host's image has ", *newest, ")"));
    }
  }
  if (!too_new.empty())
    fail("it needs ", listed(too_new), "; build it on ", in_image("system").front(), " or an older system");
  return "none is newer than the host's image has";
}

}  // namespace

std::vector<Check> file_checks() {
  return {reading("elf", check_elf, ""),         reading("architecture", check_architecture),
          reading("exports", check_exports),     reading("unique-symbols", check_unique_symbols),
          reading("libraries", check_libraries), reading("library-versions", check_library_versions)};
}

}  // namespace scoria::host::verify

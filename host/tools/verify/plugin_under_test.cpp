#include "tools/verify/plugin_under_test.hpp"

#include "base/input_error.hpp"
#include "base/text.hpp"
#include "core/loader/search_path.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/elf_file.hpp"

namespace scoria::host::verify {
namespace {

/// Looks for a name like "example.com/rack". Paths of source files have no dot before their first slash.
bool is_qualified_name(std::string_view word) {
  const size_t slash = word.find('/');
  const size_t dot = word.find('.');
  return dot > 0 && dot < slash && slash == word.rfind('/') && slash < word.size() - 1 && slash > dot + 2 &&
         std::isalpha(word[0]) != 0 && std::isalpha(word[slash + 1]) != 0;
}

std::vector<std::string> keys_in(const std::filesystem::path& file) {
  constexpr size_t most = 64;
  const auto is_part = [](char letter) { return is_alnum_or({&letter, 1}, "./-_"); };
  const std::string bytes = contents_of(file);
  std::vector<std::string> keys;
  for (size_t slash = bytes.find('/'); slash != std::string::npos && keys.size() < most;) {
    size_t start = slash;
    size_t end = slash;
    while (start > 0 && is_part(bytes[start - 1])) --start;
    while (is_part(bytes[end])) ++end;
    const std::string word = bytes.substr(start, end - start);
    if (bytes[end] == '\0' && is_qualified_name(word) && std::ranges::count(keys, word) == 0)
      keys.push_back(word);
    slash = bytes.find('/', end);
  }
  return keys;
}

/// Returns the first backend of the built-in configuration, if it is installed.
std::vector<PluginEntry> any_backend() {
  const PluginEntry first = load_config(std::nullopt).devices.at(0);
  for (const std::filesystem::path& file : SearchPath({}).installed()) {
    if (file.stem() == first.name) return {first};
  }
  return {};
}

}  // namespace

PluginUnderTest::PluginUnderTest(const Inputs& inputs)
    : inputs_(inputs),
      monitor_(inputs.entry.path),
      library_(inputs.entry.path),
      keys_(keys_in(inputs.entry.path)) {
  try {
    LoneInstance lone(inputs.entry);
    hooks_ = lone.instance.offered_hooks();
    const std::optional<scoria_score> score = lone.instance.table<scoria_score>(SCORIA_SCORE);
    const std::optional<scoria_quota> quota = lone.instance.table<scoria_quota>(SCORIA_QUOTA);
    const bool reads_offers = (score && score->rank != nullptr) || (quota && quota->wants_placement != 0);
    if (reads_offers && !offers(SCORIA_DEVICE)) backends_ = any_backend();
  } catch (const InputError& error) {
    if (!inputs.entry.arguments.root().empty()) throw;
    fail(error.what(), "; set it with --arg KEY=VALUE");
  }
}

Config PluginUnderTest::config(const Document& arguments) const {
  Config config{.devices = backends_};
  (offers(SCORIA_DEVICE) ? config.devices : config.plugins).emplace_back(inputs_.entry).arguments = arguments;
  return config;
}

std::string PluginUnderTest::run_check(const std::function<std::string(PluginUnderTest&)>& check) {
  std::string exercised;
  try {
    exercised = check(*this);
  } catch (const std::runtime_error&) {
    monitor_.expect_no_fault();  // A fault is the likely cause of the error.
    throw;
  }
  monitor_.expect_no_fault();
  return exercised;
}

}  // namespace scoria::host::verify

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "cli/command.hpp"
#include "scoria/text.hpp"
#include "tools/scenario/scenario.hpp"

namespace scoria::host {
namespace {

std::vector<std::filesystem::path> scenarios_in(const std::vector<std::string>& folders) {
  std::vector<std::filesystem::path> scenarios;
  for (const std::string& folder : folders) {
    const std::vector<std::filesystem::path> found = find_scenarios(folder);
    if (found.empty())
      throw InputError(concat("no scenario in ", folder, ": no folder there has an expect.toml"));
    scenarios.insert(scenarios.end(), found.begin(), found.end());
  }
  return scenarios;
}

}  // namespace

void test(CommandLine& line) {
  std::vector<std::string> plugin_dirs;
  std::vector<std::string> folders;
  line.option("plugin-dir", "DIR", "Search this folder for plugins first; may be repeated", plugin_dirs);
  line.operands("FOLDER", folders);
  line.footnote("A scenario is a folder with cluster.yaml, scoria.toml and expect.toml.");
  if (!line.parse()) return;

  // After a typing error, an installed plugin of the same name would be tested instead.
  for (const std::string& folder : plugin_dirs) {
    std::error_code unreadable;
    if (!std::filesystem::is_directory(folder, unreadable)) {
      throw InputError(concat("test: --plugin-dir \"", folder, "\" is not a folder"));
    }
  }

  const std::vector<std::filesystem::path> scenarios = scenarios_in(folders);
  size_t failed = 0;
  for (const std::filesystem::path& scenario : scenarios) {
    const std::vector<std::string> unmet = run_scenario(scenario, {plugin_dirs.begin(), plugin_dirs.end()});
    failed += unmet.empty() ? 0 : 1;
    print(concat(unmet.empty() ? "ok    " : "FAIL  ", printable(scenario.string()), "\n"));
    for (const std::string& words : unmet) print(concat("      ", printable(words), "\n"));
  }
  if (failed > 0) throw std::runtime_error(concat(failed, " of ", scenarios.size(), " scenarios failed"));
  print(concat(scenarios.size(), " of ", scenarios.size(), " scenarios passed\n"));
}

}  // namespace scoria::host

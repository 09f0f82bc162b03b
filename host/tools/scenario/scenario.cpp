#include "tools/scenario/scenario.hpp"

#include "base/input_error.hpp"
#include "tools/scenario/expectations.hpp"
#include "tools/scenario/scenario_cluster.hpp"

namespace scoria::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view cluster_file = "cluster.yaml";
constexpr std::string_view config_file = "scoria.toml";
constexpr std::string_view expect_file = "expect.toml";

/// A misnamed expect.toml must be an error, not a scenario less.
bool is_scenario(const fs::path& folder) {
  return fs::exists(folder / expect_file) ||
         (fs::exists(folder / cluster_file) && fs::exists(folder / config_file));
}

void add_scenarios_below(const fs::path& folder, std::vector<fs::path>& found) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory()) continue;
    if (is_scenario(entry)) {
      found.push_back(entry);
    } else if (!entry.is_symlink()) {  // A link could lead in a circle.
      add_scenarios_below(entry, found);
    }
  }
}

/// Returns the unmet expectations.
std::vector<std::string> take_step(const ScenarioStep& step, ScenarioCluster& cluster) {
  for (const auto& [place, match] : step.deletions) {
    if (const Status status = cluster.remove(match); !status.ok())
      return {concat(place, ": ", status.message)};
  }
  if (!step.files.empty()) cluster.apply(step.files);
  if (step.restart) cluster.restart();
  cluster.schedule();
  if (step.wait > 0) cluster.wait(step.wait);
  return find_unmet(step.expected, cluster.outcome());
}

}  // namespace

std::vector<fs::path> find_scenarios(const fs::path& folder) {
  std::vector<fs::path> found;
  try {
    if (!folder.empty() && is_scenario(folder)) return {folder};
    add_scenarios_below(folder, found);
  } catch (const fs::filesystem_error& error) {
    const fs::path& place = error.path1().empty() ? folder : error.path1();
    throw InputError(
        concat("cannot look for scenarios in \"", place.string(), "\": ", error.code().message()));
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> run_scenario(const fs::path& folder, const std::vector<fs::path>& plugin_dirs) {
  const ScenarioScript script = read_script(folder / expect_file);
  Config config = load_config(folder / config_file);
  config.plugin_dirs.insert(config.plugin_dirs.begin(), plugin_dirs.begin(), plugin_dirs.end());

  ScenarioCluster cluster(std::move(config));
  cluster.simulate((folder / cluster_file).string());
  std::vector<std::string> unmet = find_unmet(script.at_first, cluster.outcome());
  // After a failure, the later steps would only report what follows from it.
  for (auto step = script.steps.begin(); unmet.empty() && step != script.steps.end(); ++step)
    unmet = take_step(*step, cluster);
  return unmet;
}

}  // namespace scoria::host

#include "cli/commands.hpp"
#include "report/outcome_json.hpp"
#include "report/outcome_table.hpp"
#include "sim/simulation.hpp"
#include "sim/sources.hpp"

namespace scoria::host {
namespace {

/// Freeing a large cluster record by record takes a fifth of the whole run, so that is left to the system.
[[gnu::used]] const Simulation* kept_until_exit = nullptr;

}  // namespace

void simulate(CommandLine& line) {
  std::optional<std::filesystem::path> config;
  Sources sources;
  std::string format;
  line.config_option(config);
  line.option("filename,f", "FILE", "Manifests: a file, a folder, or - for standard input", sources.files);
  line.option("kubeconfig", "FILE", "Start from this live cluster, and write nothing to it",
              sources.kubeconfig);
  line.choice("output,o", {"table", "json"}, "The form of the result", format);
  if (!line.parse()) return;

  auto simulation = std::make_unique<Simulation>(load_config(config));
  simulation->load(read_sources(sources, simulation->reader().kinds()));
  simulation->run();
  print((format == "json" ? render_json : render_table)(simulation->outcome()));
  kept_until_exit = simulation.release();
}

}  // namespace scoria::host

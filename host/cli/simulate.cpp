#include "cli/commands.hpp"
#include "cli/flags/simulation_options.hpp"
#include "cli/support/batch_heap.hpp"
#include "server/report/view.hpp"
#include "tools/simulate/outcome_text.hpp"
#include "tools/simulate/simulation.hpp"

namespace scoria::host {
namespace {

/// Freeing a large cluster record by record takes a fifth of the whole run, so that is left to the system.
[[gnu::used]] const Simulation* kept_until_exit = nullptr;

}  // namespace

void simulate(CommandLine& line) {
  SimulationOptions options(line);
  std::string format;
  line.choice("output,o", {"table", "json", "html"}, "The form of the result", format);
  if (!line.parse()) return;

  use_batch_heap();
  auto simulation = std::make_unique<Simulation>(load_config(options.config));
  if (options.webhook) simulation->use_webhook();
  simulation->load(read_sources(options.sources, simulation->reader().kinds()));
  simulation->run();
  const Outcome outcome = simulation->outcome();
  if (format == "html") {
    write_view(ClusterSnapshot(simulation->cluster()), &outcome, print);
  } else if (format == "json") {
    write_json(outcome, print);
  } else {
    print(render_table(outcome));
  }
  kept_until_exit = simulation.release();
}

}  // namespace scoria::host

#include "cli/commands.hpp"
#include "cli/flags/simulation_options.hpp"
#include "cli/support/batch_heap.hpp"
#include "tools/simulate/explanation.hpp"

namespace scoria::host {

void explain(CommandLine& line) {
  std::string target;
  line.operand("NAMESPACE/NAME", target);
  SimulationOptions options(line);
  if (!line.parse()) return;

  use_batch_heap();
  Simulation simulation(load_config(options.config));
  const std::vector<Manifest> manifests = read_sources(options.sources, simulation.reader().kinds());
  if (options.webhook) simulation.use_webhook();
  simulation.load(manifests);
  const size_t slash = target.find('/');
  const std::string namespace_name = slash == std::string::npos ? "default" : target.substr(0, slash);
  print(run_and_explain(simulation, namespace_name, target.substr(slash + 1)));
}

}  // namespace scoria::host

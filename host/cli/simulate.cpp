#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/flags/duration_flag.hpp"
#include "cli/flags/simulation_options.hpp"
#include "cli/support/batch_heap.hpp"
#include "server/polling/polled_data.hpp"
#include "server/report/view.hpp"
#include "tools/simulate/outcome_text.hpp"
#include "tools/simulate/running_clock.hpp"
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
  std::string span;
  line.option("for", "DURATION", "Let the clock run so long: pods end at their limits, and time-outs fire",
              span);
  bool poll = false;
  line.flag("poll", "Ask the URLs that plugins name, such as the Prometheus of usage", poll);
  if (!line.parse()) return;
  const Millis duration = span.empty() ? 0 : duration_of_flag("simulate: --for", span);

  use_batch_heap();
  auto simulation = std::make_unique<Simulation>(load_config(options.config));
  if (options.webhook) simulation->use_webhook();
  std::vector<Manifest> manifests = read_sources(options.sources, simulation->reader().kinds());
  const std::vector<PolledUrl>& urls = simulation->hooks().sources;
  if (poll) {
    std::ranges::move(poll_sources(urls), std::back_inserter(manifests));
  } else if (const std::vector<std::string_view> names = unpolled_sources(urls, manifests); !names.empty()) {
    spdlog::warn("the input has no PolledData for {}; --poll asks for it", listed(names));
  }
  simulation->load(manifests);
  const UsageHistory history = span.empty() ? UsageHistory() : run_clock(*simulation, manifests, duration);
  manifests = std::vector<Manifest>();  // The files' text need not stay in memory beside the result.
  simulation->run();
  const Outcome outcome = simulation->outcome();
  if (format == "html") {
    const Cluster& cluster = simulation->cluster();
    write_view({ClusterSnapshot(cluster), CardSummary(cluster), history, &outcome}, print);
  } else if (format == "json") {
    write_json(outcome, print);
  } else {
    print(render_table(outcome));
  }
  kept_until_exit = simulation.release();
}

}  // namespace scoria::host

#include "tools/scenario/scenario_cluster.hpp"

#include "base/nearest_name.hpp"
#include "tools/simulate/manifest_sources.hpp"
#include "tools/simulate/running_clock.hpp"

namespace scoria::host {

ScenarioCluster::ScenarioCluster(Config config) : config_(std::move(config)) {
  start();
}

void ScenarioCluster::start() {
  simulation_ = std::make_unique<Simulation>(config_);
  simulation_->on_load = [this](const InputObject& object, Millis now) { return store_.note(object, now); };
  simulation_->on_decision = [this](const Decision& decision) { store_.note(decision); };
}

void ScenarioCluster::simulate(const std::string& file) {
  apply({file});
  simulation_->run();
}

void ScenarioCluster::apply(const std::vector<std::string>& files) {
  store_.write_back(*simulation_);
  const ObjectReader& reader = simulation_->reader();
  simulation_->load(store_.with_earlier_classes(read_sources({.files = files}, reader.kinds()), reader));
  // A pod that is applied again must have its node back before the scheduler looks at it.
  store_.write_pods(*simulation_);
}

Status ScenarioCluster::remove(const std::string& glob) {
  store_.write_back(*simulation_);
  if (store_.remove(glob, *simulation_)) return {};
  return Status::no(concat("no object to delete matches \"", glob, "\"", suggestion(glob, store_.titles())));
}

void ScenarioCluster::restart() {
  store_.write_back(*simulation_);
  Simulation::Surroundings surroundings = std::move(*simulation_).stop();
  // The old plugins go first, so that their files are unloaded and their static variables start afresh.
  simulation_.reset();
  start();
  simulation_->resume(std::move(surroundings));
  store_.list_to(*simulation_);
}

void ScenarioCluster::wait(Millis duration) {
  store_.write_back(*simulation_);
  run_clock(*simulation_, store_.manifests_at(simulation_->cluster().now()), duration);
  schedule();
}

}  // namespace scoria::host

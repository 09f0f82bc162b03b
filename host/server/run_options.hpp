// All that `scoria run` is told.
#pragma once

#include <chrono>
#include <functional>

#include "core/config/config.hpp"
#include "k8s/auth/settings.hpp"
#include "server/http/endpoints.hpp"
#include "server/report/stored_state.hpp"

namespace scoria::host {

struct ConfigSource {
  /// This is called at the start and for each reload. It throws InputError.
  std::function<Config()> load;
  /// A change to one of these, or to one of the running Config::files, brings a reload.
  std::vector<std::filesystem::path> files;
};

struct ElectionSettings {
  std::string lease_name = "scoria";
  std::string lease_namespace;  ///< An empty name stands for the pod's, or the kubeconfig's.
  /// How long the others wait after the last renewal that they saw.
  std::chrono::milliseconds lease_duration = std::chrono::seconds(15);
  /// How long the leader goes on writing after its last renewal.
  std::chrono::milliseconds renew_deadline = std::chrono::seconds(10);
  std::chrono::milliseconds retry_period = std::chrono::seconds(2);
};

struct RunOptions {
  ConfigSource config;
  /// This is called once the configuration has been found good. It throws kube::ConfigError.
  std::function<kube::Settings()> connection;
  ListenAddress listen;
  std::optional<ListenAddress> health;  ///< A second address, for probes alone.
  EndpointOptions disclosure;
  std::optional<ElectionSettings> election;  ///< Without it, this instance always leads.
  StatePlace state;  ///< An empty namespace stands for the pod's, or the kubeconfig's.
};

}  // namespace scoria::host

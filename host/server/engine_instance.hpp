// All that depends on the configuration and does no I/O. A reload or a change of leader replaces it whole.
#pragma once

#include "core/loader/loaded_plugins.hpp"
#include "k8s/objects/reread.hpp"
#include "server/engine_driver.hpp"

namespace scoria::host {

struct EngineInstance {
  /// With the plugins that another instance has `loaded` for the same configuration, it opens no file. Throws
  /// InputError.
  EngineInstance(const Env& env, Config configuration, const LoadedPlugins* loaded = nullptr)
      : config(std::move(configuration)), plugins(config, cluster, loaded), driver(env, engine) {
    plugins.time_calls();
  }

  /// Fills a new instance from the documents that `old` holds, which the two then share.
  void take_over(EngineInstance& old, TransferScope scope) {
    // The clock stands still meanwhile, or the new engine would take that time for a gap in the accounts.
    old.driver.catch_up();
    engine.take_over(old.engine, scope, [&] {
      reread(old.cluster, reader, [this](Change change) { engine.apply(std::move(change)); });
    });
  }

  const Config config;
  Cluster cluster{config.settings};
  LoadedPlugins plugins;
  Engine engine{cluster, plugins.hooks(), config.settings};
  EngineDriver driver;
  ObjectReader reader{cluster.resources, plugins.hooks().kinds};
};

}  // namespace scoria::host

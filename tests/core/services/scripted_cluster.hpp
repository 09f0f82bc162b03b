// A cluster with the default configuration and plugins/scripted.cpp.
#pragma once

#include <gmock/gmock.h>

#include "support/test_cluster.hpp"

namespace scoria::host {

constexpr Millis one_minute = 60'000;

class ScriptedCluster : public TestCluster {
 public:
  /// `settings` are lines of the table [scheduler], and `arguments` are the members of the plugin's table.
  explicit ScriptedCluster(std::string_view settings = "", std::string_view arguments = "")
      : TestCluster(concat("extends = \"default\"\n[scheduler]\n", settings,
                           "\n[[plugin]]\nname = \"scripted\"\npath = \"", TEST_PLUGINS,
                           "/scripted.so\"\nargs = {", arguments, "}")) {
    script("");
  }

  /// `lines` are the members of a YAML flow mapping.
  void script(std::string_view lines) {
    apply(concat("{apiVersion: v1, kind: Namespace, metadata: {name: script, annotations: {", lines, "}}}"));
  }

  Millis now() { return simulation().cluster().now(); }
  /// Returns a line of the script that holds a time this far ahead.
  std::string in(std::string_view key, Millis delay) { return concat(key, ": '", now() + delay, "'"); }
  Engine& engine() { return simulation().engine(); }
  UpkeepHook& plugin() { return *simulation().hooks().upkeeps.back(); }

  /// Returns what the plugin has last noted under this word.
  std::string seen(std::string_view what) {
    for (const PluginMetric& metric : plugin().metrics()) {
      if (metric.labels.at(1).second == what) return metric.labels.at(0).second;
    }
    return "";
  }

  /// Lets time pass as a server does, which wakes only at the engine's deadlines. Returns how often it woke.
  int sleep(Millis duration) {
    const Millis end = now() + duration;
    int wakings = 0;
    for (settle(); engine().next_deadline().value_or(unknown_end) <= end; settle(), ++wakings)
      advance(*engine().next_deadline() - now());
    advance(end - now());
    return wakings;
  }

  std::vector<Eviction> evictions() {
    std::vector<Eviction> all;
    for (const Decision& decision : settle())
      all.insert(all.end(), decision.evictions.begin(), decision.evictions.end());
    return all;
  }
};

}  // namespace scoria::host

// Loads the plugin under test in the process of one check.
#pragma once

#include "core/config/config.hpp"
#include "core/loader/instance.hpp"
#include "k8s/objects/manifests.hpp"
#include "tools/verify/monitor.hpp"

namespace scoria::host::verify {

/// The options, as the parent process has read them.
struct Inputs {
  PluginEntry entry;
  uint64_t seed = 0;
  std::vector<Manifest> samples;
};

/// An instance by itself, over an empty cluster.
struct LoneInstance {
  explicit LoneInstance(const PluginEntry& entry)
      : instance(std::make_unique<Library>(entry.path), entry, cluster, hooks) {}

  Cluster cluster{Settings{}};
  Hooks hooks;
  Instance instance;
};

/// The plugin's file stays loaded for the whole check, and so do its statics.
class PluginUnderTest {
 public:
  /// Throws InputError if the plugin refuses arguments that the user gave.
  explicit PluginUnderTest(const Inputs& inputs);

  const Inputs& inputs() const { return inputs_; }
  const Library& library() const { return library_; }
  Monitor& monitor() { return monitor_; }

  const std::vector<std::string>& hooks() const { return hooks_; }
  bool offers(std::string_view hook) const { return std::ranges::count(hooks_, hook) != 0; }

  /// Loads the plugin alone, with these arguments. One that is shown cards gets a backend to offer it some.
  Config config(const Document& arguments) const;

  /// The strings in its file that could be keys of labels or annotations, and so what it may read.
  const std::vector<std::string>& keys() const { return keys_; }

  /// Runs a check, which any fault fails.
  std::string run_check(const std::function<std::string(PluginUnderTest&)>& check);

 private:
  const Inputs& inputs_;
  Monitor monitor_;
  Library library_;
  std::vector<std::string> hooks_;
  std::vector<PluginEntry> backends_;
  std::vector<std::string> keys_;
};

}  // namespace scoria::host::verify

// Finds the old schedulers' settings among files and objects.
#pragma once

#include <map>

#include "server/compat/program.hpp"

namespace scoria::host::migrate {

/// A configuration file, bare or from a ConfigMap.
struct SourceFile {
  Place place() const { return {manifest, manifest.root()}; }

  Manifest manifest;
  std::string name;        ///< Its key in the ConfigMap, or its file's name.
  std::string config_map;  ///< Empty if it is bare.
};

/// All functions throw InputError.
struct ImportSources {
  /// A file, a folder, or `-` for standard input.
  void read(const std::string& path);
  void parse(const std::string& name, std::string contents);

  bool empty() const;

  std::vector<SourceFile> volcano_confs;
  std::vector<SourceFile> device_files;
  std::vector<SourceFile> profiles;  ///< Of the kube-scheduler in HAMi's pod.
  std::optional<Program> volcano;
  std::optional<Program> hami;
  std::optional<Program> kube_scheduler;  ///< The one beside `hami`.
  std::map<std::string, size_t> skipped;  ///< How many objects of each kind.
};

}  // namespace scoria::host::migrate

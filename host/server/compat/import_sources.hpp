// Finds the old schedulers' settings among files and objects.
#pragma once

#include <map>

#include "server/compat/program.hpp"

namespace scoria::host::migrate {

/// Holds a configuration file, bare or from a ConfigMap.
struct SourceFile {
  Place place() const { return {manifest, manifest.root()}; }

  Manifest manifest;
  std::string name;        ///< It is the key in the ConfigMap, or the file's name.
  std::string config_map;  ///< It is empty for a bare file.
};

/// All functions throw InputError.
struct ImportSources {
  /// Reads a file, a folder, or `-` for standard input.
  void read(const std::string& path);
  void parse(const std::string& name, std::string contents);

  bool empty() const;

  std::vector<SourceFile> volcano_confs;
  std::vector<SourceFile> device_files;
  std::vector<SourceFile> profiles;  ///< They configure the kube-scheduler in HAMi's pod.
  std::optional<Program> volcano;
  std::optional<Program> hami;
  std::optional<Program> kube_scheduler;  ///< It runs in the same pod as `hami`.
  std::map<std::string, size_t> skipped;  ///< It counts the unused objects of each kind.
};

}  // namespace scoria::host::migrate

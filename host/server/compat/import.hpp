// Turns the configuration of Volcano's scheduler, HAMi's, or both into Scoria's.
#pragma once

#include <filesystem>
#include <functional>

#include "server/compat/import_sources.hpp"

namespace scoria::host::migrate {

struct ImportOptions {
  std::vector<std::filesystem::path> plugin_dirs;
  /// The import then goes on without something whose loss could misplace pods.
  bool allow_missing = false;
  /// This scheduler name is added after the old scheduler's own.
  std::string further_name;
  /// Returns the JSON of a ConfigMap that Volcano would read from the cluster, or nothing if it is absent.
  std::function<std::optional<std::string>(const std::string& namespace_name, const std::string& name)> fetch;
};

struct Imported {
  std::string toml;                ///< The loader has accepted this text.
  std::vector<std::string> notes;  ///< Each names something that was left behind, the gravest first.
};

/// Throws InputError.
Imported import_configuration(ImportSources sources, const ImportOptions& options);

/// Returns the notes on vc-scheduler's flags alone. Throws InputError.
std::vector<std::string> review_volcano_flags(Program program, const ImportOptions& options);

}  // namespace scoria::host::migrate

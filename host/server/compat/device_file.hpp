// Imports device-config.yaml, in HAMi's dialect or Volcano's.
#pragma once

#include "server/compat/draft.hpp"
#include "server/compat/import_sources.hpp"

namespace scoria::host::migrate {

class DeviceFile {
 public:
  explicit DeviceFile(const SourceFile& file);

  const SourceFile& source() const { return file_; }
  bool is_volcanos() const { return dialect_ == "volcano"; }

  /// Returns whether the plugin is a device backend that has settings here.
  bool configures(const InstalledPlugin& plugin) const;

  /// Gives the loaded backends their arguments, and reports the rest.
  void apply(Draft& draft);

 private:
  void report_section(Value section, Draft& draft);

  SourceFile file_;
  std::string_view dialect_;
  SettingList settings_;  ///< Keys are "section.key", or "section" if that is a list.
};

}  // namespace scoria::host::migrate

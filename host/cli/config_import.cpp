#include <iostream>

#include "cli/command.hpp"
#include "server/compat/import.hpp"

namespace scoria::host {

void config_import(CommandLine& line) {
  std::vector<std::string> files;
  std::vector<std::string> plugin_dirs;
  migrate::ImportOptions options{.further_name = "scoria"};
  line.operands("FILE", files);
  line.flag("allow-missing", "Go on without a filter, a device backend or a setting that they need",
            options.allow_missing);
  line.option("plugin-dir", "DIR", "A folder with more plugins; may be repeated", plugin_dirs);
  if (!line.parse()) return;

  for (const std::string& folder : plugin_dirs)
    options.plugin_dirs.push_back(std::filesystem::absolute(folder));
  migrate::ImportSources sources;
  for (const std::string& file : files) sources.read(file);
  const migrate::Imported imported = migrate::import_configuration(std::move(sources), options);
  for (const std::string& note : imported.notes) std::cerr << concat("note: ", note, "\n");
  print(imported.toml);
}

}  // namespace scoria::host

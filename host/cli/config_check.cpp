#include "cli/command.hpp"
#include "core/loader/loaded_plugins.hpp"

namespace scoria::host {
namespace {

std::string count_of(size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

void config_check(CommandLine& line) {
  std::string file;
  line.operand("FILE", file);
  if (!line.parse()) return;

  const Config config = load_config(file);
  Cluster cluster(config.settings);
  const LoadedPlugins plugins(config, cluster);
  print(concat(file, " is valid: ", count_of(config.plugins.size(), "plugin"), ", ",
               count_of(config.devices.size(), "device backend"), ", ",
               count_of(cluster.chips.size(), "chip model"), "\n"));
}

}  // namespace scoria::host

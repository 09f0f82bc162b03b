#include "cli/command.hpp"
#include "core/config/config.hpp"

namespace scoria::host {

void config_default(CommandLine& line) {
  if (line.parse()) print(default_config_text());
}

}  // namespace scoria::host

#include "cli/command.hpp"
#include "scoria/abi/module.h"
#include "scoria/text.hpp"

namespace scoria::host {

void version(CommandLine& line) {
  if (!line.parse()) return;
  print(concat("scoria ", SCORIA_VERSION, " (plugin ABI ", SCORIA_ABI_MAJOR, ".", SCORIA_ABI_MINOR, ")\n"));
}

}  // namespace scoria::host

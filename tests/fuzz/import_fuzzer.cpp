// Volcano's and HAMi's configuration: any bytes are refused as bad input, or become TOML that loads.
#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "core/config/config.hpp"
#include "server/compat/import.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace scoria::host;
  spdlog::set_level(spdlog::level::off);
  std::string toml;
  try {
    migrate::ImportSources sources;
    sources.parse("f", std::string(data, data + size));
    toml = migrate::import_configuration(std::move(sources), {.allow_missing = true}).toml;
  } catch (const InputError&) {
    return 0;
  }
  parse_config(toml, "imported.toml");
  return 0;
}

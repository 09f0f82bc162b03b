// Lists the built-in checks, in groups that each have a file. docs/verify.md says what each demands.
#pragma once

#include "tools/verify/plugin_under_test.hpp"

namespace scoria::host::verify {

struct Check {
  std::string name;
  std::string depends_on;  ///< An earlier check that must have passed, if any.
  std::function<std::string(const Inputs&)> run;
};

/// Makes a check that only reads the plugin's file.
Check reading(std::string name, std::string (*check)(const std::filesystem::path&),
              std::string depends_on = "elf");
/// Makes a check that loads the plugin.
Check loading(std::string name, const std::function<std::string(PluginUnderTest&)>& check,
              std::string depends_on = "load");

std::vector<Check> file_checks();
std::vector<Check> protocol_checks();
std::vector<Check> node_checks();
std::vector<Check> job_checks();
std::vector<Check> clock_checks();
std::vector<Check> service_checks();
std::vector<Check> device_checks();
std::vector<Check> policy_checks();

/// Returns the built-in copy of image-SYSTEM.txt.
std::string_view image_text();

}  // namespace scoria::host::verify

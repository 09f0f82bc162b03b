#include "base/input_error.hpp"
#include "tools/scenario/scenario.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/checks/plugin_checks.hpp"

namespace scoria::host::verify {

std::string check_scenario(PluginUnderTest& tested, const std::filesystem::path& folder) {
  const PluginEntry& entry = tested.inputs().entry;
  try {
    const std::vector<std::string> unmet = run_scenario(folder, {entry.path.parent_path()});
    if (!unmet.empty()) fail(listed(unmet, "; "));
  } catch (const InputError& error) {
    fail(error.what());  // The plugin may be the cause, and the other results are still wanted.
  }
  if (tested.monitor().answering_hooks().empty())
    skip("it never asks this file anything; its scoria.toml must name ", entry.name);
  return "every expectation is met";
}

}  // namespace scoria::host::verify

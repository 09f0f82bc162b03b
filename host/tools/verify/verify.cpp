#include "tools/verify/verify.hpp"

#include <spdlog/spdlog.h>

#include <fstream>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/nearest_name.hpp"
#include "tools/scenario/scenario.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/isolation.hpp"

namespace scoria::host::verify {
namespace {

namespace fs = std::filesystem;

std::vector<Check> built_in_checks() {
  std::vector<Check> all;
  for (const auto group : {file_checks, protocol_checks, node_checks, job_checks, clock_checks,
                           service_checks, device_checks, policy_checks})
    std::ranges::move(group(), std::back_inserter(all));
  return all;
}

std::string check_scenario(PluginUnderTest& tested, const fs::path& folder) {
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

void add_scenarios(const std::string& path, std::vector<Check>& checks) {
  const std::vector<fs::path> folders = find_scenarios(path);
  if (folders.empty()) throw InputError(concat("there is no scenario in ", path));
  for (const fs::path& folder : folders) {
    checks.push_back(loading(concat("scenario:", folder.string()),
                             [folder](PluginUnderTest& tested) { return check_scenario(tested, folder); }));
  }
}

/// A word that is no TOML value is a string, whose quotes the shell has taken.
Document parse_argument_value(std::string_view key, std::string_view value) {
  try {
    const Config config = parse_config(concat("[[plugin]]\nname = 'any'\nargs.value = ", value), "TOML");
    return Document::copy_of(config.plugins.at(0).arguments.root()["value"]);
  } catch (const InputError& error) {
    if (value.find_first_of("\"'[{") != 0) return json(json_string(value));
    const std::string_view words = error.what();
    throw InputError(concat("--arg ", key, words.substr(std::min(words.find(": "), words.size()))));
  }
}

Inputs read_inputs(const Options& options) {
  std::error_code error;
  if (!fs::is_regular_file(options.file, error) || !std::ifstream(options.file)) {
    throw InputError(concat("cannot read ", options.file.string(), ": ",
                            error ? error.message() : "it is not a file that may be read"));
  }
  Inputs inputs{.entry = {.name = options.file.stem().string(),
                          .path = fs::absolute(options.file),
                          .place = options.file.string()},
                .seed = options.seed};
  for (const std::string_view setting : options.arguments) {
    const size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string_view::npos)
      throw InputError(concat("--arg takes KEY=VALUE, not \"", setting, '"'));
    const std::string_view key = trim(setting.substr(0, equals));
    inputs.entry.arguments = with_field(inputs.entry.arguments.root(), {key},
                                        parse_argument_value(key, trim(setting.substr(equals + 1))).root());
    inputs.entry.argument_places.emplace(key, "--arg");
  }
  for (const std::string& path : options.samples) read_manifests(path, inputs.samples);
  return inputs;
}

/// The check of that name, after those that it rests on.
std::vector<Check> leading_to(std::string name, const std::vector<Check>& all) {
  std::vector<Check> chain;
  while (!name.empty()) {
    const auto check = std::ranges::find(all, name, &Check::name);
    if (check == all.end())
      throw InputError(concat("unknown check \"", name, '"', suggestion_from(name, all, &Check::name)));
    chain.insert(chain.begin(), *check);
    name = check->depends_on;
  }
  return chain;
}

}  // namespace

Check reading(std::string name, std::string (*check)(const fs::path&), std::string depends_on) {
  return {std::move(name), std::move(depends_on),
          [check](const Inputs& inputs) { return check(inputs.entry.path); }};
}

Check loading(std::string name, const std::function<std::string(PluginUnderTest&)>& check,
              std::string depends_on) {
  return {std::move(name), std::move(depends_on), [check](const Inputs& inputs) {
            // The checks provoke warnings by the hundred.
            if (!spdlog::should_log(spdlog::level::debug)) spdlog::set_level(spdlog::level::off);
            return PluginUnderTest(inputs).run_check(check);
          }};
}

std::vector<Result> run_checks(const Options& options) {
  const Inputs inputs = read_inputs(options);
  std::vector<Check> checks = built_in_checks();
  for (const std::string& path : options.scenarios) add_scenarios(path, checks);
  if (!options.only.empty()) checks = leading_to(options.only, checks);

  std::vector<Result> results;
  for (const Check& check : checks) {
    const auto prerequisite = std::ranges::find(results, check.depends_on, &Result::check);
    if (prerequisite == results.end() || prerequisite->verdict == Verdict::Passed) {
      results.push_back(run_isolated(check.name, options.timeout, [&] { return check.run(inputs); }));
    } else {
      results.push_back({check.name, Verdict::Skipped,
                         prerequisite->verdict == Verdict::Failed
                             ? concat("it needs ", prerequisite->check, " to pass")
                             : prerequisite->detail});
    }
  }
  std::erase_if(results, [&](const Result& result) {
    return !options.only.empty() && result.check != options.only && result.verdict != Verdict::Failed;
  });
  return results;
}

}  // namespace scoria::host::verify

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/table.hpp"
#include "cli/commands.hpp"
#include "cli/support/shell_word.hpp"
#include "tools/verify/verify.hpp"

namespace scoria::host {
namespace {

using verify::Result;
using verify::Verdict;

std::string_view verdict_name(Verdict verdict) {
  constexpr auto names = std::to_array<std::string_view>({"passed", "failed", "skipped"});
  return names[static_cast<size_t>(verdict)];
}

std::string command_for(const verify::Options& options, const Result& result) {
  std::string command =
      concat("scoria plugin verify ", shell_word(options.file.string()), " --check ",
             shell_word(result.check), " --seed ", options.seed, " --timeout ", options.timeout.count());
  for (const std::string& setting : options.arguments) command += concat(" --arg ", shell_word(setting));
  for (const std::string& path : options.samples) command += concat(" --samples ", shell_word(path));
  for (const std::string& path : options.scenarios) command += concat(" --scenarios ", shell_word(path));
  return command;
}

std::string results_as_json(const verify::Options& options, const std::vector<Result>& results) {
  const auto check = [&](const Result& result) {
    const std::string repeat = result.verdict == Verdict::Failed ? command_for(options, result) : "";
    return JsonObject()
        .text("name", result.check)
        .text("result", verdict_name(result.verdict))
        .text("detail", result.detail)
        .text("repeat", repeat)
        .json();
  };
  return indented(JsonObject()
                      .text("file", options.file.string())
                      .raw("seed", concat(options.seed))
                      .raw("checks", json_array(results, check))
                      .json());
}

std::string results_as_table(const verify::Options& options, const std::vector<Result>& results) {
  Table table({"CHECK", "RESULT", "DETAIL"});
  std::string commands;
  for (const Result& result : results) {
    const bool failed = result.verdict == Verdict::Failed;
    table.add({result.check, failed ? "FAILED" : verdict_name(result.verdict), result.detail});
    if (failed) commands += concat("  ", printable(command_for(options, result)), "\n");
  }
  const auto count = [&](Verdict verdict) {
    return concat(std::ranges::count(results, verdict, &Result::verdict), " ", verdict_name(verdict));
  };
  return concat(table.render(), "\n", count(Verdict::Passed), ", ", count(Verdict::Failed), ", ",
                count(Verdict::Skipped), "\n", commands.empty() ? "" : "\nTo repeat a failure:\n", commands);
}

}  // namespace

void plugin_verify(CommandLine& line) {
  constexpr int64_t longest_timeout = 86'400;
  verify::Options options;
  std::string file;
  std::string output;
  int64_t seed = 1;
  int64_t timeout = 30;
  line.operand("FILE.so", file);
  line.option("check", "NAME", "Run only this check", options.only);
  line.option("seed", "N", "Chooses the nodes and pods that are made (default: 1)", seed);
  line.option("timeout", "SECONDS", "The time that each check has (default: 30)", timeout);
  line.option("samples", "FILE|DIR", "Manifests of nodes, pods and other objects to try too; repeatable",
              options.samples);
  line.option("arg", "KEY=VALUE", "An argument of the plugin, with a TOML value; repeatable",
              options.arguments);
  line.option("scenarios", "DIR", "Scenarios to run, each as a check; repeatable", options.scenarios);
  line.choice("output,o", {"table", "json"}, "The form of the result", output);
  if (!line.parse()) return;
  if (seed < 0) throw InputError("plugin verify: --seed must not be negative");
  if (timeout < 1 || timeout > longest_timeout)
    throw InputError(concat("plugin verify: --timeout must be from 1 to ", longest_timeout));
  options.file = file;
  options.seed = static_cast<uint64_t>(seed);
  options.timeout = std::chrono::seconds(timeout);

  const std::vector<Result> results = verify::run_checks(options);
  print((output == "json" ? results_as_json : results_as_table)(options, results));
  if (const auto failed = std::ranges::count(results, Verdict::Failed, &Result::verdict); failed > 0)
    throw std::runtime_error(concat(file, " failed ", failed, failed == 1 ? " check" : " checks"));
}

}  // namespace scoria::host

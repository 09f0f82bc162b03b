#include "cli/program.hpp"

#include <csignal>

#include <fmt/core.h>

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "cli/commands.hpp"
#include "cli/flags/volcano_flags.hpp"
#include "cli/support/logging.hpp"
#include "core/loader/containment/restart.hpp"
#include "core/loader/crash_reporter.hpp"
#include "k8s/auth/settings.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

using Words = std::vector<std::string>;

constexpr int status_failed = 1;
constexpr int status_bad_input = 2;

bool asks_for_help(std::string_view word) {
  return word == "--help" || word == "-h" || word == "help";
}

std::vector<Command> commands_under(std::string_view prefix) {
  std::vector<Command> found;
  for (const Command& command : commands) {
    if (command.name.starts_with(prefix)) found.push_back(command);
  }
  return found;
}

void print_overview(std::string_view prefix) {
  std::string overview = "Scoria is a Kubernetes scheduler for accelerator clusters.\n\n";
  overview += "Usage: scoria COMMAND [OPTION]...\n       scoria --version\n\nCommands:\n";
  for (const Command& command : commands_under(prefix)) {
    overview += fmt::format("  {:<16}{}\n", command.name, command.summary);
  }
  print(overview + "\n`scoria COMMAND --help` lists a command's options.\n");
}

/// Lets --log-level and --log-format stand before the command's name too.
Words take_leading_options(Words& words) {
  auto end = words.begin();
  while (end != words.end()) {
    const std::string name = end->substr(0, end->find('='));
    const int size = name == *end ? 2 : 1;
    if ((name != "--log-level" && name != "--log-format") || words.end() - end < size) break;
    end += size;
  }
  Words options(words.begin(), end);
  words.erase(words.begin(), end);
  return options;
}

[[noreturn]] void refuse_command(const std::string& name, const std::vector<Command>& candidates) {
  if (name.starts_with('-')) {
    throw InputError(concat("unknown option \"", name, "\" before the command",
                            suggestion(name, {"--help", "--version", "--log-level", "--log-format"})));
  }
  throw InputError(
      concat("unknown command \"", name, "\"", suggestion_from(name, candidates, &Command::name)));
}

/// The other commands exist to find a plugin's faults, or never ask it about a cluster.
Containment containment_of(std::string_view command) {
  if (command == "run" || command == "webhook") return Containment::Server;
  constexpr auto simulating = std::to_array<std::string_view>(
      {"simulate", "explain", "queues", "jobs", "nodes", "snapshot", "replay"});
  return std::ranges::count(simulating, command) > 0 ? Containment::Batch : Containment::None;
}

void dispatch(Words words) {
  const Words as_given = words;
  Words options = take_leading_options(words);
  if (words.empty()) throw InputError("no command given; `scoria --help` lists them");
  // Volcano's Deployment has arguments, but no command.
  if (words[0].starts_with('-') && has_volcano_flags(words)) words.insert(words.begin(), "run");
  if (words[0] == "--version" || (words[0] == "run" && std::ranges::count(words, "--version") != 0)) {
    words = {"version"};
  }

  const bool in_family = !commands_under(words[0] + " ").empty();
  const std::string prefix = in_family ? words[0] + " " : "";
  const auto last = words.begin() + (in_family ? 1 : 0);
  if (last == words.end()) {
    throw InputError(
        concat("`scoria ", words[0], "` needs a second word; `scoria ", prefix, "--help` lists them"));
  }
  if (asks_for_help(*last)) return print_overview(prefix);

  const std::string name = prefix + *last;
  const auto* command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) refuse_command(name, commands_under(prefix));
  options.insert(options.end(), last + 1, words.end());
  enable_restarts(containment_of(name), as_given);
  CommandLine line(*command, std::move(options));
  command->run(line);
}

int report(const std::exception& error, int status) {
  log_failure(error.what());
  return status;
}

}  // namespace

int run_program(Words words) {
  // A closed pipe or socket is then an error to report, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    start_logging();
    watch_plugin_calls();
    dispatch(std::move(words));
    print("");  // Flushes, and notices any earlier write that failed.
    return 0;
  } catch (const InputError& error) {
    return report(error, status_bad_input);
  } catch (const kube::ConfigError& error) {
    return report(error, status_bad_input);
  } catch (const std::exception& error) {
    return report(error, status_failed);
  }
}

}  // namespace scoria::host

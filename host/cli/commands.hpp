// Lists the program's commands, each of which is defined in the file of its name.
#pragma once

#include <array>

#include "cli/command.hpp"

namespace scoria::host {

void run(CommandLine& line);
void config_check(CommandLine& line);
void config_default(CommandLine& line);
void config_import(CommandLine& line);
void explain(CommandLine& line);
void plugin_list(CommandLine& line);
void plugin_new(CommandLine& line);
void plugin_verify(CommandLine& line);
void replay(CommandLine& line);
void simulate(CommandLine& line);
void snapshot(CommandLine& line);
void test(CommandLine& line);
void webhook(CommandLine& line);

/// `scoria --help` lists the commands in this order.
inline constexpr auto commands = std::to_array<Command>({
    {"run", "Schedule a live cluster", run},
    {"simulate", "Schedule manifests, or a copy of a live cluster, without changing anything", simulate},
    {"explain", "Tell why a pod or PodGroup waits, or why it got its node", explain},
    {"snapshot", "Print a live cluster as input for `simulate`, without its secrets", snapshot},
    {"replay", "Play a trace against one or more configurations, and compare them", replay},
    {"test", "Simulate scenario folders, and check what each expects", test},
    {"webhook", "Serve the mutating admission webhook for pods with cards", webhook},
    {"config default", "Print the built-in configuration", config_default},
    {"config check", "Check a configuration, and load its plugins", config_check},
    {"config import", "Print the configuration of Volcano or HAMi as Scoria's", config_import},
    {"plugin list", "Show the installed plugins and device backends, and their arguments", plugin_list},
    {"plugin new", "Start a project for a plugin or device backend of your own", plugin_new},
    {"plugin verify", "Test a plugin or device backend against the rules of the ABI", plugin_verify},
});

}  // namespace scoria::host

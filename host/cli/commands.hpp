// Lists the program's commands, each of which is defined in the file of its name.
#pragma once

#include <array>

#include "cli/command.hpp"

namespace scoria::host {

void run(CommandLine& line);
void completion(CommandLine& line);
void config_check(CommandLine& line);
void config_default(CommandLine& line);
void config_import(CommandLine& line);
void explain(CommandLine& line);
void jobs(CommandLine& line);
void nodes(CommandLine& line);
void plugin_list(CommandLine& line);
void plugin_new(CommandLine& line);
void plugin_verify(CommandLine& line);
void queues(CommandLine& line);
void replay(CommandLine& line);
void simulate(CommandLine& line);
void snapshot(CommandLine& line);
void test(CommandLine& line);
void usage(CommandLine& line);
void version(CommandLine& line);
void webhook(CommandLine& line);

/// `scoria --help` lists the commands in this order.
inline constexpr auto commands = std::to_array<Command>({
    {"run", "Schedule a live cluster", run},
    {"simulate", "Schedule manifests, or a copy of a live cluster, without changing anything", simulate},
    {"explain", "Tell why a pod or a job waits and when it will start, or where it runs", explain},
    {"queues", "Show each queue's use against its share, and who borrows", queues},
    {"jobs", "Show the running jobs, and each waiting job's place, reason and expected start", jobs},
    {"nodes", "Show the free cards by node and model, and the wholly free nodes", nodes},
    {"snapshot", "Print a live cluster as input for `simulate`, without its secrets", snapshot},
    {"usage", "Show who has used how many accelerator-hours, and why the rest were idle", usage},
    {"replay", "Play a trace against one or more configurations, and compare them", replay},
    {"test", "Simulate scenario folders, and check what each expects", test},
    {"webhook", "Serve the mutating admission webhook for pods with cards", webhook},
    {"config default", "Print the built-in configuration", config_default},
    {"config check", "Check a configuration, and load its plugins", config_check},
    {"config import", "Print the configuration of Volcano or HAMi as Scoria's", config_import},
    {"plugin list", "Show the installed plugins and device backends, and their arguments", plugin_list},
    {"plugin new", "Start a project for a plugin or device backend of your own", plugin_new},
    {"plugin verify", "Test a plugin or device backend against the rules of the ABI", plugin_verify},
    {"completion", "Print a script that completes commands and options in bash or zsh", completion},
    {"version", "Print the release and its plugin ABI", version},
});

}  // namespace scoria::host

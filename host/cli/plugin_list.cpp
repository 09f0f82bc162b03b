#include <fmt/core.h>

#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "core/loader/catalog.hpp"

namespace scoria::host {
namespace {

std::string_view kind_of(const InstalledPlugin& plugin) {
  if (!plugin.status.ok()) return "unusable";
  return plugin.is_device() ? "device" : "plugin";
}

std::string argument_json(const ArgumentSpec& argument) {
  return JsonObject()
      .text("name", argument.name)
      .text("type", argument.type_name())
      .raw("default", to_json(argument.default_value.root()))
      .text("summary", argument.summary)
      .text("importedFrom", argument.imported_from)
      .json();
}

std::string plugin_json(const InstalledPlugin& plugin) {
  const PluginDescription& description = plugin.description;
  return JsonObject()
      .text("name", plugin.name)
      .text("kind", kind_of(plugin))
      .flag("configured", plugin.configured)
      .text("id", description.id)
      .text("version", description.version)
      .text("summary", description.summary)
      .text("path", plugin.file.string())
      .raw("hooks", json_array(plugin.hooks, json_string))
      .raw("implements", json_array(description.implements, json_string))
      .raw("arguments", json_array(description.arguments, argument_json))
      .text("error", plugin.status.message)
      .json();
}

/// A default can be a whole table of chip models, which only the JSON form gives in full.
std::string short_default(const ArgumentSpec& argument) {
  constexpr size_t longest = 60;
  const std::string compact = to_json(argument.default_value.root());
  return abridged(compact, longest) + (compact.size() > longest ? " (see -o json)" : "");
}

std::string as_table(const std::vector<InstalledPlugin>& installed) {
  size_t width = std::string_view("NAME").size();
  for (const InstalledPlugin& plugin : installed) width = std::max(width, plugin.name.size());

  std::string table;
  const auto add_line = [&table](const std::string& line) { table += concat(printable(trim(line)), "\n"); };
  const auto add_row = [&](std::string_view name, auto... cells) {
    add_line(fmt::format("{:<{}}  ", name, width) + fmt::format("{:<8}  {:<7}  {:<6}  {}", cells...));
  };
  const auto add_detail = [&](const auto&... parts) {
    table.append(width + 2, ' ');
    add_line(concat(parts...));
  };

  add_row("NAME", "KIND", "VERSION", "IN USE", "SUMMARY");
  for (const InstalledPlugin& plugin : installed) {
    const PluginDescription& description = plugin.description;
    add_row(plugin.name, kind_of(plugin), description.version, plugin.configured ? "yes" : "no",
            description.summary);
    add_detail(plugin.file.string());
    if (!plugin.status.ok()) add_detail("error: ", plugin.status.message);
    for (const ArgumentSpec& argument : description.arguments) {
      add_detail(argument.name, " = ", short_default(argument), "  (", argument.type_name(), ") ",
                 argument.summary);
    }
  }
  return table;
}

}  // namespace

void plugin_list(CommandLine& line) {
  std::optional<std::filesystem::path> config_file;
  std::string output;
  line.config_option(config_file);
  line.choice("output,o", {"table", "json"}, "The form of the result", output);
  if (!line.parse()) return;

  const std::vector<InstalledPlugin> installed = list_installed(load_config(config_file));
  print(output == "json" ? indented(JsonObject().raw("plugins", json_array(installed, plugin_json)).json())
                         : as_table(installed));
}

}  // namespace scoria::host

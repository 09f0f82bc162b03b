#include "tools/inquiry/basis.hpp"

#include <array>

namespace scoria::host {
namespace {

std::string means_of(const Basis& basis) {
  if (basis.configuration == Basis::Configuration::Scheduler)
    return concat("the configuration and holds that the scheduler stored in ", basis.stored_in);
  const std::string_view configuration =
      basis.configuration == Basis::Configuration::File ? "--config" : "the built-in configuration";
  if (!basis.stored_in.empty()) return concat(configuration, " and the holds in ", basis.stored_in);
  return concat(configuration, basis.reads_cluster() ? " and without the scheduler's holds" : "");
}

}  // namespace

std::string Basis::in_words() const {
  constexpr auto inputs = std::to_array<std::string_view>(
      {"the files", "the demo cluster", "a copy of the cluster", "the cluster and the files"});
  std::string words = is_live() ? "States, use and reasons are those that the cluster shows now.\n" : "";
  words +=
      printable(predicts() ? concat(is_live() ? "The rest" : "This", " is predicted from ",
                                    inputs[static_cast<size_t>(objects)], ", with ", means_of(*this), ".")
                           : concat("Nothing is predicted: ", obstacle)) +
      "\n";
  for (const std::string& caveat : caveats) words += printable(caveat) + "\n";
  return words;
}

JsonObject Basis::json() const {
  constexpr auto object_names = std::to_array<std::string_view>({"files", "demo", "live", "live-with-files"});
  constexpr auto configuration_names = std::to_array<std::string_view>({"built-in", "file", "scheduler"});
  return JsonObject()
      .text("objects", object_names[static_cast<size_t>(objects)])
      .text("configuration", configuration_names[static_cast<size_t>(configuration)])
      .flag("holds", !stored_in.empty() && predicts())
      .flag("predicts", predicts())
      .text("obstacle", obstacle)
      .raw("caveats", json_array(caveats, json_string));
}

}  // namespace scoria::host

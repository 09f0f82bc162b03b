#include "core/loader/description.hpp"

#include <array>

#include "base/json/reader.hpp"
#include "core/loader/tables.hpp"

namespace scoria::host {
namespace {

struct ArgumentType {
  std::string_view name;
  uint16_t kind;
};

/// The types are in the order of SCORIA_ARGUMENT_*.
constexpr auto argument_types = std::to_array<ArgumentType>({{"boolean", SCORIA_BOOLEAN},
                                                             {"integer", SCORIA_NUMBER},
                                                             {"number", SCORIA_NUMBER},
                                                             {"string", SCORIA_STRING},
                                                             {"list", SCORIA_ARRAY},
                                                             {"table", SCORIA_OBJECT}});

ArgumentSpec read_argument(const scoria_argument& raw) {
  ArgumentSpec spec{.name = concat(raw.name),
                    .type = raw.type,
                    .default_json = concat(raw.default_json),
                    .summary = concat(raw.summary),
                    .imported_from = concat(raw.imported_from)};
  if (spec.name.empty()) throw LoadError("it describes an argument without a name");
  if (spec.type >= argument_types.size()) {
    throw LoadError(concat("its argument ", spec.name, " has the unknown type ", spec.type));
  }
  spec.default_value = parse_json(spec.default_json).value_or(Document());
  if (!spec.accepts(spec.default_value.root())) {
    throw LoadError(
        concat("the default of its argument ", spec.name, " is no JSON of type ", spec.type_name()));
  }
  return spec;
}

}  // namespace

std::string_view ArgumentSpec::type_name() const {
  return argument_types[type].name;
}

bool ArgumentSpec::accepts(Value value) const {
  return value.kind() == argument_types[type].kind && (type != SCORIA_ARGUMENT_INTEGER || value.integer());
}

PluginDescription read_description(const scoria_plugin& plugin) {
  PluginDescription description{concat(plugin.id), concat(plugin.version), concat(plugin.summary)};
  if (description.id.empty()) throw LoadError("it has no id");

  for (const scoria_argument* raw : items_of(plugin.arguments, plugin.argument_count, "arguments")) {
    ArgumentSpec spec = read_argument(copy_table<scoria_argument>(raw));
    if (std::ranges::count(description.arguments, spec.name, &ArgumentSpec::name) != 0) {
      throw LoadError(concat("it describes the argument ", spec.name, " twice"));
    }
    description.arguments.push_back(std::move(spec));
  }
  for (const scoria_str rule : items_of(plugin.implements, plugin.implements_count, "rules")) {
    description.implements.push_back(concat(rule));
  }
  return description;
}

}  // namespace scoria::host

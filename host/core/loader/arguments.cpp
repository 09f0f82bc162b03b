#include "core/loader/arguments.hpp"

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"

namespace scoria::host {
namespace {

std::string describe(Value value) {
  if (value.kind() == SCORIA_STRING) return concat("the string \"", value.text(), "\"");
  if (value.is_scalar()) return std::string(value.text());
  return value.is_array() ? "a list" : "a table";
}

void check_argument(const PluginEntry& entry, const std::vector<ArgumentSpec>& specs, Value given) {
  const std::string_view name = given.key();
  const auto spec = std::ranges::find(specs, name, &ArgumentSpec::name);
  if (spec == specs.end()) {
    throw InputError(concat(entry.place_of(name), ": unknown argument \"", name, "\" of ", entry.name,
                            specs.empty() ? ", which takes none" : "",
                            suggestion_from(name, specs, &ArgumentSpec::name)));
  }
  if (!spec->accepts(given)) {
    throw InputError(concat(entry.place_of(name), ": argument ", name, " of ", entry.name, " must be ",
                            spec->type == SCORIA_ARGUMENT_INTEGER ? "an " : "a ", spec->type_name(), ", not ",
                            describe(given)));
  }
}

}  // namespace

Document complete_arguments(const PluginEntry& entry, const std::vector<ArgumentSpec>& specs) {
  const Value arguments = entry.arguments.root();
  for (const Value given : arguments) check_argument(entry, specs, given);

  DocumentBuilder builder;
  builder.begin_object();
  for (const ArgumentSpec& spec : specs) {
    const Value given = arguments[spec.name];
    builder.key(spec.name).copy(given ? given : spec.default_value.root());
  }
  return builder.end().finish();
}

}  // namespace scoria::host

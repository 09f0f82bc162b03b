// Describing and reading a backend's arguments.
#pragma once

#include "scoria/kit/device/strings.hpp"
#include "scoria/plugin.hpp"

namespace scoria::device {

inline Argument text_argument(std::string_view name, std::string_view value, std::string_view summary,
                              std::string_view imported_from) {
  return {std::string(name), SCORIA_ARGUMENT_STRING, json_string(value), std::string(summary),
          std::string(imported_from)};
}

/// These three take the section of HAMi's device-config.yaml that has the same setting.
inline Argument count_argument(std::string_view resource, std::string_view section) {
  return text_argument("count_resource", resource, "The resource that counts cards",
                       concat(section, ".resourceCountName"));
}

inline Argument memory_argument(std::string_view resource, std::string_view section) {
  return text_argument("memory_resource", resource, "The resource for a card's memory",
                       concat(section, ".resourceMemoryName"));
}

inline Argument cores_argument(std::string_view resource, std::string_view section) {
  return text_argument("cores_resource", resource, "The resource for a card's cores",
                       concat(section, ".resourceCoreName"));
}

inline Argument factor_argument(std::string_view imported_from) {
  return {"memory_factor", SCORIA_ARGUMENT_INTEGER, "1", "MiB in one unit of the memory resource",
          std::string(imported_from)};
}

inline Argument runtime_class_argument(std::string_view imported_from) {
  return text_argument("runtime_class", "", "The runtime class that the webhook gives pods with cards",
                       imported_from);
}

inline Argument overwrite_env_argument(std::string_view imported_from) {
  return {"overwrite_env", SCORIA_ARGUMENT_BOOLEAN, "false",
          "Whether the webhook hides the cards from containers that ask for none",
          std::string(imported_from)};
}

/// Runs a reader of one argument, so that its refusal names the argument's line.
template <typename Reader>
auto read_argument(Value arguments, std::string_view name, const Reader& reader) {
  try {
    return reader(arguments[name]);
  } catch (const Refusal& refusal) {
    throw BadArgument(name, refusal.what());
  }
}

inline std::string checked_resource(std::string_view name) {
  if (name.find('/') == std::string_view::npos) refuse(excerpt(name), " is not a name like example.com/card");
  return std::string(name);
}

inline std::string resource_from(Value arguments, std::string_view name) {
  return read_argument(arguments, name, [](Value value) { return checked_resource(value.text()); });
}

inline int32_t integer_from(Value arguments, std::string_view name, int32_t lowest, int32_t highest) {
  return static_cast<int32_t>(number_between(arguments, name, lowest, highest));
}

/// As in HAMi's files, 0 means 1.
inline int32_t factor_from(Value arguments) {
  constexpr int32_t largest = 1 << 20;
  return std::max(1, integer_from(arguments, "memory_factor", 0, largest));
}

/// A table within an argument. A key that is not among `known` is refused.
inline Fields table_with(Value table, std::initializer_list<std::string_view> known) {
  for (const Value member : table) {
    if (!table.is_object() || std::find(known.begin(), known.end(), member.key()) != known.end()) continue;
    std::string names;
    for (const std::string_view name : known) names += concat(' ', name);
    refuse("unknown key ", excerpt(member.key()), "; the keys are", names);
  }
  return Fields(table);
}

/// The `commonWord` of a row in a table of chips.
inline std::string word_in(const Fields& row) {
  const std::string_view word = row.string("commonWord");
  if (word.empty() || word.find_first_of(",:;/ ") != std::string_view::npos) {
    refuse("commonWord cannot be ", excerpt(word));
  }
  return std::string(word);
}

inline std::string resource_in(const Fields& row, std::string_view key, std::string_view otherwise) {
  return checked_resource(row.string(key).empty() ? otherwise : row.string(key));
}

}  // namespace scoria::device

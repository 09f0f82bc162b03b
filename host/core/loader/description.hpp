// Checks what a plugin says about itself, and copies it out of the plugin's file.
#pragma once

#include "base/json/document.hpp"
#include "scoria/abi/module.h"

namespace scoria::host {

struct ArgumentSpec {
  std::string name;
  uint32_t type = 0;  ///< It is one of SCORIA_ARGUMENT_*.
  std::string default_json;
  Document default_value;
  std::string summary;
  std::string imported_from;

  std::string_view type_name() const;
  bool accepts(Value value) const;
};

struct PluginDescription {
  std::string id;
  std::string version;
  std::string summary;
  std::vector<ArgumentSpec> arguments;
  std::vector<std::string> implements;
};

/// Throws LoadError.
PluginDescription read_description(const scoria_plugin& plugin);

}  // namespace scoria::host

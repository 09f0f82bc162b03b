// Writes a vendor's new project from sdk/templates/common and sdk/templates/KIND, with @NAME@ filled in.
#pragma once

#include <string>

namespace scoria::host {

struct NewProject {
  std::string kind;
  std::string name;
  bool with_sdk = false;  ///< It gets a copy of the SDK, in sdk/.
};

/// Returns a list such as "device, job-order, predicate".
std::string project_kinds();

/// Writes the folder ./NAME. Throws InputError, before it writes anything, for a bad kind, name or folder.
void write_project(const NewProject& project);

}  // namespace scoria::host

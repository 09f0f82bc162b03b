// What all who carry out binds have in common: asking a bind's hooks, and applying their patches.
#pragma once

#include "core/hooks/hooks.hpp"

namespace scoria::host {

/// The steps of all the bind's hooks as one, with the first objection and the first thing awaited.
BindStep next_steps(const Hooks& hooks, const Bind& bind);
BindStep undo_steps(const Hooks& hooks, const Bind& bind);

/// Ends the bind's hooks, and takes them off its list.
void end_steps(const Hooks& hooks, Bind& bind);

/// Its key in Cluster::observed.
std::string key_of(const ObjectWrite& write);

/// Returns a title such as "PersistentVolumeClaim ml/data".
std::string title_of(const ObjectWrite& write);

/// Returns the object as it was last seen, or null.
const Document* target_of(const Cluster& cluster, const ObjectWrite& write);

/// The last observed object with the patch applied, or why such a write would lead nowhere. It has no
/// document after a deletion.
struct PatchedObject {
  PatchedObject(const Cluster& cluster, const ObjectWrite& write);

  Document document;
  std::string problem;
};

}  // namespace scoria::host

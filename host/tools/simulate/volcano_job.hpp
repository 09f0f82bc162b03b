#pragma once

#include "tools/simulate/object_maker.hpp"
#include "tools/simulate/owner_index.hpp"

namespace scoria::host {

/// Makes the PodGroup and the pods that the input lacks. Throws FieldError.
void expand_volcano_job(const InputObject& job, OwnerIndex& owners, ObjectMaker& maker);

}  // namespace scoria::host

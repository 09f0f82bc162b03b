#pragma once

#include "tools/simulate/family_index.hpp"
#include "tools/simulate/object_maker.hpp"

namespace scoria::host {

/// Makes the PodGroup and the pods that the input lacks. Throws FieldError.
void expand_volcano_job(const InputObject& job, FamilyIndex& family, ObjectMaker& maker);

}  // namespace scoria::host

#pragma once

#include "model/change.hpp"
#include "model/resource_table.hpp"

namespace scoria::host {

/// Throws FieldError.
PodObject read_pod(Meta meta, ResourceTable& table);

}  // namespace scoria::host

// Reads what scheduling needs from a Pod object.
#pragma once

#include "base/json/fields.hpp"
#include "core/model/change.hpp"
#include "core/model/resource_table.hpp"

namespace scoria::host {

/// It reads what it can, so that a bound pod keeps its room whatever is wrong with it. `first` gets the
/// error.
PodObject read_pod(Meta meta, ResourceTable& table, FirstError& first);

}  // namespace scoria::host

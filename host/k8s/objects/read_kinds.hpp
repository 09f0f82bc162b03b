// The built-in kinds other than Pod. All of these throw FieldError.
#pragma once

#include "core/model/change.hpp"
#include "core/model/resource_table.hpp"

namespace scoria::host {

NodeObject read_node(Meta meta, ResourceTable& table);
GroupObject read_volcano_group(Meta meta, ResourceTable& table);
GroupObject read_coscheduling_group(Meta meta, ResourceTable& table);
GroupObject read_kubernetes_group(Meta meta);
QueueObject read_queue(Meta meta, ResourceTable& table);
PriorityClassObject read_priority_class(const Meta& meta);
OwnerObject read_owner(const Meta& meta);

}  // namespace scoria::host

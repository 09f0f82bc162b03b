// Resource lists, and what a pod requests. All of these throw FieldError.
#pragma once

#include "model/resource_table.hpp"
#include "scoria/value.hpp"

namespace scoria::host {

/// With the resources that are listed as zero.
Resources read_resource_list(Value list, ResourceTable& table);

/// Without zeros, and without the keys that only a ResourceQuota understands.
Resources read_needed_resources(Value list, ResourceTable& table);

/// What Kubernetes reserves for the pod on its node, with one of `pods` and no zeros.
Resources read_pod_request(Value pod, ResourceTable& table);

bool is_sidecar(Value init_container);

/// The entry for a container in one of the pod's lists of statuses.
Value status_of(Value container, Value statuses);

}  // namespace scoria::host

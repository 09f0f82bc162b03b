// Resource lists, and what a pod requests. All of these throw FieldError.
#pragma once

#include <map>

#include "core/model/resource_table.hpp"
#include "scoria/value.hpp"

namespace scoria::host {

/// Keeps the resources that are listed as zero.
Resources read_resource_list(Value list, ResourceTable& table);

/// These two leave out zeros, and the keys that only a ResourceQuota understands.
std::vector<UnnumberedAmount> read_needed_amounts(Value list);
Resources read_needed_resources(Value list, ResourceTable& table);

/// What Kubernetes reserves for the pod on its node, with one of `pods` and no zeros.
std::vector<UnnumberedAmount> read_pod_request(Value pod);

/// For a pod that read_pod_request() refuses: the sum of all that its spec asks for anywhere, with an amount
/// that cannot be read taken as all there is. It alone never throws.
std::vector<UnnumberedAmount> most_pod_may_request(Value pod);

bool is_sidecar(Value init_container);

/// One of a pod's lists of statuses, by the containers' names.
class ContainerStatuses {
 public:
  explicit ContainerStatuses(Value list);
  Value of(Value container) const;

 private:
  std::map<std::string_view, Value> by_name_;
};

}  // namespace scoria::host

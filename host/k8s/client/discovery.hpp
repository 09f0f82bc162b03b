// What the server's discovery documents say of a resource. A 404 alone proves nothing, since a proxy or a
// server that is starting sends those too.
#pragma once

#include "k8s/client/paths.hpp"
#include "k8s/client/request.hpp"

namespace scoria::kube {

// Asks for the resources of this one's group and version.
Request resource_list_request(const Resource& resource);
// Asks for all groups and their versions.
Request group_list_request();

// These two are true only for a real answer to the matching request that leaves the resource out.
bool resource_list_lacks(const Response& response, const Resource& resource);
bool group_list_lacks(const Response& response, const Resource& resource);

}  // namespace scoria::kube

// The paths of API resources.
#pragma once

#include <string>
#include <string_view>

namespace scoria::kube {

struct Resource {
  std::string api_version;  // It looks like v1 or scheduling.volcano.sh/v1beta1.
  std::string plural;       // It looks like "pods".
};

// An empty namespace means all of them, or a cluster-scoped resource. Both functions throw
// std::invalid_argument for a name that no object can have and that would address something else:
// an empty one, ".", ".." or one with a slash.
std::string collection_path(const Resource& resource, std::string_view ns = {});
std::string object_path(const Resource& resource, std::string_view ns, std::string_view name,
                        std::string_view subresource = {});

// Appends ?key=value or &key=value, escaped. Does nothing for an empty value.
void add_query(std::string& path, std::string_view key, std::string_view value);

}  // namespace scoria::kube

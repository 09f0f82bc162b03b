// Finds the ConfigMaps of a scheduler's state and daily sums, in a live cluster or among manifests.
#pragma once

#include "base/status.hpp"
#include "k8s/client/request.hpp"
#include "k8s/objects/manifests.hpp"
#include "server/report/stored_state.hpp"

namespace scoria::kube {
class Client;
}

namespace scoria::host {

struct StoredQuery {
  /// It is NAMESPACE/NAME. If it is empty, the only scheduler that has stored anything is meant.
  std::string lease;
  bool with_months = false;
};

/// Sends the request, and polls until it has ended.
kube::Response await_answer(kube::Client& client, kube::Request request);

/// Appends the objects, and says Skip if there are none, or No if they cannot be read or several schedulers
/// have some. Throws InputError if the query is malformed.
Status fetch_stored_objects(kube::Client& client, const StoredQuery& query, std::vector<Manifest>& manifests);

bool is_stored_object(const Manifest& manifest);

/// Appends the objects of one scheduler, and answers like fetch_stored_objects().
Status select_stored_objects(std::span<const Manifest> manifests, const std::string& lease,
                             std::vector<Value>& objects);

/// Returns the ConfigMap of the state, or an absent value. It warns of one that cannot be used.
Value usable_state_in(std::span<const Manifest> manifests);

/// Returns the JSON that a snapshot keeps, which is only what Scoria has written.
std::string redacted_stored_object(Value config_map);

}  // namespace scoria::host

// Checks at start-up that the API server can be reached.
#pragma once

#include <atomic>

#include "k8s/client/client.hpp"

namespace scoria::kube {

// Returns once the server has answered and accepted our credentials, or `stop` is set. Throws
// std::runtime_error if that takes more than a few seconds: at the start, that is more likely a wrong
// setting than an outage.
void make_first_contact(Client& client, const std::atomic<bool>& stop = false);

}  // namespace scoria::kube

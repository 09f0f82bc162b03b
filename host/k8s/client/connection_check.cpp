#include "k8s/client/connection_check.hpp"

namespace scoria::kube {
namespace {

constexpr std::chrono::seconds contact_timeout(5);
constexpr std::chrono::milliseconds between_attempts(500);
constexpr int unauthorized = 401;

}  // namespace

void make_first_contact(Client& client, const std::atomic<bool>& stop) {
  const auto deadline = Client::Clock::now() + contact_timeout;
  std::optional<Response> last;
  Client::Id pending = 0;
  std::function<void()> ask = [&] {
    pending = client.send({.path = "/version", .timeout = contact_timeout}, [&](const Response& response) {
      const bool failing = !response.answered() || response.status >= 500;
      if (failing && Client::Clock::now() + between_attempts < deadline) {
        pending = client.after(between_attempts, ask);
      } else {
        last = response;
      }
    });
  };
  ask();
  while (!last && !stop) client.poll(contact_timeout);
  client.cancel(pending);
  if (!last) return;

  const std::string& server = client.settings().server;
  if (last->status == unauthorized) {
    throw std::runtime_error(server + " does not accept the credentials: " + last->describe());
  }
  if (!last->answered() || last->status >= 500) {
    throw std::runtime_error("cannot reach " + server + ": " + last->describe());
  }
}

}  // namespace scoria::kube

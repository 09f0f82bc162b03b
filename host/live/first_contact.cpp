#include "live/first_contact.hpp"

#include "live/timing.hpp"

namespace scoria::host {
namespace {

constexpr std::chrono::seconds contact_timeout(5);
constexpr Duration between_attempts(500);
constexpr int unauthorized = 401;

}  // namespace

void make_first_contact(kube::Client& client, const std::atomic<bool>& stop) {
  const Moment deadline = Steady::now() + contact_timeout;
  std::optional<kube::Response> last;
  kube::Client::Id pending = 0;
  std::function<void()> ask = [&] {
    pending =
        client.send({.path = "/version", .timeout = contact_timeout}, [&](const kube::Response& response) {
          const bool failing = !response.answered() || response.status >= 500;
          if (failing && Steady::now() < deadline) {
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
    throw std::runtime_error(concat(server, " does not accept the credentials: ", last->describe()));
  }
  if (!last->answered() || last->status >= 500) {
    throw std::runtime_error(concat("cannot reach ", server, ": ", last->describe()));
  }
}

}  // namespace scoria::host

// Single attempts at HTTP requests, on libcurl and epoll. Client adds the policy.
#pragma once

#include <curl/curl.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/descriptor.hpp"
#include "k8s/auth/credentials.hpp"
#include "k8s/auth/server_url.hpp"
#include "k8s/auth/settings.hpp"
#include "k8s/client/request.hpp"

namespace scoria::kube {

// What happens is queued as events, so no caller's code ever runs inside libcurl.
class Transport {
 public:
  struct Event {
    enum class Kind { Opened, Data, Ended };  // Only a stream that was answered 2xx has the first two.
    uint64_t id;
    Kind kind;
    Response response;  // For Data, the body is the next piece.
  };

  // The settings must outlive the transport.
  explicit Transport(const Settings& settings);
  ~Transport();

  // A change applies to attempts that start from now on.
  void use(const Credentials& credentials);
  void trust(std::string authorities);
  const std::string& authorities() const { return authorities_; }

  // The request must live until the attempt ends or is cancelled.
  void start(uint64_t id, const Request& request, bool streaming, std::chrono::milliseconds timeout);
  void cancel(uint64_t id);

  // Does the work that is due, such as sending what was just started.
  void flush();
  // Sleeps through the lull and then until there is I/O or a wake(), and does that I/O.
  void wait(std::chrono::milliseconds max_wait, std::chrono::microseconds lull);
  void wake() const noexcept;

  std::optional<Event> next_event();

 private:
  struct Transfer;
  using List = std::shared_ptr<curl_slist>;

  std::unique_ptr<Transfer> take_transfer();
  void set_route(CURL* easy) const;
  void set_tls(CURL* easy) const;
  const List& headers_for(const Request& request);
  void act(curl_socket_t socket, int readiness);
  void finish(Transfer& transfer, CURLcode code);

  static int on_socket(CURL* easy, curl_socket_t socket, int interest, void* self, void* known) noexcept;
  static int on_sending(void* transfer, char* ip, char* own_ip, int port, int own_port) noexcept;
  static size_t on_header(char* data, size_t unit, size_t size, void* transfer) noexcept;
  static size_t on_body(char* data, size_t unit, size_t size, void* transfer) noexcept;

  const Settings& settings_;
  ServerUrl server_;
  std::string base_url_;
  List connect_to_;
  Credentials credentials_;
  std::string authorities_;
  uint64_t tls_version_ = 0;  // It counts changes of the key pair and of the authorities.
  std::map<std::string, std::map<std::string, List>> headers_;  // The keys are Content-Type and Accept.
  host::Descriptor epoll_;
  host::Descriptor wakeup_;
  std::deque<Event> events_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_;
  std::unordered_map<uint64_t, std::unique_ptr<Transfer>> active_;
  std::vector<std::unique_ptr<Transfer>> spare_;  // These are set up for the next requests.
};

}  // namespace scoria::kube

// Runs one of Scoria's own HTTP servers. It is a header because only those servers link cpp-httplib.
#pragma once

#include <httplib.h>
#include <spdlog/spdlog.h>

#include <future>
#include <system_error>

namespace scoria::kube {

/// Listens, and answers on threads of its own, for as long as it exists.
class HttpServer {
 public:
  /// Port 0 picks a free one. Throws std::runtime_error if it cannot listen.
  HttpServer(httplib::Server& server, const std::string& host, int port) : server_(server) {
    // In place of the library's SO_REUSEPORT, under which a second server would share the port unawares.
    server.set_socket_options([this](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      socket_ = socket;
    });
    errno = 0;
    const int chosen = port == 0 ? server.bind_to_any_port(host) : port;
    const bool bound = port == 0 ? chosen > 0 : server.bind_to_port(host, port);
    const std::string shown = host.find(':') == std::string::npos ? host : '[' + host + ']';
    // The library's backlog of 5 would drop connections in a burst.
    if (!bound || listen(socket_, SOMAXCONN) != 0) {
      const std::string cause = errno != 0 ? std::generic_category().message(errno) : "unknown host";
      throw std::runtime_error(fmt::format("cannot listen on {}:{}: {}", shown, port, cause));
    }
    spdlog::info("listening on {}:{}", shown, chosen);
    accepting_ = std::async(std::launch::async, [&server] { server.listen_after_bind(); });
  }

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  ~HttpServer() {
    // stop() does nothing until the thread has started to accept.
    const std::chrono::milliseconds moment(1);
    while (!server_.is_running() && accepting_.wait_for(moment) == std::future_status::timeout) continue;
    server_.stop();
    accepting_.wait();
  }

 private:
  httplib::Server& server_;
  int socket_ = -1;
  std::future<void> accepting_;
};

}  // namespace scoria::kube

// Serves POST /webhook and GET /healthz over TLS, on threads of its own.
#pragma once

#include <filesystem>

#include "server/webhook/admission.hpp"

namespace scoria::host {

class WebhookServer {
 public:
  struct Options {
    std::string host;
    int port = 0;  ///< Port 0 picks any free one.
    std::filesystem::path certificate;
    std::filesystem::path key;
  };

  /// Nothing else may use `admission` meanwhile. Throws if the files are unusable or it cannot listen.
  WebhookServer(const Options& options, Admission& admission);
  /// Answers the requests under way first.
  ~WebhookServer();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace scoria::host

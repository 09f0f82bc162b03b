#include "server/webhook/webhook_server.hpp"

#include "server/http/http_server.hpp"
#include "server/webhook/certificate.hpp"
#include "server/webhook/review.hpp"

namespace scoria::host {
namespace {

using httplib::Request;
using httplib::Response;
using Routing = httplib::Server::HandlerResponse;

constexpr const char* review_path = "/webhook";
constexpr const char* json_type = "application/json";
constexpr size_t thread_count = 16;
/// The API server itself takes 3 MiB, which can grow as JSON.
constexpr size_t largest_body = size_t{8} << 20;
constexpr time_t client_timeout_seconds = 2;

void send(const Reply& reply, Response& response, const char* type = "text/plain") {
  response.status = reply.status;
  response.set_content(reply.body + '\n', type);
}

/// Answers all but reviews, before the library reads a body for them.
Routing screen(const Request& request, Response& response) {
  if (request.method == "GET" && request.path == "/healthz") {
    send({200, "ok"}, response);
  } else if (request.method != "POST" || request.path != review_path) {
    send({404, concat("there are only POST ", review_path, " and GET /healthz")}, response);
  } else if (!request.get_header_value("Content-Type").starts_with(json_type)) {
    send({415, concat("the Content-Type must be ", json_type)}, response);
  } else {
    return Routing::Unhandled;
  }
  return Routing::Handled;
}

}  // namespace

class WebhookServer::Listener {
 public:
  Listener(const Options& options, Admission& admission)
      : admission_(admission),
        certificate_(options.certificate, options.key),
        https_([this](SSL_CTX& context) {
          certificate_.serve(context);
          return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
        }) {
    https_.new_task_queue = [] { return new httplib::ThreadPool(thread_count); };
    // An idle connection would hold a thread, and API servers keep dozens.
    https_.set_keep_alive_max_count(1).set_keep_alive_timeout(client_timeout_seconds);
    https_.set_read_timeout(client_timeout_seconds).set_tcp_nodelay(true);
    https_.set_payload_max_length(largest_body).set_pre_routing_handler(screen);
    https_.Post(review_path, [this](const Request& /*request*/, Response& response,
                                    const httplib::ContentReader& reader) { review(reader, response); });
    serving_.emplace(https_, options.host, options.port);
  }

 private:
  void review(const httplib::ContentReader& reader, Response& response) {
    std::string body;
    bool too_large = false;
    // The library's own bound covers neither chunks nor what a compressed body expands to.
    const bool complete = reader([&](const char* data, size_t size) {
      too_large = body.size() + size > largest_body;
      if (!too_large) body.append(data, size);
      return !too_large;
    });
    Reply reply{400, "the body is incomplete"};
    if (too_large || response.status == 413) {
      reply = {413, concat("the body is larger than ", largest_body >> 20, " MiB")};
    } else if (complete) {
      reply = answer(body);
    }
    if (reply.status == 200) return send(reply, response, json_type);
    spdlog::warn("cannot review a request: {}", reply.body);
    send(reply, response);
  }

  Reply answer(std::string_view body) {
    try {
      return answer_review(body, [this](const Document& pod) {
        const std::scoped_lock lock(plugin_mutex_);
        return admission_.admit(pod);
      });
    } catch (const std::exception& error) {
      return {500, error.what()};
    }
  }

  Admission& admission_;
  std::mutex plugin_mutex_;
  Certificate certificate_;
  httplib::SSLServer https_;
  std::optional<kube::HttpServer> serving_;  ///< It comes last, so that it stops first.
};

WebhookServer::WebhookServer(const Options& options, Admission& admission)
    : listener_(std::make_unique<Listener>(options, admission)) {}

WebhookServer::~WebhookServer() = default;

}  // namespace scoria::host

#include "server/http/endpoints.hpp"

#include <arpa/inet.h>

#include "base/input_error.hpp"
#include "k8s/auth/pem.hpp"
#include "k8s/auth/settings.hpp"
#include "scoria/text.hpp"
#include "server/http/http_server.hpp"
#include "server/http/snapshot_exchange.hpp"
#include "server/report/view.hpp"

namespace scoria::host {
namespace {

// Scrapes and views leave half of the threads to the probes.
constexpr size_t thread_count = 8;
constexpr int most_long_answers = 4;
constexpr std::chrono::seconds stuck_after(30);
constexpr std::chrono::seconds reading_timeout(5);
constexpr std::chrono::minutes longest_answer(2);
constexpr time_t client_timeout_seconds = 2;

void refuse_request(httplib::Response& response, int status, const char* complaint) {
  response.status = status;
  response.set_content(concat(complaint, "\n"), "text/plain");
}

void answer(httplib::Response& response, bool good, const char* complaint) {
  if (!good) return refuse_request(response, 503, complaint);
  response.set_content("ok\n", "text/plain");
}

/// The rest of 127.0.0.0/8 does not count, since a mesh's sidecar passes on others' requests from there.
bool is_own_address(std::string_view address) {
  return address == "127.0.0.1" || address == "::1" || address == "::ffff:127.0.0.1";
}

/// Any other name may be one that a web page has pointed at the port-forward, in order to read the view.
bool names_loopback(const std::string& authority) {
  const size_t colon = authority.rfind(':');
  const bool has_port = colon != std::string::npos && parse_integer<uint16_t>(authority.substr(colon + 1));
  const std::string host = has_port ? authority.substr(0, colon) : authority;
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return host.starts_with("127.");
  return host == "[::1]" || strcasecmp(host.c_str(), "localhost") == 0;
}

bool is_local(const httplib::Request& request) {
  return is_own_address(request.remote_addr) && names_loopback(request.get_header_value("Host")) &&
         !request.has_header("Forwarded") && !request.has_header("X-Forwarded-For");
}

/// It is read for each request, so it can be rotated. Throws kube::ConfigError.
std::string read_scrape_token(const std::filesystem::path& file) {
  const std::string place = "--metrics-token-file";
  std::string token(trim(kube::read_file(file, place)));
  if (token.empty()) throw kube::ConfigError(place, file.string() + " is empty");
  return token;
}

bool presents_token(const std::string& authorization, const std::filesystem::path& file) {
  try {
    return kube::same_secret(authorization, "Bearer " + read_scrape_token(file));
  } catch (const kube::ConfigError& error) {
    spdlog::warn("{}", error.what());
    return false;
  }
}

/// The library would serve ranges, and would prefer Brotli at a quality that takes minutes for a large
/// scrape.
httplib::Server::HandlerResponse drop_costly_wishes(const httplib::Request& given,
                                                    httplib::Response& /*response*/) {
  auto& request = const_cast<httplib::Request&>(given);  // NOLINT(*-const-cast): the library has no setting.
  const bool takes_gzip = request.get_header_value("Accept-Encoding").find("gzip") != std::string::npos;
  request.headers.erase("Accept-Encoding");
  if (takes_gzip) request.headers.emplace("Accept-Encoding", "gzip");
  request.ranges.clear();
  return httplib::Server::HandlerResponse::Unhandled;
}

}  // namespace

ListenAddress ListenAddress::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::optional<uint16_t> port =
      colon == std::string_view::npos ? std::nullopt : parse_integer<uint16_t>(text.substr(colon + 1));
  if (!port)
    throw InputError(concat("--listen: \"", text, "\" is not HOST:PORT with a port from 0 to 65535"));
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {.host = std::string(host.empty() ? "0.0.0.0" : host), .port = *port};
}

class Endpoints::Server {
 public:
  Server(const ListenAddress& address, EndpointOptions disclosure, std::function<void()> wake_loop)
      : disclosure_(std::move(disclosure)), exchange_(std::move(wake_loop)) {
    if (disclosure_.token_file) read_scrape_token(*disclosure_.token_file);
    configure(http_);
    http_.Get("/metrics", std::bind_front(&Server::scrape, this));
    if (disclosure_.view != ViewAccess::Nobody) http_.Get("/", std::bind_front(&Server::show_view, this));
    serving_.emplace(http_, address.host, address.port);
  }

  ~Server() {
    stopping_ = true;
    exchange_.close();
  }

  void serve_probes_on(const ListenAddress& address) {
    configure(probes_);
    serving_probes_.emplace(probes_, address.host, address.port);
  }

  void attend(Moment now, bool ready, const std::function<MetricsSnapshot(ClusterSnapshot::Depth)>& read) {
    ready_ = ready;
    last_round_ = now;
    exchange_.attend(read);
  }

 private:
  using Writer = std::function<void(const MetricsSnapshot&, const TextSink&)>;

  void configure(httplib::Server& http) {
    http.new_task_queue = [] { return new httplib::ThreadPool(thread_count); };
    // An idle connection holds a thread, which a probe may need.
    http.set_keep_alive_max_count(1).set_keep_alive_timeout(client_timeout_seconds);
    http.set_read_timeout(client_timeout_seconds).set_payload_max_length(0);
    http.set_pre_routing_handler(drop_costly_wishes);

    http.Get("/healthz", [this](const httplib::Request&, httplib::Response& response) {
      answer(response, Steady::now() - last_round_.load() < stuck_after, "the scheduling loop is stuck");
    });
    http.Get("/readyz", [this](const httplib::Request&, httplib::Response& response) {
      answer(response, ready_,
             "not scheduling: a list of objects is incomplete or stale, or Scoria is stopping");
    });
  }

  void scrape(const httplib::Request& request, httplib::Response& response) {
    MetricChoice choice = disclosure_.metrics;
    if (disclosure_.token_file && request.has_header("Authorization")) {
      // An answer with fewer series would hide the mistake.
      if (!presents_token(request.get_header_value("Authorization"), *disclosure_.token_file)) {
        response.set_header("WWW-Authenticate", "Bearer");
        return refuse_request(response, 401, "the bearer token is not that of --metrics-token-file");
      }
      choice.pods = true;
    }
    stream(response, "text/plain; version=0.0.4; charset=utf-8",
           choice.pods ? ClusterSnapshot::Depth::WithPods : ClusterSnapshot::Depth::WithoutPods,
           [choice](const MetricsSnapshot& reading, const TextSink& sink) {
             write_metrics(reading, choice, sink);
           });
  }

  void show_view(const httplib::Request& request, httplib::Response& response) {
    if (disclosure_.view == ViewAccess::Loopback && !is_local(request)) {
      return refuse_request(
          response, 403,
          "the view is only for localhost: use kubectl port-forward, or run with --view anyone");
    }
    // The page carries the rest of its policy itself.
    response.set_header("Content-Security-Policy", "frame-ancestors 'none'");
    response.set_header("Cross-Origin-Resource-Policy", "same-origin");
    response.set_header("X-Content-Type-Options", "nosniff");
    response.set_header("Cache-Control", "no-store");
    stream(response, "text/html; charset=utf-8", ClusterSnapshot::Depth::WithPods,
           [](const MetricsSnapshot& reading, const TextSink& sink) {
             write_view({*reading.snapshot, *reading.card_summary, reading.history}, sink);
           });
  }

  void stream(httplib::Response& response, const char* type, ClusterSnapshot::Depth depth,
              const Writer& write) {
    const int under_way = ++long_answers_;
    const std::shared_ptr<void> place(nullptr, [this](void* /*nothing*/) { --long_answers_; });
    if (under_way > most_long_answers) return refuse_request(response, 503, "too many answers are under way");
    const std::shared_ptr<const MetricsSnapshot> reading = exchange_.ask(depth, reading_timeout);
    if (!reading) return refuse_request(response, 503, "the scheduling loop is busy");
    response.set_chunked_content_provider(
        type, [this, place, reading, write](size_t /*offset*/, httplib::DataSink& sink) {
          return send(*reading, write, sink);
        });
  }

  /// False breaks the connection, so that the client does not take a part for the whole.
  bool send(const MetricsSnapshot& reading, const Writer& write, httplib::DataSink& sink) const {
    const Moment deadline = Steady::now() + longest_answer;
    try {
      write(reading, [&](std::string_view piece) {
        if (piece.empty()) return;  // To the library, that is the end.
        if (stopping_ || Steady::now() > deadline || !sink.write(piece.data(), piece.size()))
          throw std::runtime_error("the client is too slow or has gone, or Scoria is stopping");
      });
    } catch (const std::exception& error) {
      spdlog::debug("an answer was cut short: {}", error.what());
      return false;
    }
    sink.done();
    return true;
  }

  const EndpointOptions disclosure_;
  SnapshotExchange exchange_;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> long_answers_ = 0;
  std::atomic<Moment> last_round_ = Steady::now();
  httplib::Server probes_;
  std::optional<kube::HttpServer> serving_probes_;
  httplib::Server http_;
  std::optional<kube::HttpServer> serving_;  ///< It comes last, so that it stops first.
};

Endpoints::Endpoints(const ListenAddress& address, EndpointOptions disclosure,
                     std::function<void()> wake_loop)
    : server_(std::make_unique<Server>(address, std::move(disclosure), std::move(wake_loop))) {}

Endpoints::~Endpoints() = default;

void Endpoints::serve_probes_on(const ListenAddress& address) {
  server_->serve_probes_on(address);
}

void Endpoints::attend(Moment now, bool ready,
                       const std::function<MetricsSnapshot(ClusterSnapshot::Depth)>& read) {
  server_->attend(now, ready, read);
}

}  // namespace scoria::host

#include "live/endpoints.hpp"

#include "kube/serving.hpp"
#include "live/timing.hpp"
#include "model/input_error.hpp"

namespace scoria::host {
namespace {

constexpr size_t thread_count = 4;
constexpr std::chrono::seconds stuck_after(30);
constexpr std::chrono::seconds scrape_timeout(5);
constexpr time_t client_timeout_seconds = 2;

void answer(httplib::Response& response, bool good, const char* complaint) {
  response.status = good ? 200 : 503;
  response.set_content(concat(good ? "ok" : complaint, "\n"), "text/plain");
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
  Server(const ListenAddress& address, std::function<void()> wake_loop) : wake_loop_(std::move(wake_loop)) {
    configure(http_);
    http_.Get("/metrics", [this](const httplib::Request&, httplib::Response& response) { scrape(response); });
    serving_.emplace(http_, address.host, address.port);
  }

  ~Server() { take_scrapes(); }

  void serve_probes_on(const ListenAddress& address) {
    configure(probes_);
    serving_probes_.emplace(probes_, address.host, address.port);
  }

  void attend(bool ready, const std::function<std::string()>& render_metrics) {
    ready_ = ready;
    last_round_ = Steady::now();
    if (std::optional<std::promise<std::string>> scrapes = take_scrapes())
      scrapes->set_value(render_metrics());
  }

 private:
  void configure(httplib::Server& http) {
    http.new_task_queue = [] { return new httplib::ThreadPool(thread_count); };
    // An idle connection holds a thread, which a probe may need.
    http.set_keep_alive_max_count(1).set_keep_alive_timeout(client_timeout_seconds);
    http.set_read_timeout(client_timeout_seconds).set_payload_max_length(0);

    http.Get("/healthz", [this](const httplib::Request&, httplib::Response& response) {
      answer(response, Steady::now() - last_round_.load() < stuck_after, "the scheduling loop is stuck");
    });
    http.Get("/readyz", [this](const httplib::Request&, httplib::Response& response) {
      answer(response, ready_, "not scheduling");
    });
  }

  void scrape(httplib::Response& response) {
    const std::shared_future<std::string> text = join_scrapes();
    wake_loop_();
    if (text.wait_for(scrape_timeout) != std::future_status::ready) {
      return answer(response, false, "the scheduling loop is busy");
    }
    response.set_content(text.get(), "text/plain; version=0.0.4; charset=utf-8");
  }

  // Scrapes that wait at the same time share one answer.
  std::shared_future<std::string> join_scrapes() {
    const std::scoped_lock lock(mutex_);
    if (!scrapes_) next_metrics_ = scrapes_.emplace().get_future();
    return next_metrics_;
  }

  std::optional<std::promise<std::string>> take_scrapes() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(scrapes_, std::nullopt);
  }

  std::function<void()> wake_loop_;
  std::atomic<bool> ready_ = false;
  std::atomic<Moment> last_round_ = Steady::now();
  std::mutex mutex_;
  std::optional<std::promise<std::string>> scrapes_;
  std::shared_future<std::string> next_metrics_;
  httplib::Server probes_;
  std::optional<kube::Serving> serving_probes_;
  httplib::Server http_;
  std::optional<kube::Serving> serving_;  ///< Last, so that it stops first.
};

Endpoints::Endpoints(const ListenAddress& address, std::function<void()> wake_loop)
    : server_(std::make_unique<Server>(address, std::move(wake_loop))) {}

Endpoints::~Endpoints() = default;

void Endpoints::serve_probes_on(const ListenAddress& address) {
  server_->serve_probes_on(address);
}

void Endpoints::attend(bool ready, const std::function<std::string()>& render_metrics) {
  server_->attend(ready, render_metrics);
}

}  // namespace scoria::host

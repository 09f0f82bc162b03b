#include "k8s/client/transport.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <span>
#include <thread>
#include <utility>

namespace scoria::kube {
namespace {

using std::chrono::milliseconds;

constexpr long max_idle_connections = 128;
constexpr long connect_timeout_ms = 10'000;
// A stream's reader can limit what it keeps, but it never sees the body of a refusal.
constexpr size_t max_refusal_bytes = size_t{1} << 20;

template <typename Value>
void set(CURL* easy, CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(easy, option, value); code != CURLE_OK) {
    throw std::runtime_error(std::string("libcurl refuses an option: ") + curl_easy_strerror(code));
  }
}

void set_pem(CURL* easy, CURLoption option, std::string pem) {
  curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
  if (!pem.empty()) set(easy, option, &blob);
}

std::shared_ptr<curl_slist> make_list(const std::vector<std::string>& lines) {
  curl_slist* list = nullptr;
  for (const std::string& line : lines) {
    list = curl_slist_append(list, line.c_str());
    if (list == nullptr) throw std::bad_alloc();
  }
  return {list, curl_slist_free_all};
}

CURLM* make_multi() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = started == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw std::runtime_error("cannot start libcurl");
  return multi;
}

void set_method(CURL* easy, const Request& request) {
  constexpr std::array names{"GET", "POST", "PUT", "PATCH", "DELETE"};
  set(easy, CURLOPT_CUSTOMREQUEST, names.at(static_cast<size_t>(request.method)));
  if (request.method == Method::Get) return set(easy, CURLOPT_HTTPGET, 1L);
  set(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  set(easy, CURLOPT_POSTFIELDS, request.body.data());
}

int status_of(CURL* easy) {
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::optional<std::chrono::seconds> retry_after_of(CURL* easy) {
  curl_header* header = nullptr;
  if (curl_easy_header(easy, "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK) return std::nullopt;
  const std::string_view text = header->value;
  uint32_t seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ec != std::errc()) return std::nullopt;
  return std::chrono::seconds(seconds);
}

int readiness_of(uint32_t events) {
  return ((events & (EPOLLIN | EPOLLHUP)) != 0 ? CURL_CSELECT_IN : 0) |
         ((events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0) |
         // With an error pending, a read or write tells libcurl which one it is.
         ((events & EPOLLERR) != 0 ? CURL_CSELECT_IN | CURL_CSELECT_OUT : 0);
}

}  // namespace

struct Transport::Transfer {
  Transport* transport = nullptr;
  uint64_t tls_version = 0;
  uint64_t id = 0;
  bool streaming = false;
  bool opened = false;
  bool is_write = false;
  bool sent = false;
  List headers;
  std::string body;
  std::array<char, CURL_ERROR_SIZE> error{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

Transport::Transport(const Settings& settings)
    : settings_(settings),
      server_(parse_server_url(settings.server, "connection settings")),
      authorities_(settings.authorities),
      epoll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"),
      wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd"),
      multi_(make_multi(), curl_multi_cleanup) {
  // libcurl verifies the name in the URL, so that name goes there and the real host is given apart.
  const bool renamed = !settings.tls_server_name.empty();
  const std::string& host = renamed ? settings.tls_server_name : server_.host;
  base_url_ = server_.scheme + "://" + host + ":" + server_.port + server_.prefix;
  if (renamed) connect_to_ = make_list({"::" + server_.host + ":" + server_.port});

  epoll_event event{.events = EPOLLIN, .data = {.fd = wakeup_.get()}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, wakeup_.get(), &event) != 0) {
    throw std::system_error(errno, std::generic_category(), "epoll_ctl");
  }
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, &on_socket);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  // The default shrinks with the number of requests in flight, which costs handshakes after each pause.
  curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, max_idle_connections);
}

Transport::~Transport() {
  for (const auto& [id, transfer] : active_) curl_multi_remove_handle(multi_.get(), transfer->easy.get());
}

void Transport::use(const Credentials& credentials) {
  // libcurl reuses a connection only for the certificate that opened it.
  if (credentials.certificate != credentials_.certificate || credentials.key != credentials_.key) {
    ++tls_version_;
    spare_.clear();
  }
  credentials_ = credentials;
  headers_.clear();
}

// libcurl reuses a connection only for the authorities that verified it.
void Transport::trust(std::string authorities) {
  authorities_ = std::move(authorities);
  ++tls_version_;
  spare_.clear();
}

void Transport::set_route(CURL* easy) const {
  set(easy, CURLOPT_CONNECT_TO, connect_to_.get());
  const std::string& proxy = settings_.proxy_url;
  if (!proxy.empty()) {
    // As in kubectl, a SOCKS proxy resolves the name.
    const std::string_view socks = "socks5";
    set(easy, CURLOPT_PROXY,
        (proxy.starts_with("socks5:") ? "socks5h" + proxy.substr(socks.size()) : proxy).c_str());
    set(easy, CURLOPT_NOPROXY, "");
  } else if (server_.is_loopback()) {
    set(easy, CURLOPT_PROXY, "");
  }
}

void Transport::set_tls(CURL* easy) const {
  if (settings_.insecure) {
    set(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    set(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (settings_.insecure || !authorities_.empty()) {
    // Otherwise the system's authorities are loaded and trusted too.
    set(easy, CURLOPT_CAINFO, nullptr);
    set(easy, CURLOPT_CAPATH, nullptr);
  }
  set(easy, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set_pem(easy, CURLOPT_CAINFO_BLOB, authorities_);
  set_pem(easy, CURLOPT_SSLCERT_BLOB, credentials_.certificate);
  set_pem(easy, CURLOPT_SSLKEY_BLOB, credentials_.key);
}

std::unique_ptr<Transport::Transfer> Transport::take_transfer() {
  if (!spare_.empty()) {
    auto transfer = std::move(spare_.back());
    spare_.pop_back();
    return transfer;
  }
  auto transfer = std::make_unique<Transfer>();
  transfer->transport = this;
  transfer->tls_version = tls_version_;
  CURL* easy = transfer->easy.get();
  set(easy, CURLOPT_PRIVATE, transfer.get());
  set(easy, CURLOPT_ERRORBUFFER, transfer->error.data());
  set(easy, CURLOPT_PREREQFUNCTION, &on_sending);
  set(easy, CURLOPT_PREREQDATA, transfer.get());
  set(easy, CURLOPT_HEADERFUNCTION, &on_header);
  set(easy, CURLOPT_HEADERDATA, transfer.get());
  set(easy, CURLOPT_WRITEFUNCTION, &on_body);
  set(easy, CURLOPT_WRITEDATA, transfer.get());
  set(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(easy, CURLOPT_NOSIGNAL, 1L);
  // With HTTP/2, libcurl 7.88 sometimes hangs when a list and a watch share a connection.
  set(easy, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(easy, CURLOPT_CONNECTTIMEOUT_MS, connect_timeout_ms);
  set(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  set_route(easy);
  set_tls(easy);
  return transfer;
}

const Transport::List& Transport::headers_for(const Request& request) {
  List& list = headers_[request.content_type][request.accept];
  if (!list) {
    // An empty Expect saves a round trip before a large body.
    std::vector<std::string> lines{"Content-Type: " + request.content_type, "Accept: " + request.accept,
                                   "User-Agent: " SCORIA_USER_AGENT, "Expect:"};
    if (connect_to_) lines.push_back("Host: " + server_.host + ":" + server_.port);
    if (!credentials_.token.empty()) lines.push_back("Authorization: Bearer " + credentials_.token);
    list = make_list(lines);
  }
  return list;
}

void Transport::start(uint64_t id, const Request& request, bool streaming, milliseconds timeout) {
  auto transfer = take_transfer();
  transfer->id = id;
  transfer->streaming = streaming;
  transfer->opened = false;
  transfer->is_write = request.method != Method::Get;
  transfer->sent = false;
  transfer->headers = headers_for(request);
  transfer->error.front() = '\0';
  CURL* easy = transfer->easy.get();
  // Without a leading slash, the path would become part of the host's name.
  set(easy, CURLOPT_URL, (base_url_ + (request.path.starts_with('/') ? "" : "/") + request.path).c_str());
  set(easy, CURLOPT_HTTPHEADER, transfer->headers.get());
  set(easy, CURLOPT_TIMEOUT_MS, std::clamp<long>(timeout.count(), 1, INT_MAX));  // 0 would mean never.
  set_method(easy, request);
  if (const CURLMcode code = curl_multi_add_handle(multi_.get(), easy); code != CURLM_OK) {
    throw std::runtime_error(std::string("libcurl refuses a request: ") + curl_multi_strerror(code));
  }
  active_.emplace(id, std::move(transfer));
}

void Transport::cancel(uint64_t id) {
  auto entry = active_.extract(id);
  if (entry.empty()) return;
  std::unique_ptr<Transfer>& transfer = entry.mapped();
  curl_multi_remove_handle(multi_.get(), transfer->easy.get());
  transfer->body = std::string();
  if (transfer->tls_version == tls_version_ && std::ssize(spare_) < max_idle_connections) {
    spare_.push_back(std::move(transfer));
  }
}

void Transport::finish(Transfer& transfer, CURLcode code) {
  Response response;
  if (code == CURLE_OK) {
    response.status = status_of(transfer.easy.get());
    response.body = std::move(transfer.body);
    if (!response.ok()) {
      response.read_status();
      response.retry_after = retry_after_of(transfer.easy.get());
    }
  } else if (code == CURLE_ABORTED_BY_CALLBACK) {
    response.message = "the connection was closed before an answer came";
  } else {
    response.untrusted = code == CURLE_PEER_FAILED_VERIFICATION && !transfer.sent;
    response.message = transfer.error.front() != '\0' ? transfer.error.data() : curl_easy_strerror(code);
  }
  events_.push_back({transfer.id, Event::Kind::Ended, std::move(response)});
  cancel(transfer.id);
}

void Transport::act(curl_socket_t socket, int readiness) {
  int count = 0;
  curl_multi_socket_action(multi_.get(), socket, readiness, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
    void* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    finish(*static_cast<Transfer*>(transfer), message->data.result);
  }
}

void Transport::flush() {
  long due_in = -1;
  curl_multi_timeout(multi_.get(), &due_in);
  if (due_in == 0) act(CURL_SOCKET_TIMEOUT, 0);
}

void Transport::wait(milliseconds max_wait, std::chrono::microseconds lull) {
  flush();
  long due_in = -1;
  curl_multi_timeout(multi_.get(), &due_in);
  long limit = events_.empty() ? std::clamp<long>(max_wait.count(), 0, INT_MAX) : 0;
  if (due_in >= 0) limit = std::min(limit, due_in);
  if (lull.count() > 0 && lull < milliseconds(limit)) {
    std::this_thread::sleep_for(lull);
    limit -= std::chrono::floor<milliseconds>(lull).count();
  }

  std::array<epoll_event, 64> ready;
  const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(), static_cast<int>(limit));
  for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
    if (event.data.fd == wakeup_.get()) {
      eventfd_t wakes = 0;
      eventfd_read(wakeup_.get(), &wakes);
    } else {
      act(event.data.fd, readiness_of(event.events));
    }
  }
  flush();
}

void Transport::wake() const noexcept {
  const int saved = errno;  // A signal handler must leave errno as it was.
  const uint64_t one = 1;
  // The write fails only when the counter is full, and then the loop is awake anyway.
  [[maybe_unused]] const ssize_t written = write(wakeup_.get(), &one, sizeof one);
  errno = saved;
}

std::optional<Transport::Event> Transport::next_event() {
  if (events_.empty()) return std::nullopt;
  Event event = std::move(events_.front());
  events_.pop_front();
  return event;
}

int Transport::on_socket(CURL*, curl_socket_t socket, int interest, void* self, void*) noexcept {
  const int epoll = static_cast<Transport*>(self)->epoll_.get();
  if (interest == CURL_POLL_REMOVE) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nullptr);
    return 0;
  }
  epoll_event event{.data = {.fd = socket}};
  if ((interest & CURL_POLL_IN) != 0) event.events |= EPOLLIN;
  if ((interest & CURL_POLL_OUT) != 0) event.events |= EPOLLOUT;
  // If both fail, the request runs into its time-out. Reporting that to libcurl would end all the others.
  if (epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0) epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event);
  return 0;
}

// When a reused connection dies without an answer, libcurl sends the request again on a new one. Only the
// caller can know whether a write may still be made, so the second sending is stopped here.
int Transport::on_sending(void* transfer, char*, char*, int, int) noexcept {
  Transfer& self = *static_cast<Transfer*>(transfer);
  const bool again = std::exchange(self.sent, true);
  return again && self.is_write ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

size_t Transport::on_header(char*, size_t, size_t size, void* transfer) noexcept {
  Transfer& self = *static_cast<Transfer*>(transfer);
  if (self.streaming && !self.opened && status_of(self.easy.get()) / 100 == 2) {
    self.opened = true;
    self.transport->events_.push_back({self.id, Event::Kind::Opened});
  }
  return size;
}

size_t Transport::on_body(char* data, size_t, size_t size, void* transfer) noexcept {
  Transfer& self = *static_cast<Transfer*>(transfer);
  if (!self.opened) {
    if (!self.streaming || self.body.size() < max_refusal_bytes) self.body.append(data, size);
    return size;
  }
  std::deque<Event>& events = self.transport->events_;
  if (events.empty() || events.back().id != self.id || events.back().kind != Event::Kind::Data) {
    events.push_back({self.id, Event::Kind::Data});
  }
  events.back().response.body.append(data, size);
  return size;
}

}  // namespace scoria::kube

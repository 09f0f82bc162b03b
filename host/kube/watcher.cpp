#include "kube/watcher.hpp"

#include <simdjson.h>
#include <spdlog/spdlog.h>

#include <array>

#include "kube/json_split.hpp"
#include "kube/known_objects.hpp"
#include "kube/text.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;
using simdjson::dom::element;
// A value, or the error met on the way to it.
using Json = simdjson::simdjson_result<element>;

constexpr size_t max_line = size_t{64} << 20;  // far above the server's limit for an object
constexpr auto shortest_healthy_watch = 1s;
constexpr int max_list_once_restarts = 3;

std::string_view text_of(const Json& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

Identity identity_of(const Json& metadata) {
  return {.ns = text_of(metadata["namespace"]),
          .name = text_of(metadata["name"]),
          .uid = text_of(metadata["uid"]),
          .version = text_of(metadata["resourceVersion"])};
}

// Where a list goes on, and where the watch starts after its last page.
struct PageEnd {
  explicit PageEnd(const Json& metadata)
      : continue_token(text_of(metadata["continue"])), version(text_of(metadata["resourceVersion"])) {}

  std::string continue_token;
  std::string version;
};

}  // namespace

// Callbacks share ownership of the session, so a listener can destroy the watcher under them.
class Watcher::Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Client& client, WatchOptions options, WatchListener listener)
      : client_(client),
        options_(std::move(options)),
        state_changed_(std::move(listener.state_changed)),
        known_(options_.resource.plural, std::move(listener)) {}

  WatchState state() const { return state_; }
  const std::string& last_error() const { return last_error_; }

  void resume() {
    if (stopped_) return;
    if (!version_.empty()) return watch();
    known_.begin_list();
    request_page("");
  }

  void relist() {
    client_.cancel(pending_);
    version_.clear();
    resume();
    enter(WatchState::Listing);
  }

  void replay(bool metadata_only) {
    options_.metadata_only = metadata_only;
    known_.forget_versions();
    relist();
  }

  void stop() {
    stopped_ = true;
    known_.mute();
    client_.cancel(pending_);
  }

 private:
  Request request_for(std::string_view partial_kind) const {
    Request request{.path = collection_path(options_.resource, options_.ns)};
    add_query(request.path, "labelSelector", options_.label_selector);
    add_query(request.path, "fieldSelector", options_.field_selector);
    if (options_.metadata_only) {
      request.accept = fmt::format("{0};as={1};g=meta.k8s.io;v=v1,{0}", media::json, partial_kind);
    }
    return request;
  }

  // Valid until the next call.
  Json parse(std::string_view text) { return parser_.parse(text.empty() ? "" : text.data(), text.size()); }

  void request_page(std::string_view continue_token) {
    if (stopped_) return;
    Request request = request_for("PartialObjectMetadataList");
    request.timeout = options_.page_timeout;
    add_query(request.path, "limit", std::to_string(options_.page_size));
    add_query(request.path, "continue", continue_token);
    pending_ = client_.send(std::move(request),
                            [self = shared_from_this()](const Response& page) { self->on_page(page); });
  }

  void on_page(const Response& page) {
    if (!page.ok()) return fail(page);
    const std::optional<PageEnd> end = read_page(page.body);
    if (!end) return fail({.status = page.status, .message = "the answer is not a list of objects"});
    if (!end->continue_token.empty()) {
      request_page(end->continue_token);
      return enter(WatchState::Listing);
    }
    known_.end_list();
    parser_ = simdjson::dom::parser();  // a page needs far more memory than an event
    version_ = end->version;
    if (!options_.list_once) resume();
    enter(WatchState::Synced);
  }

  // Anything but a real list must not pass for an empty one, which would remove every object.
  std::optional<PageEnd> read_page(std::string_view text) {
    const Json page = parse(text);
    if (page.error() != simdjson::SUCCESS) return read_page_item_by_item(text);
    PageEnd end(page["metadata"]);
    simdjson::dom::array items;
    if (end.version.empty()) return std::nullopt;
    if (page["items"].is_null()) return end;
    if (page["items"].get(items) != simdjson::SUCCESS) return std::nullopt;
    for (const element item : items) update(item);
    return end;
  }

  std::optional<PageEnd> read_page_item_by_item(std::string_view text) {
    PageEnd end(parse(json_member(text, "metadata")));
    const std::string_view items = json_member(text, "items");
    if (end.version.empty() || !items.starts_with('[')) return std::nullopt;
    for (const std::string_view item : split_json(items)) {
      element object;
      if (const auto error = parse(item).get(object)) {
        known_.keep(identify_unreadable(item, error));
      } else {
        update(object);
      }
    }
    return end;
  }

  Identity identify_unreadable(std::string_view object, simdjson::error_code error) {
    const Identity identity = identity_of(parse(json_member(object, "metadata")));
    spdlog::warn("{}: skipping the unreadable object \"{}/{}\": {}", options_.resource.plural, identity.ns,
                 identity.name, simdjson::error_message(error));
    return identity;
  }

  Identity update(const element& object) {
    const Identity identity = identity_of(object["metadata"]);
    if (identity.name.empty()) {
      spdlog::warn("{}: skipping an object without a name", options_.resource.plural);
    } else {
      known_.update(identity, object);
    }
    return identity;
  }

  void watch() {
    Request request = request_for("PartialObjectMetadata");
    request.timeout = options_.watch_timeout + options_.watch_grace;
    add_query(request.path, "watch", "true");
    add_query(request.path, "allowWatchBookmarks", "true");
    add_query(request.path, "resourceVersion", version_);
    add_query(request.path, "timeoutSeconds", std::to_string(options_.watch_timeout.count()));
    // The cut-off line of the last watch comes again, since the version has not passed it.
    line_ = std::string();
    watch_error_.reset();
    watch_opened_.reset();
    watch_start_version_ = version_;
    const auto self = shared_from_this();
    pending_ = client_.stream(std::move(request),
                              {.opened = [self] { self->on_watch_opened(); },
                               .data = [self](std::string_view data) { self->on_watch_data(data); },
                               .ended = [self](const Response& end) { self->on_watch_ended(end); }});
  }

  void on_watch_opened() {
    watch_opened_ = Client::Clock::now();
    enter(WatchState::Synced);
  }

  void on_watch_data(std::string_view data) {
    for (size_t end = 0; !watch_error_ && (end = data.find('\n')) != std::string_view::npos;) {
      read_event(line_.empty() ? data.substr(0, end) : line_.append(data.substr(0, end)));
      line_.clear();
      data.remove_prefix(end + 1);
    }
    line_.append(data);
    if (line_.size() > max_line) watch_error_ = {.message = "a watch event is larger than 64 MiB"};
    if (!watch_error_ || stopped_) return;
    client_.cancel(pending_);
    // The same version would meet the same error, unless the server was only busy.
    const bool busy = watch_error_->status == 429;
    note_watch_health();
    if (!busy) version_.clear();
    fail(*watch_error_);
  }

  void read_event(std::string_view line) {
    if (trim(line).empty()) return;
    const Json event = parse(line);
    if (event.error() != simdjson::SUCCESS) return read_unreadable_event(line, event.error());
    const std::string_view type = text_of(event["type"]);
    element object;
    if (event["object"].get(object) != simdjson::SUCCESS) {
      spdlog::warn("{}: skipping a watch event without an object", options_.resource.plural);
    } else if (type == "ADDED" || type == "MODIFIED") {
      advance(update(object));
    } else if (type == "DELETED" || type == "BOOKMARK") {
      const Identity identity = identity_of(object["metadata"]);
      if (type == "DELETED") known_.remove(identity);
      advance(identity);
    } else if (type == "ERROR") {
      int64_t code = 0;
      if (object["code"].get(code) != simdjson::SUCCESS) code = 500;
      watch_error_ = {.status = static_cast<int>(code), .message = std::string(text_of(object["message"]))};
    } else {
      spdlog::warn("{}: skipping a watch event of an unknown type", options_.resource.plural);
    }
  }

  void read_unreadable_event(std::string_view line, simdjson::error_code error) {
    const Identity identity = identify_unreadable(json_member(line, "object"), error);
    if (json_member(line, "type") == R"("DELETED")") known_.remove(identity);
    advance(identity);
  }

  void advance(const Identity& identity) {
    if (!identity.version.empty()) version_ = identity.version;
  }

  // Only a watch that got somewhere ends the back-off, so a server that ends each one at once, or refuses
  // it after each list, is not hammered.
  bool note_watch_health() {
    const bool lasted = watch_opened_ && Client::Clock::now() - *watch_opened_ >= shortest_healthy_watch;
    const bool healthy = lasted || version_ != watch_start_version_;
    if (healthy) options_.backoff.reset();
    return healthy;
  }

  void on_watch_ended(const Response& end) {
    const bool healthy = note_watch_health();
    if (!end.ok()) return fail(end);
    if (healthy) return resume();
    resume_after(options_.backoff.next());
  }

  void fail(const Response& response) {
    const int status = response.status;
    if (status == 410 || status == 404) version_.clear();
    if (status == 410 && (!options_.list_once || ++restarts_ <= max_list_once_restarts)) {
      resume_after(options_.backoff.next());
      return enter(WatchState::Listing);
    }
    if (status == 404) {
      known_.begin_list();
      known_.end_list();
    }
    const WatchState state = status == 404   ? WatchState::Missing
                             : status == 403 ? WatchState::Forbidden
                                             : WatchState::Failing;
    if (!options_.list_once) {
      const auto delay = state == WatchState::Failing ? options_.backoff.next() : options_.recheck_after;
      resume_after(std::max<std::chrono::milliseconds>(delay, response.retry_after.value_or(0s)));
    }
    enter(state, response.describe());
  }

  void resume_after(std::chrono::milliseconds delay) {
    if (!stopped_) pending_ = client_.after(delay, [self = shared_from_this()] { self->resume(); });
  }

  // Callers do this last, so the watcher goes on even if the listener throws.
  void enter(WatchState state, std::string error = {}) {
    last_error_ = std::move(error);
    if (std::exchange(state_, state) != state && state_changed_ && !stopped_) state_changed_(state);
  }

  Client& client_;
  WatchOptions options_;
  std::function<void(WatchState)> state_changed_;
  KnownObjects known_;
  simdjson::dom::parser parser_;

  WatchState state_ = WatchState::Listing;
  std::string last_error_;
  Client::Id pending_ = 0;  // the one request or timer under way
  std::string version_;     // where to watch from; empty when a list is needed
  int restarts_ = 0;
  bool stopped_ = false;

  std::string line_;  // the start of an event whose end has not come yet
  std::string watch_start_version_;
  std::optional<Client::Clock::time_point> watch_opened_;
  std::optional<Response> watch_error_;
};

std::string_view to_string(WatchState state) {
  constexpr std::array names{"listing", "synced", "missing", "forbidden", "failing"};
  return names.at(static_cast<size_t>(state));
}

Watcher::Watcher(Client& client, WatchOptions options, WatchListener listener)
    : session_(std::make_shared<Session>(client, std::move(options), std::move(listener))) {
  session_->resume();
}

Watcher::~Watcher() {
  session_->stop();
}

void Watcher::relist() {
  session_->relist();
}

void Watcher::replay(bool metadata_only) {
  session_->replay(metadata_only);
}

WatchState Watcher::state() const {
  return session_->state();
}

const std::string& Watcher::last_error() const {
  return session_->last_error();
}

}  // namespace scoria::kube

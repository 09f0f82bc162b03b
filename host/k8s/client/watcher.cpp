#include "k8s/client/watcher.hpp"

#include <simdjson.h>
#include <spdlog/spdlog.h>

#include <array>

#include "base/json/scanner.hpp"
#include "base/json/writer.hpp"
#include "k8s/client/discovery.hpp"
#include "k8s/client/known_objects.hpp"
#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;
using host::json_member;
using host::split_json;
using simdjson::dom::element;
// A value, or the error met on the way to it.
using Json = simdjson::simdjson_result<element>;

constexpr size_t max_line = size_t{64} << 20;  // The server's limit for an object is far lower.
constexpr auto shortest_healthy_watch = 1s;
constexpr int max_list_once_restarts = 3;
constexpr int max_failed_rechecks = 2;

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

// The metadata may itself hold what simdjson refuses, in managedFields, so each member is parsed alone.
std::string identity_json(std::string_view object) {
  const std::string_view metadata = json_member(object, "metadata");
  host::JsonObject identity;
  for (const char* key : {"namespace", "name", "uid", "resourceVersion"}) {
    const std::string_view value = json_member(metadata, key);
    identity.raw(key, value.empty() ? "null" : value);
  }
  return identity.json();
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

  const std::string& api_version() const {
    return options_.api_versions.empty() ? options_.resource.api_version
                                         : options_.api_versions[api_version_index_];
  }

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

  void replay(WatchOptions options) {
    // The role may never have covered the new selection.
    has_listed_ &= options.ns == options_.ns && options.label_selector == options_.label_selector;
    if (options.api_versions != options_.api_versions) api_version_index_ = 0;
    options_ = std::move(options);
    known_.forget_versions();
    relist();
  }

  void stop() {
    stopped_ = true;
    known_.mute();
    client_.cancel(pending_);
  }

 private:
  Resource resource() const { return {api_version(), options_.resource.plural}; }

  // All versions show the same objects, so none is removed on the way. Returns false after the last.
  bool try_next_api_version() {
    if (options_.api_versions.size() <= 1) return false;
    // An upgrade that takes the version in use away has probably brought a newer one.
    const size_t next = std::exchange(api_version_was_served_, false) ? 0 : api_version_index_ + 1;
    const bool any_left = next < options_.api_versions.size();
    api_version_index_ = any_left ? next : 0;
    known_.forget_versions();
    if (any_left) resume();
    return any_left;
  }

  Request request_for(std::string_view partial_kind) const {
    Request request{.path = collection_path(resource(), options_.ns)};
    add_query(request.path, "labelSelector", options_.label_selector);
    add_query(request.path, "fieldSelector", options_.field_selector);
    if (options_.metadata_only) {
      request.accept = fmt::format("{0};as={1};g=meta.k8s.io;v=v1,{0}", media::json, partial_kind);
    }
    return request;
  }

  // The result is valid until the next call.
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
    parser_ = simdjson::dom::parser();  // A page needs far more memory than an event.
    version_ = end->version;
    has_listed_ = api_version_was_served_ = true;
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
    for (const element item : items) {
      if (!update(identity_of(item["metadata"]), item)) return std::nullopt;
    }
    return end;
  }

  std::optional<PageEnd> read_page_item_by_item(std::string_view text) {
    PageEnd end(parse(json_member(text, "metadata")));
    const std::string_view items = json_member(text, "items");
    if (end.version.empty() || !items.starts_with('[')) return std::nullopt;
    for (const std::string_view item : split_json(items)) {
      element object;
      const bool taken = parse(item).get(object) == simdjson::SUCCESS
                             ? update(identity_of(object["metadata"]), object)
                             : update(identity_of(parse(identity_json(item))), item);
      if (!taken) return std::nullopt;
    }
    return end;
  }

  // update() returns false for what is not an object, which only a broken server or proxy sends.
  bool update(const Identity& identity, const element& object) {
    if (!identity.name.empty()) known_.update(identity, object);
    return !identity.name.empty();
  }
  bool update(const Identity& identity, std::string_view json) {
    return !identity.name.empty() && known_.update_as_text(identity, json);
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
    note_watch_health();
    fail(*watch_error_);
  }

  void read_event(std::string_view line) {
    if (trim(line).empty()) return;
    const Json event = parse(line);
    element object;
    if (event["object"].get(object) != simdjson::SUCCESS) {
      const std::string type(text_of(parse(json_member(line, "type"))));
      const std::string_view json = json_member(line, "object");
      return apply_event(type, identity_of(parse(identity_json(json))), json);
    }
    const std::string_view type = text_of(event["type"]);
    if (type != "ERROR") return apply_event(type, identity_of(object["metadata"]), object);
    int64_t code = 0;
    if (object["code"].get(code) != simdjson::SUCCESS) code = 500;
    watch_error_ = {.status = static_cast<int>(code), .message = std::string(text_of(object["message"]))};
  }

  // An event that makes no sense ends the watch, since only a list can tell what it meant.
  template <typename Object>
  void apply_event(std::string_view type, const Identity& identity, const Object& object) {
    const bool deleted = type == "DELETED" && !identity.name.empty();
    if (deleted) known_.remove(identity);
    if (deleted || type == "BOOKMARK" ||
        ((type == "ADDED" || type == "MODIFIED") && update(identity, object))) {
      if (!identity.version.empty()) version_ = identity.version;
    } else {
      watch_error_ = {.status = 200, .message = "a watch event cannot be read"};
    }
  }

  // Only a watch that got somewhere ends the back-off, so a server that ends each one at once, or refuses
  // it after each list, is not hammered.
  bool note_watch_health() {
    const bool lasted = watch_opened_ && Client::Clock::now() - *watch_opened_ >= shortest_healthy_watch;
    const bool healthy = lasted || version_ != watch_start_version_;
    if (healthy) options_.backoff.reset();
    return healthy;
  }

  // A watch goes on from its version only without a gap, as when a load balancer has cut it. After a gap,
  // nothing would tell when it had caught up.
  void on_watch_ended(const Response& end) {
    const bool healthy = note_watch_health();
    const bool again = std::exchange(ended_at_once_, !healthy);
    const bool cut =
        healthy && !end.answered() && Client::Clock::now() - *watch_opened_ < options_.watch_timeout;
    if (!end.ok() && !cut) return fail(end);
    if (healthy) return resume();
    if (again) return fail({.status = end.status, .message = "each watch ends at once"});
    resume_after(options_.backoff.next());
  }

  void fail(const Response& response) {
    const int status = response.status;
    version_.clear();
    if (status == 410 && (!options_.list_once || ++restarts_ <= max_list_once_restarts)) {
      resume_after(options_.backoff.next());
      return enter(WatchState::Listing);
    }
    if (status == 404 && state_ == WatchState::Missing) {
      if (!try_next_api_version()) give_up(WatchState::Missing, response);
      return;
    }
    // The server checks rights first, so it also answers 403 for a kind that it does not have.
    if (status == 404 || (status == 403 && !has_listed_)) return ask_discovery(response);
    give_up(WatchState::Failing, response);
  }

  void ask_discovery(const Response& refusal) {
    const auto self = shared_from_this();
    const auto on_groups = [self, refusal](const Response& groups) {
      self->on_discovery(group_list_lacks(groups, self->resource()), refusal);
    };
    const auto on_resources = [self, refusal, on_groups](const Response& resources) {
      if (resources.status != 404)
        return self->on_discovery(resource_list_lacks(resources, self->resource()), refusal);
      self->pending_ = self->client_.send(group_list_request(), on_groups);
    };
    pending_ = client_.send(resource_list_request(resource()), on_resources);
    if (state_ == WatchState::Synced) enter(WatchState::Listing);
  }

  void on_discovery(bool absent, const Response& refusal) {
    if (!absent) return give_up(refusal.status == 403 ? WatchState::Forbidden : WatchState::Failing, refusal);
    if (try_next_api_version()) return;
    has_listed_ = false;
    known_.begin_list();
    known_.end_list();
    give_up(WatchState::Missing, refusal);
  }

  // The state holds until the next list, which this schedules.
  void give_up(WatchState state, const Response& response) {
    // A recheck that fails is no news. When several do, the kind may have come, and be hidden by the errors.
    const bool rechecking = state_ == WatchState::Missing || state_ == WatchState::Forbidden;
    failed_rechecks_ =
        rechecking && state == WatchState::Failing && !response.ok() ? failed_rechecks_ + 1 : 0;
    if (failed_rechecks_ > 0 && failed_rechecks_ <= max_failed_rechecks) state = state_;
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
  Client::Id pending_ = 0;  // One request or timer is under way at a time.
  std::string version_;     // The watch starts from this version. Without one, a list is needed.
  size_t api_version_index_ = 0;
  bool api_version_was_served_ = false;
  int restarts_ = 0;
  int failed_rechecks_ = 0;
  bool has_listed_ = false;  // A list has ended since the kind was last missing.
  bool stopped_ = false;

  std::string line_;  // This is the start of an event whose end has not come yet.
  std::string watch_start_version_;
  std::optional<Client::Clock::time_point> watch_opened_;
  std::optional<Response> watch_error_;
  bool ended_at_once_ = false;  // The last watch ended at once.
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

void Watcher::replay(WatchOptions options) {
  session_->replay(std::move(options));
}

WatchState Watcher::state() const {
  return session_->state();
}

const std::string& Watcher::api_version() const {
  return session_->api_version();
}

const std::string& Watcher::last_error() const {
  return session_->last_error();
}

}  // namespace scoria::kube

// Keeps a listener up to date with one kind of object: a paged list, then a watch.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "k8s/client/backoff.hpp"
#include "k8s/client/client.hpp"
#include "k8s/client/paths.hpp"

namespace simdjson::dom {
class element;
}

namespace scoria::kube {

// Objects are reported removed only by a watch event, at the end of a whole list, or on entering Missing.
enum class WatchState {
  Listing,    // The listener has only a part, or an older state.
  Synced,     // The listener has every object.
  Missing,    // Discovery confirms that the server has no such kind, in any of the versions.
  Forbidden,  // 403, and no list has been allowed yet
  Failing,    // After any other error, the listener's objects are stale until the next list has ended.
};

std::string_view to_string(WatchState state);

struct WatchOptions {
  Resource resource;
  // If there are any, the first of these that the server has takes the place of the resource's own.
  std::vector<std::string> api_versions;
  std::string ns;  // An empty name stands for all namespaces.
  std::string label_selector;
  std::string field_selector;
  bool metadata_only = false;  // The watch asks for PartialObjectMetadata.
  bool list_once = false;      // It stops in the first state other than Listing.
  int page_size = 500;
  std::chrono::milliseconds page_timeout = std::chrono::seconds(70);
  // The server ends each watch after `watch_timeout`. One still open a `watch_grace` later is dead.
  std::chrono::seconds watch_timeout{60};
  std::chrono::milliseconds watch_grace = std::chrono::seconds(10);
  std::chrono::milliseconds recheck_after = std::chrono::seconds(5);  // It follows Missing and Forbidden.
  Backoff backoff{std::chrono::milliseconds(100), std::chrono::seconds(10)};
};

// Arguments are valid during the call. Any function may be empty, and may destroy the watcher. What
// `updated` or `removed` throws is logged and affects only that object.
struct WatchListener {
  // A new or changed object. It may lack `kind` and `apiVersion`.
  std::function<void(const simdjson::dom::element& object)> updated;
  // Once for each object that was reported, also when it leaves a selector or a new UID takes its name.
  std::function<void(std::string_view ns, std::string_view name, std::string_view uid)> removed;
  std::function<void(WatchState state)> state_changed;
  // In place of `updated`, for an object that simdjson refuses. False if it is not JSON at all, which fails
  // the list or the watch.
  std::function<bool(std::string_view json)> updated_as_text;
};

// Starts in Listing and works inside the client's poll(). The client must outlive it.
class Watcher {
 public:
  Watcher(Client& client, WatchOptions options, WatchListener listener);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  // Drops the watch and lists afresh, reporting what differs. Call neither from within a listener.
  void relist();
  // Lists afresh, and reports every object again. The options are for the same resource, and the objects
  // that they no longer select are reported removed.
  void replay(WatchOptions options);

  WatchState state() const;
  // The version in which objects are being reported.
  const std::string& api_version() const;
  // The latest cause of Missing, Forbidden or Failing; empty in the other states.
  const std::string& last_error() const;

 private:
  class Session;
  std::shared_ptr<Session> session_;
};

}  // namespace scoria::kube

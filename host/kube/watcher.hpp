// Keeps a listener up to date with one kind of object: a paged list, then a watch.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "kube/backoff.hpp"
#include "kube/client.hpp"
#include "kube/paths.hpp"

namespace simdjson::dom {
class element;
}

namespace scoria::kube {

enum class WatchState {
  Listing,    // for the first time or again; what vanished is reported at its end
  Synced,     // the listener has every object
  Missing,    // 404: there is no such kind, and its objects have been reported removed
  Forbidden,  // 403: objects reported before stay, since nothing says that they are gone
  Failing,    // any other error; objects stay too
};

std::string_view to_string(WatchState state);

struct WatchOptions {
  Resource resource;
  std::string ns;  // empty for all namespaces
  std::string label_selector;
  std::string field_selector;
  bool metadata_only = false;  // ask for PartialObjectMetadata
  bool list_once = false;      // stop in the first state other than Listing
  int page_size = 500;
  std::chrono::milliseconds page_timeout = std::chrono::seconds(70);
  // The server ends each watch after `watch_timeout`. One still open a `watch_grace` later is dead.
  std::chrono::seconds watch_timeout{60};
  std::chrono::milliseconds watch_grace = std::chrono::seconds(10);
  std::chrono::milliseconds recheck_after = std::chrono::seconds(5);  // when Missing or Forbidden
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
  // The same, but it reports every object again, whole or not.
  void replay(bool metadata_only);

  WatchState state() const;
  // The latest cause of Missing, Forbidden or Failing; empty in the other states.
  const std::string& last_error() const;

 private:
  class Session;
  std::shared_ptr<Session> session_;
};

}  // namespace scoria::kube

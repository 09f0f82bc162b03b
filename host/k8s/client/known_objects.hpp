// What a watcher has told its listener.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "k8s/client/watcher.hpp"

namespace scoria::kube {

struct Identity {
  std::string_view ns;
  std::string_view name;
  std::string_view uid;
  std::string_view version;
};

// Remembers only each object's name, UID and version, and passes on what is news to the listener.
class KnownObjects {
 public:
  KnownObjects(std::string kind, WatchListener listener);

  void update(const Identity& identity, const simdjson::dom::element& object);
  // Returns false if the listener cannot read the object, which then counts as changed when it is next seen.
  bool update_as_text(const Identity& identity, std::string_view json);
  void remove(const Identity& identity);

  // Objects that are not updated between these two calls are removed.
  void begin_list() { ++list_number_; }
  void end_list();

  // Every object counts as changed when it is next seen.
  void forget_versions();

  // The listener hears nothing more.
  void mute() { muted_ = true; }

 private:
  struct Entry {
    std::string uid;
    std::string version;
    uint64_t list_number = 0;
  };
  using Entries = std::unordered_map<std::string, Entry>;  // The key is namespace/name.

  Entries::iterator find_same(const Identity& identity);
  Entries::value_type* find_changed(const Identity& identity);
  Entries::iterator drop(Entries::iterator entry);
  template <typename Function, typename... Arguments>
  void tell(std::string_view key, const Function& function, const Arguments&... arguments);

  std::string kind_;
  WatchListener listener_;
  Entries entries_;
  std::string key_;  // The latest key is kept, so that lookups do not allocate.
  uint64_t list_number_ = 0;
  bool muted_ = false;
};

}  // namespace scoria::kube

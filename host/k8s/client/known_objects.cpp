#include "k8s/client/known_objects.hpp"

#include <spdlog/spdlog.h>

namespace scoria::kube {

KnownObjects::KnownObjects(std::string kind, WatchListener listener)
    : kind_(std::move(kind)), listener_(std::move(listener)) {}

template <typename Function, typename... Arguments>
void KnownObjects::tell(std::string_view key, const Function& function, const Arguments&... arguments) {
  try {
    if (function && !muted_) function(arguments...);
  } catch (const std::exception& error) {
    spdlog::warn("{} {}: {}", kind_, key.substr(key.starts_with('/') ? 1 : 0), error.what());
  }
}

// The entry of this very object. An earlier object of the same name is removed on the way.
KnownObjects::Entries::iterator KnownObjects::find_same(const Identity& identity) {
  key_.assign(identity.ns).append("/").append(identity.name);
  const auto entry = entries_.find(key_);
  if (entry == entries_.end() || entry->second.uid == identity.uid) return entry;
  drop(entry);
  return entries_.end();
}

KnownObjects::Entries::iterator KnownObjects::drop(Entries::iterator entry) {
  const std::string_view key = entry->first;
  const size_t slash = key.find('/');
  tell(key, listener_.removed, key.substr(0, slash), key.substr(slash + 1), entry->second.uid);
  return entries_.erase(entry);
}

// Records the object. Null if the listener has this version already.
KnownObjects::Entries::value_type* KnownObjects::find_changed(const Identity& identity) {
  auto found = find_same(identity);
  if (found == entries_.end()) found = entries_.emplace(key_, Entry{.uid = std::string(identity.uid)}).first;
  Entry& entry = found->second;
  entry.list_number = list_number_;
  if (!identity.version.empty() && entry.version == identity.version) return nullptr;
  entry.version = identity.version;
  return &*found;
}

void KnownObjects::update(const Identity& identity, const simdjson::dom::element& object) {
  if (const auto* changed = find_changed(identity)) tell(changed->first, listener_.updated, object);
}

bool KnownObjects::update_as_text(const Identity& identity, std::string_view json) {
  auto* changed = find_changed(identity);
  if (changed == nullptr || !listener_.updated_as_text) return true;
  bool readable = true;
  tell(changed->first, std::function([&] { readable = listener_.updated_as_text(json); }));
  if (!readable) changed->second.version.clear();
  return readable;
}

void KnownObjects::remove(const Identity& identity) {
  if (const auto entry = find_same(identity); entry != entries_.end()) drop(entry);
}

void KnownObjects::forget_versions() {
  for (auto& [key, entry] : entries_) entry.version.clear();
}

void KnownObjects::end_list() {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = entry->second.list_number == list_number_ ? std::next(entry) : drop(entry);
  }
}

}  // namespace scoria::kube

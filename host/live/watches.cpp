#include "live/watches.hpp"

#include <spdlog/spdlog.h>

#include "objects/json.hpp"

namespace scoria::host {
namespace {

using kube::WatchState;

bool is_unavailable(WatchState state) {
  return state == WatchState::Missing || state == WatchState::Forbidden;
}

std::string title_of(const ReadKind& kind) {
  return concat(kind.api.plural, " (", kind.api.api_version, ")");
}

}  // namespace

Watches::Watches(const Services& services, ObjectReader& reader, Listener listener)
    : services_(services), reader_(reader), listener_(std::move(listener)), watches_(reader.kinds().size()) {
  for (size_t i = 0; i < watches_.size(); ++i) {
    Watch& watch = watches_[i];
    const ReadKind& kind = reader.kinds()[i];
    watch.kind = &kind;
    watch.watcher = std::make_unique<kube::Watcher>(
        services.client,
        kube::WatchOptions{.resource = {kind.api.api_version, kind.api.plural},
                           .metadata_only = kind.metadata_only},
        kube::WatchListener{
            .updated = [this, &kind](const simdjson::dom::element& object) { on_update(kind, object); },
            .removed =
                [this, &kind](std::string_view namespace_name, std::string_view name, std::string_view uid) {
                  on_removal(kind, {kind.built_in, namespace_name, name, uid});
                },
            .state_changed = [this, &watch](WatchState) { on_state(watch); }});
  }
}

bool Watches::complete() {
  if (complete_) return true;
  for (const Watch& watch : watches_) {
    if (watch.kind->required && is_unavailable(watch.watcher->state())) {
      throw std::runtime_error(concat("cannot watch ", title_of(*watch.kind), " at ",
                                      services_.client.settings().server, ": ", watch.watcher->last_error()));
    }
  }
  complete_ = std::ranges::all_of(watches_, &Watch::listed);
  for (const Watch& watch : watches_) {
    if (complete_ && is_unavailable(watch.watcher->state())) report(watch);
  }
  return complete_;
}

void Watches::on_update(const ReadKind& kind, const simdjson::dom::element& object) {
  const Document document = to_document(object, builder_);
  changes_.clear();
  try {
    reader_.read_leniently(kind, document, changes_);
  } catch (const ObjectError& error) {
    return spdlog::warn("skipping {}", error.what());
  }
  const Value metadata = document.root()["metadata"];
  deliver({kind.built_in, metadata["namespace"].text(), metadata["name"].text(), metadata["uid"].text()});
}

void Watches::on_removal(const ReadKind& kind, const Subject& subject) {
  changes_.clear();
  ObjectReader::remove(kind, subject.namespace_name, subject.name, subject.uid, changes_);
  deliver(subject);
}

void Watches::deliver(const Subject& subject) {
  listener_.changing(subject);
  for (Change& change : changes_) services_.feed.apply(std::move(change));
  listener_.changed(subject);
}

void Watches::on_state(Watch& watch) {
  const WatchState state = watch.watcher->state();
  if (state == WatchState::Synced || is_unavailable(state)) watch.listed = true;
  if (state == WatchState::Failing) services_.metrics.count_watch_failure();
  // At the start, what is unavailable is held back, so that a fatal error stands alone.
  if (complete_ || state == WatchState::Failing) report(watch);
  listener_.state_changed(watch.kind->built_in, state);
}

void Watches::report(const Watch& watch) {
  const std::string title = title_of(*watch.kind);
  const std::string& error = watch.watcher->last_error();
  switch (watch.watcher->state()) {
    case WatchState::Listing:
      return spdlog::debug("listing {}", title);
    case WatchState::Synced:
      return spdlog::info("watching {}", title);
    case WatchState::Missing:
      return spdlog::warn("the cluster has no {}; going on without them until it does", title);
    case WatchState::Forbidden:
      return spdlog::warn("not allowed to watch {}; going on without news of them until it is: {}", title,
                          error);
    case WatchState::Failing:
      return spdlog::warn("cannot watch {}; retrying: {}", title, error);
  }
}

}  // namespace scoria::host

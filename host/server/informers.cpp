#include "server/informers.hpp"

#include <spdlog/spdlog.h>

#include "base/json/reader.hpp"
#include "server/polling/polled_data.hpp"

namespace scoria::host {
namespace {

using kube::WatchState;

bool is_unavailable(WatchState state) {
  return state == WatchState::Missing || state == WatchState::Forbidden;
}

/// Any pod may be under a limit that one of these sets, so none can be placed while they are hidden.
/// A namespace can name the queue of its pods.
bool sets_limits(const ReadKind& kind) {
  return kind.built_in == BuiltIn::Queue || (kind.group_api && group_kind(*kind.group_api).names_queue) ||
         (kind.api.api_version == "v1" && kind.api.kind == "Namespace");
}

std::string title_of(const ReadKind& kind, const kube::Watcher& watcher) {
  const std::string& namespace_name = kind.api.selection.namespace_name;
  return concat(kind.api.plural, " (", watcher.api_version(), ")", namespace_name.empty() ? "" : " in ",
                namespace_name);
}

kube::WatchOptions options_for(const ReadKind& kind) {
  return {.resource = {kind.api.api_version, kind.api.plural},
          .api_versions = kind.api.selection.api_versions,
          .ns = kind.api.selection.namespace_name,
          .label_selector = kind.api.selection.label_selector(),
          .metadata_only = kind.metadata_only};
}

Document with_type(Value object, std::string_view api_version, std::string_view kind) {
  DocumentBuilder builder;
  builder.begin_object().key("apiVersion").string(api_version).key("kind").string(kind);
  for (const Value member : object) {
    if (member.key() != "kind") builder.key(member.key()).copy(member);
  }
  return builder.end().finish();
}

/// Another scheduler's pods are kept only while they run.
bool serves_more_names(const Settings& fresh, const Settings& old) {
  return std::ranges::any_of(
      fresh.names, [&old](const std::string& name) { return std::ranges::count(old.names, name) == 0; });
}

}  // namespace

void Informers::serve(EngineInstance& instance) {
  const EngineInstance* old = std::exchange(instance_, &instance);
  const bool lacks_pods = old != nullptr && serves_more_names(instance.config.settings, old->config.settings);
  watches_.remove_if([&instance](const Watch& watch) {
    const ReadKind* kind = instance.reader.find(watch.kind.api.api_version, watch.kind.api.kind);
    return kind == nullptr || kind->api.api_version != watch.kind.api.api_version;
  });
  for (const ReadKind& kind : instance.reader.kinds()) {
    if (is_polled(kind.api)) continue;
    const auto watch = std::ranges::find_if(watches_, [&kind](const Watch& other) {
      return other.kind.api.api_version == kind.api.api_version && other.kind.api.kind == kind.api.kind;
    });
    if (watch == watches_.end()) {
      start(kind);
      continue;
    }
    const bool newly_observed = kind.observed && !watch->kind.observed;
    const bool newly_selected = kind.api.selection != watch->kind.api.selection;
    watch->kind = kind;
    watch->told_forbidden = false;
    tell_access(*watch);
    if (newly_observed || newly_selected || (lacks_pods && kind.built_in == BuiltIn::Pod)) {
      watch->watcher->replay(options_for(kind));
    }
  }
}

void Informers::start(const ReadKind& kind) {
  Watch& watch = watches_.emplace_back(Watch{.kind = kind});
  watch.watcher = std::make_unique<kube::Watcher>(
      client_, options_for(kind),
      kube::WatchListener{
          .updated =
              [this, &watch](const simdjson::dom::element& object) {
                on_update(watch, to_document(object, builder_).root());
              },
          .removed =
              [this, &watch](std::string_view namespace_name, std::string_view name, std::string_view uid) {
                changes_.clear();
                ObjectReader::remove(watch.kind, namespace_name, name, uid, changes_);
                deliver({watch.kind.built_in, namespace_name, name, uid, watch.kind.group_api});
              },
          .state_changed = [this, &watch](WatchState) { on_state(watch); },
          .updated_as_text =
              [this, &watch](std::string_view json) {
                const std::optional<Document> document = parse_json(json);
                if (document) on_update(watch, document->root());
                return document.has_value();
              }});
}

void Informers::relist() {
  for (Watch& watch : watches_) watch.watcher->relist();
}

bool Informers::is_current(const Watch& watch) {
  const WatchState state = watch.watcher->state();
  if (state == WatchState::Forbidden && sets_limits(watch.kind)) return false;
  return state == WatchState::Synced || (is_unavailable(state) && !watch.kind.required);
}

bool Informers::complete() {
  if (!started_) check_first_lists();
  return std::ranges::all_of(watches_, is_current);
}

void Informers::check_first_lists() {
  for (const Watch& watch : watches_) {
    if (watch.kind.required && is_unavailable(watch.watcher->state())) {
      throw std::runtime_error(concat("cannot watch ", title_of(watch.kind, *watch.watcher), " at ",
                                      client_.settings().server, ": ", watch.watcher->last_error()));
    }
  }
  started_ = std::ranges::all_of(watches_, [](const Watch& watch) {
    return watch.watcher->state() == WatchState::Synced || is_unavailable(watch.watcher->state());
  });
  for (const Watch& watch : watches_) {
    if (started_ && is_unavailable(watch.watcher->state())) report(watch);
  }
}

WatchState Informers::state_of(BuiltIn kind) const {
  return std::ranges::find(watches_, kind, [](const Watch& watch) { return watch.kind.built_in; })
      ->watcher->state();
}

void Informers::on_update(const Watch& watch, Value object) {
  const ReadKind& kind = watch.kind;
  // The items of a list may not say their version, and a write must go back in it.
  const bool labels = !kind.api.selection.api_versions.empty() && !object["apiVersion"];
  const Document document =
      pool_.copy(labels ? with_type(object, watch.watcher->api_version(), kind.api.kind).root() : object);
  changes_.clear();
  if (const auto error = instance_->reader.read_leniently(kind, document, changes_))
    spdlog::warn("cannot read {}", error->what());
  const Value metadata = document.root()["metadata"];
  deliver({kind.built_in, metadata["namespace"].text(), metadata["name"].text(), metadata["uid"].text(),
           kind.group_api});
}

void Informers::deliver(const ObjectRef& ref) {
  listener_.changing(ref);
  for (Change& change : changes_) instance_->driver.apply(std::move(change));
  listener_.changed(ref);
}

void Informers::tell_access(Watch& watch) {
  const bool forbidden = watch.kind.observed && watch.watcher->state() == WatchState::Forbidden;
  if (std::exchange(watch.told_forbidden, forbidden) != forbidden)
    instance_->driver.apply(KindAccess{watch.kind.api.api_version, watch.kind.api.kind, forbidden});
}

void Informers::on_state(Watch& watch) {
  tell_access(watch);
  const WatchState state = watch.watcher->state();
  if (state == WatchState::Failing) metrics_.count(Metrics::Incident::WatchFailure);
  // At the start, what is unavailable is held back, so that a fatal error stands alone.
  if (started_ || state == WatchState::Failing) report(watch);
  listener_.state_changed(watch.kind.built_in, state);
}

void Informers::report(const Watch& watch) {
  const std::string title = title_of(watch.kind, *watch.watcher);
  const std::string& error = watch.watcher->last_error();
  switch (watch.watcher->state()) {
    case WatchState::Listing:
      return spdlog::debug("listing {}", title);
    case WatchState::Synced:
      return spdlog::info("watching {}", title);
    case WatchState::Missing:
      return spdlog::warn("the cluster has no {}; going on without them until it does", title);
    case WatchState::Forbidden:
      return spdlog::warn("not allowed to watch {}; {} until it is: {}", title,
                          is_current(watch) ? "going on without them" : "deciding nothing", error);
    case WatchState::Failing:
      return spdlog::warn("cannot watch {}; retrying, and deciding nothing meanwhile: {}", title, error);
  }
}

}  // namespace scoria::host

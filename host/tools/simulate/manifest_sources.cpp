#include "tools/simulate/manifest_sources.hpp"

#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "k8s/auth/kubeconfig.hpp"
#include "k8s/client/connection_check.hpp"
#include "k8s/client/watcher.hpp"
#include "server/polling/polled_data.hpp"
#include "tools/simulate/snapshot.hpp"

namespace scoria::host {
namespace {

constexpr std::chrono::seconds between_reminders(10);

/// Lists one kind once.
class Listing {
 public:
  Listing(kube::Client& client, const ReadKind& kind, const std::string& namespace_name)
      : kind_(kind),
        watcher_(
            client,
            {.resource = {kind.api.api_version, kind.api.plural},
             .api_versions = kind.api.selection.api_versions,
             .ns = namespace_name.empty() ? kind.api.selection.namespace_name : namespace_name,
             .label_selector = kind.api.selection.label_selector(),
             .metadata_only = kind.metadata_only,
             .list_once = true},
            {.updated = [this](const simdjson::dom::element& object) { add(to_document(object, builder_)); },
             .updated_as_text =
                 [this](std::string_view json) {
                   const std::optional<Document> document = parse_json(json);
                   if (document) add(*document);
                   return document.has_value();
                 }}) {}

  const ReadKind& kind() const { return kind_; }
  const std::vector<Manifest>& manifests() const { return manifests_; }
  bool busy() const { return watcher_.state() == kube::WatchState::Listing; }
  bool forbidden() const { return watcher_.state() == kube::WatchState::Forbidden; }

  bool failed() const {
    const kube::WatchState state = watcher_.state();
    return state == kube::WatchState::Failing || (kind_.required && state == kube::WatchState::Missing);
  }

  std::string complaint(const kube::Client& client) const {
    return concat("cannot list ", kind_.api.plural, " from ", client.settings().server, ": ",
                  watcher_.last_error());
  }

 private:
  void add(const Document& document) {
    // A manifest outlives the watcher, so it points at the kind's own spelling of the version.
    const std::vector<std::string>& versions = kind_.api.selection.api_versions;
    const auto served = std::ranges::find(versions, watcher_.api_version());
    manifests_.push_back(
        {document, served != versions.end() ? *served : kind_.api.api_version, kind_.api.kind});
  }

  const ReadKind& kind_;
  DocumentBuilder builder_;
  std::vector<Manifest> manifests_;
  kube::Watcher watcher_;
};

}  // namespace

ListedObjects list_objects(kube::Client& client, std::span<const ReadKind> kinds,
                           const std::string& namespace_name) {
  std::deque<Listing> listings;
  for (const ReadKind& kind : kinds) {
    if (is_polled(kind.api)) continue;
    if (namespace_name.empty() || (kind.scope == Scope::Namespace && kind.built_in != BuiltIn::None))
      listings.emplace_back(client, kind, namespace_name);
  }
  auto next_reminder = kube::Client::Clock::now() + between_reminders;
  while (std::ranges::any_of(listings, &Listing::busy)) {
    if (kube::Client::Clock::now() >= next_reminder) {
      spdlog::warn("still waiting for {} to list {}", client.settings().server,
                   std::ranges::find_if(listings, &Listing::busy)->kind().api.plural);
      next_reminder += between_reminders;
    }
    client.poll(std::chrono::seconds(1));
    const auto failed = std::ranges::find_if(listings, &Listing::failed);
    if (failed != listings.end()) throw std::runtime_error(failed->complaint(client));
  }

  ListedObjects listed;
  for (const Listing& listing : listings) {
    if (listing.forbidden()) listed.refusals.push_back({&listing.kind(), listing.complaint(client)});
    listed.manifests.insert(listed.manifests.end(), listing.manifests().begin(), listing.manifests().end());
  }
  return listed;
}

std::vector<Manifest> list_cluster(const ManifestSources& sources, std::span<const ReadKind> kinds,
                                   bool with_months) {
  // An empty path would let the environment choose the cluster.
  if (sources.kubeconfig && sources.kubeconfig->empty()) throw InputError("--kubeconfig needs a file");
  const kube::Sources places = kube::Sources::from_environment(sources.kubeconfig.value_or(""));
  kube::Client client(sources.context.empty() ? kube::load_settings(places)
                                              : kube::load_settings_as_kubectl(places, sources.context));
  kube::make_first_contact(client);
  ListedObjects listed = list_objects(client, kinds);
  for (const auto& [kind, complaint] : listed.refusals) {
    if (kind->required) throw std::runtime_error(complaint);
  }
  for (const auto& [kind, complaint] : listed.refusals) spdlog::warn("{}; going on without them", complaint);
  if (const Status status = fetch_stored_objects(client, {sources.lease, with_months}, listed.manifests);
      !status.ok())
    spdlog::warn("going on without the stored state: {}", status.message);
  return std::move(listed.manifests);
}

std::vector<Manifest> read_sources(const ManifestSources& sources, std::span<const ReadKind> kinds) {
  std::vector<Manifest> manifests;
  for (const std::string& path : sources.files) read_manifests(path, manifests);
  treat_snapshots_as_live(manifests);
  if (sources.names_cluster()) {
    const std::vector<Manifest> live = list_cluster(sources, kinds);
    manifests.insert(manifests.begin(), live.begin(), live.end());
  } else if (sources.files.empty()) {
    parse_manifests("the built-in example", std::string(example_text()), manifests);
  }
  if (manifests.empty()) spdlog::warn("the input has no objects");
  return manifests;
}

}  // namespace scoria::host

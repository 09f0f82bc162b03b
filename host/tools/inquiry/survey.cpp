#include "tools/inquiry/survey.hpp"

#include "base/input_error.hpp"
#include "base/text.hpp"
#include "core/loader/search_path.hpp"
#include "k8s/auth/kubeconfig.hpp"
#include "k8s/client/connection_check.hpp"
#include "server/api/api.hpp"
#include "server/polling/polled_data.hpp"
#include "server/timing.hpp"
#include "tools/simulate/stored_objects.hpp"

namespace scoria::host {
namespace {

/// Without any one of these, a prediction would be of another cluster.
bool is_essential(const ReadKind& kind) {
  return kind.required || kind.built_in == BuiltIn::Queue || kind.built_in == BuiltIn::VolcanoGroup;
}

/// What a cluster stores must not choose which of the caller's files is run, so only installed plugins count.
void use_installed_plugins(Config& config, const std::vector<std::string>& folders) {
  config.plugin_dirs.assign(folders.begin(), folders.end());
  const SearchPath search(config.plugin_dirs);
  for (auto* entries : {&config.plugins, &config.devices}) {
    for (PluginEntry& entry : *entries) {
      if (!entry.path.empty())
        entry.path = search.locate({.name = entry.path.stem().string(), .place = entry.place});
    }
  }
}

}  // namespace

Survey::Survey(SurveyOptions options) : options_(std::move(options)) {
  const ManifestSources& sources = options_.sources;
  const bool names_cluster = sources.names_cluster() || !sources.lease.empty();
  const bool has_files = !sources.files.empty();
  if (options_.demo && (names_cluster || has_files))
    throw InputError("--demo cannot stand beside -f, --kubeconfig, --context or --lease");
  if (options_.config) basis_.configuration = Basis::Configuration::File;
  if (options_.demo) basis_.objects = Basis::Objects::Demo;
  if (options_.demo || (has_files && !names_cluster)) return;
  basis_.objects = has_files ? Basis::Objects::LiveWithFiles : Basis::Objects::Live;
  client_ = std::make_unique<kube::Client>(kube::load_settings_as_kubectl(
      kube::Sources::from_environment(sources.kubeconfig.value_or("")), sources.context));
  kube::make_first_contact(*client_);
}

Survey::~Survey() = default;

std::string Survey::usual_namespace() const {
  return client_ ? client_->settings().default_namespace : "default";
}

/// Adds the ConfigMap to the manifests, and returns its data.
Value Survey::read_stored_state() {
  const std::string& lease = options_.sources.lease;
  Status status = fetch_stored_objects(*client_, {lease}, manifests_);
  if (status.kind == Status::Yes) status = check_stored(manifests_.front().root());
  if (status.kind != Status::Yes && !lease.empty()) {
    throw std::runtime_error(
        concat("--lease ", lease, ": ", status.message.empty() ? "it has stored nothing" : status.message));
  }
  if (status.kind != Status::Yes) {
    manifests_.clear();
    basis_.caveats.push_back(
        status.message.empty() ? "No scheduler has stored its configuration in this cluster."
                               : concat("The scheduler's configuration is not known: ", status.message, "."));
    return {};
  }
  const Value object = manifests_.front().root();
  basis_.stored_in = object_title("ConfigMap", object, Scope::Namespace);
  return object["data"];
}

void Survey::configure(Value stored) {
  Config config = load_config(options_.config);
  if (stored[configuration_key] && !options_.config) {
    try {
      Config running =
          parse_config(stored[configuration_key].text(), concat("the configuration in ", basis_.stored_in));
      config.settings = running.settings;
      use_installed_plugins(running, options_.plugin_dirs);
      simulation_ = std::make_unique<Simulation>(std::move(running));
      basis_.configuration = Basis::Configuration::Scheduler;
      return;
    } catch (const InputError& error) {
      basis_.obstacle =
          concat("the scheduler's configuration cannot be loaded here, so give --plugin-dir or ",
                 "--config: ", error.what());
      if (!basis_.is_live()) throw std::runtime_error(basis_.obstacle);
    }
  }
  config.plugin_dirs.insert(config.plugin_dirs.begin(), options_.plugin_dirs.begin(),
                            options_.plugin_dirs.end());
  simulation_ = std::make_unique<Simulation>(std::move(config));
}

void Survey::list(const std::vector<std::string>& namespaces) {
  const std::vector<ReadKind>& kinds = simulation_->reader().kinds();
  ListedObjects all = list_objects(*client_, kinds);
  const auto vital =
      std::ranges::find_if(all.refusals, [](const auto& each) { return is_essential(*each.kind); });
  if (vital == all.refusals.end()) {
    std::ranges::move(all.manifests, std::back_inserter(manifests_));
    std::set<std::string> plurals;
    for (const auto& [kind, complaint] : all.refusals) plurals.insert(kind->api.plural);
    if (!plurals.empty())
      basis_.caveats.push_back(concat("It leaves out ", listed(plurals), ", which you may not list."));
    return;
  }
  if (namespaces.empty() || !basis_.is_live()) throw std::runtime_error(vital->complaint);
  basis_.obstacle = concat("you may not list ", vital->kind->api.plural, " in the whole cluster.");
  basis_.caveats.clear();
  for (const std::string& namespace_name : namespaces) {
    if (is_object_name(namespace_name)) list_namespace(namespace_name);
  }
}

void Survey::list_namespace(const std::string& name) {
  const ListedObjects part = list_objects(*client_, simulation_->reader().kinds(), name);
  manifests_.insert(manifests_.end(), part.manifests.begin(), part.manifests.end());
  for (const auto& [kind, complaint] : part.refusals) {
    if (kind->built_in == BuiltIn::Pod) pods_refusals_.emplace(name, complaint);
  }
  if (!pods_refusals_.contains(name))
    basis_.caveats.push_back(concat("Only what you may list in namespace ", name, " has been read."));
}

Scene Survey::load(const std::vector<std::string>& namespaces) {
  configure(client_ ? read_stored_state() : Value());
  if (client_) {
    list(namespaces);
    // Nothing in a quiet cluster's objects says how late it is.
    simulation_->apply(Clock{wall_now()});
  }
  if (!basis_.is_live()) {
    const std::vector<Manifest> files = read_sources({.files = options_.sources.files}, {});
    manifests_.insert(manifests_.end(), files.begin(), files.end());
  }
  // A stored configuration must not choose which URL is asked from the caller's machine, or with which token.
  const std::vector<std::string_view> unpolled = unpolled_sources(simulation_->hooks().sources, manifests_);
  if (!unpolled.empty() && basis_.predicts())
    basis_.caveats.push_back(
        concat("It lacks the data that the scheduler polls for ", listed(unpolled), "."));

  std::vector<Manifest> made_pods;
  simulation_->on_load = [&made_pods](const InputObject& object, Millis creation) {
    if (object.pattern && object.is(BuiltIn::Pod)) made_pods.push_back({object.document, "v1", "Pod"});
    return creation;
  };
  if (options_.webhook) simulation_->use_webhook();
  simulation_->load(manifests_);
  simulation_->on_load = nullptr;
  manifests_.insert(manifests_.end(), made_pods.begin(), made_pods.end());
  if (basis_.is_live()) simulation_->engine().settle();
  return {*simulation_, manifests_, basis_};
}

Scene Survey::load_whole() {
  Scene scene = load({});
  if (!basis_.predicts()) throw std::runtime_error(basis_.obstacle);
  return scene;
}

std::string Survey::pods_refusal(std::string_view namespace_name) const {
  const std::string* refusal = find_in(pods_refusals_, namespace_name);
  return refusal != nullptr ? *refusal : "";
}

Document Survey::fetch(const Target& target) {
  if (!client_ || !is_object_name(target.namespace_name)) return {};
  for (const std::string_view version : {target.kind->api_version, target.kind->other_api_version}) {
    if (version.empty()) continue;
    const kube::Resource resource{std::string(version), std::string(target.kind->plural)};
    const kube::Response response =
        await_answer(*client_, {.path = kube::object_path(resource, target.namespace_name, target.name)});
    if (response.ok()) return api::object_in(response);
    if (api::refused(response)) continue;
    throw std::runtime_error(concat("cannot get ", target.kind->title, " ", target.namespace_name, "/",
                                    target.name, ": ", response.describe()));
  }
  return {};
}

}  // namespace scoria::host

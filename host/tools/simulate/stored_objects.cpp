#include "tools/simulate/stored_objects.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "base/text.hpp"
#include "k8s/client/client.hpp"
#include "k8s/client/paths.hpp"
#include "server/report/daily_usage.hpp"

namespace scoria::host {
namespace {

const kube::Resource stored_resource{"v1", "configmaps"};
constexpr int http_forbidden = 403;
constexpr int http_not_found = 404;

std::string_view stored_role_of(Value config_map) {
  return config_map["metadata"]["labels"][stored_label].text();
}

/// Returns NAMESPACE/NAME of the Lease that the object is named after, or nothing for any other object.
std::optional<std::string> lease_named_by(Value config_map) {
  const std::string_view name = config_map["metadata"]["name"].text();
  const bool is_state = stored_role_of(config_map) == state_role;
  const StatePlace place{std::string(namespace_of(config_map, Scope::Namespace)),
                         std::string(name.substr(0, name.rfind(is_state ? "-state" : "-usage-")))};
  bool matches = is_state && name == place.state_name();
  for (int month = 1; month <= StatePlace::months; ++month)
    matches |= stored_role_of(config_map) == month_role && name == place.month_name(month);
  return matches ? std::optional(place.title()) : std::nullopt;
}

StatePlace parse_lease_option(std::string_view lease) {
  const std::vector<std::string_view> parts = split(lease, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_object_name))
    throw InputError(
        concat("--lease takes NAMESPACE/NAME, such as scoria-system/scoria, not \"", lease, "\""));
  return {std::string(parts[0]), std::string(parts[1])};
}

Status check_one_lease(const std::set<std::string>& leases) {
  if (leases.empty()) return {Status::Skip};
  if (leases.size() == 1) return {};
  return Status::no(concat("several schedulers have stored a state; give --lease with one of ",
                           abridged(listed(leases), 500)));
}

Status fetch_from(kube::Client& client, const StatePlace& place, bool with_months,
                  std::vector<Manifest>& manifests) {
  Status status{Status::Skip};
  for (int month = 0; month <= (with_months ? StatePlace::months : 0); ++month) {
    const std::string name = month == 0 ? place.state_name() : place.month_name(month);
    const kube::Response response =
        await_answer(client, {.path = kube::object_path(stored_resource, place.namespace_name, name)});
    if (response.status == http_not_found) continue;
    if (!response.ok()) {
      return {response.status == http_forbidden ? Status::No : Status::Fault,
              concat("cannot read ConfigMap ", place.namespace_name, "/", name, ": ", response.describe())};
    }
    const Document object = parse_json(response.body).value_or(Document());
    if (!lease_named_by(object.root())) continue;
    manifests.push_back({object, "v1", "ConfigMap"});
    status = {};
  }
  return status;
}

/// Whoever may not list all ConfigMaps may still read those in the usual places.
Status fetch_from_usual_places(kube::Client& client, bool with_months, std::vector<Manifest>& manifests) {
  for (const std::string& space : {std::string("scoria-system"), client.settings().default_namespace}) {
    Status status = fetch_from(client, {space}, with_months, manifests);
    if (status.kind == Status::Yes || status.kind == Status::Fault) return status;
  }
  return {Status::Skip,
          "this account may not list ConfigMaps in all namespaces, so give --lease NAMESPACE/NAME"};
}

}  // namespace

kube::Response await_answer(kube::Client& client, kube::Request request) {
  std::optional<kube::Response> answer;
  client.send(std::move(request), [&answer](const kube::Response& response) { answer = response; });
  while (!answer) client.poll(std::chrono::seconds(1));
  return std::move(*answer);
}

Status fetch_stored_objects(kube::Client& client, const StoredQuery& query,
                            std::vector<Manifest>& manifests) {
  if (!query.lease.empty())
    return fetch_from(client, parse_lease_option(query.lease), query.with_months, manifests);
  kube::Request request{
      .path = kube::collection_path(stored_resource),
      .accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"};
  kube::add_query(request.path, "labelSelector", stored_label);
  const kube::Response response = await_answer(client, std::move(request));
  if (response.status == http_forbidden) return fetch_from_usual_places(client, query.with_months, manifests);
  if (response.status == http_not_found) return {Status::Skip};
  if (!response.ok()) return {Status::Fault, concat("cannot list ConfigMaps: ", response.describe())};

  const Document list = parse_json(response.body).value_or(Document());
  std::set<std::string> leases;
  for (const Value item : list.root()["items"]) {
    if (std::optional<std::string> lease = lease_named_by(item)) leases.insert(std::move(*lease));
  }
  // A tenant can make such a ConfigMap in a namespace of their own, which must not displace the real one.
  const StatePlace usual{"scoria-system"};
  if (leases.contains(usual.title())) return fetch_from(client, usual, query.with_months, manifests);
  Status status = check_one_lease(leases);
  if (status.kind != Status::Yes) return status;
  if (!leases.begin()->starts_with(client.settings().default_namespace + "/"))
    spdlog::warn("reading what {} has stored; give --lease to name the scheduler",
                 printable(*leases.begin()));
  return fetch_from(client, parse_lease_option(*leases.begin()), query.with_months, manifests);
}

bool is_stored_object(const Manifest& manifest) {
  return manifest.kind == "ConfigMap" && manifest.api_version == "v1" && lease_named_by(manifest.root());
}

Status select_stored_objects(std::span<const Manifest> manifests, const std::string& lease,
                             std::vector<Value>& objects) {
  const std::string wanted = lease.empty() ? lease : parse_lease_option(lease).title();
  std::set<std::string> leases;
  std::map<std::string_view, Value> by_name;  // A later object replaces an earlier one.
  for (const Manifest& manifest : manifests) {
    const std::string own = is_stored_object(manifest) ? lease_named_by(manifest.root()).value_or("") : "";
    if (own.empty() || (!wanted.empty() && own != wanted)) continue;
    leases.insert(own);
    by_name[manifest.root()["metadata"]["name"].text()] = manifest.root();
  }
  if (leases.size() == 1)
    std::ranges::transform(by_name, std::back_inserter(objects),
                           [](const auto& entry) { return entry.second; });
  return check_one_lease(leases);
}

Value usable_state_in(std::span<const Manifest> manifests) {
  std::vector<Value> objects;
  if (!select_stored_objects(manifests, "", objects).ok())
    spdlog::warn("the input has the stored states of several schedulers, so none is used");
  const auto state = std::ranges::find(objects, state_role, stored_role_of);
  if (state == objects.end()) return {};
  const Status status = check_stored(*state);
  if (!status.ok()) spdlog::warn("the stored state is not used: {}", status.message);
  return status.ok() ? *state : Value();
}

std::string redacted_stored_object(Value config_map) {
  const Value old = config_map["metadata"];
  JsonObject metadata;
  for (const std::string_view key : {"name", "namespace", "uid"}) metadata.text(key, old[key].text());
  metadata.object("labels", JsonObject().text(stored_label, stored_role_of(config_map)));
  metadata.object("annotations",
                  JsonObject().text(saved_annotation, old["annotations"][saved_annotation].text()));

  constexpr auto own_keys =
      std::to_array<std::string_view>({stored_version_key, open_days_key, "usage", "holds"});
  JsonObject data;
  for (const Value entry : config_map["data"]) {
    const std::string_view key = entry.key();
    if (std::ranges::count(own_keys, key) > 0 || key.starts_with("plugin.") || is_date(key))
      data.text(key, entry.text());
  }
  return JsonObject()
      .text("apiVersion", "v1")
      .text("kind", "ConfigMap")
      .object("metadata", metadata)
      .object("data", data)
      .json();
}

}  // namespace scoria::host

#include "tools/simulate/input.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include <boost/algorithm/string/predicate.hpp>

#include "base/json/reader.hpp"
#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "k8s/objects/metadata.hpp"
#include "server/polling/polled_data.hpp"
#include "tools/simulate/controllers.hpp"
#include "tools/simulate/input_warnings.hpp"
#include "tools/simulate/stored_objects.hpp"

namespace scoria::host {
namespace {

struct WorkloadKind {
  std::string_view api_version;
  std::string_view kind;
  Workload workload;
};

constexpr auto workload_kinds = std::to_array<WorkloadKind>({
    {"apps/v1", "Deployment", Workload::Deployment},
    {"apps/v1", "ReplicaSet", Workload::ReplicaSet},
    {"apps/v1", "StatefulSet", Workload::StatefulSet},
    {"batch/v1", "Job", Workload::Job},
    {"batch.volcano.sh/v1alpha1", "Job", Workload::VolcanoJob},
    {"kubeflow.org/v1", "PyTorchJob", Workload::KubeflowJob},
    {"kubeflow.org/v1", "MPIJob", Workload::KubeflowJob},
    {"kubeflow.org/v2beta1", "MPIJob", Workload::KubeflowJob},
    {"ray.io/v1", "RayCluster", Workload::RayCluster},
    {"ray.io/v1alpha1", "RayCluster", Workload::RayCluster},
    {"ray.io/v1", "RayJob", Workload::RayJob},
    {"ray.io/v1alpha1", "RayJob", Workload::RayJob},
    {"jobset.x-k8s.io/v1alpha2", "JobSet", Workload::JobSet},
    {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", Workload::LeaderWorkerSet},
});

/// These often come with a workload, and nobody expects them to change where pods go.
constexpr auto bystander_kinds = std::to_array<std::string_view>(
    {"ClusterRole", "ClusterRoleBinding", "ConfigMap", "CustomResourceDefinition", "EndpointSlice",
     "Endpoints", "Event", "Ingress", "Lease", "MutatingWebhookConfiguration", "NetworkPolicy", "Role",
     "RoleBinding", "Secret", "Service", "ServiceAccount", "ValidatingAdmissionPolicy",
     "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"});

Workload workload_of(const Manifest& manifest) {
  // A live cluster's controllers have made their pods already.
  if (!manifest.file) return Workload::None;
  for (const auto& [api_version, kind, workload] : workload_kinds) {
    if (kind == manifest.kind && api_version == manifest.api_version) return workload;
  }
  return Workload::None;
}

std::string_view group_of(std::string_view api_version) {
  return api_version.substr(0, api_version.find('/'));
}

/// Other projects have kinds named Queue, Job and Node too, which are no mistake.
bool is_of_another_project(std::string_view api_version) {
  const std::string_view group = group_of(api_version);
  const auto has = [&](std::string_view part) { return group.find(part) != std::string_view::npos; };
  return has(".") && !has("volcano") && !has("scheduling") && !group.ends_with(".k8s.io");
}

/// Skipping a known kind for a slip in its spelling or version would give a wrong result in silence.
/// Returns false if there is no more to say about the object.
bool check_skipped(const Manifest& manifest, const ObjectReader& reader) {
  const auto fail = [&](std::string_view key, const std::string& cause) {
    const Value field = manifest.root()[key];
    manifest.fail(FieldError(field ? field : manifest.root(), cause), Scope::AsWritten);
  };
  if (!is_alnum_or(manifest.kind, "-")) fail("kind", concat(json_string(manifest.kind), " is not a kind"));
  std::set<std::string_view> versions;
  bool foreign = is_of_another_project(manifest.api_version);
  const auto compare = [&](std::string_view api_version, std::string_view kind) {
    if (kind == manifest.kind) {
      versions.insert(api_version);
      foreign &= group_of(api_version) != group_of(manifest.api_version);
    } else if (api_version == manifest.api_version && boost::iequals(kind, manifest.kind)) {
      fail("kind", concat("it is spelled ", kind));
    }
  };
  // After 1.35 a Workload holds only templates, which a scheduler does without.
  if (manifest.kind == "Workload") return false;
  for (const ReadKind& known : reader.kinds()) {
    compare(known.api.api_version, known.api.kind);
    for (const std::string& version : known.api.selection.api_versions) compare(version, known.api.kind);
  }
  for (const WorkloadKind& known : workload_kinds) compare(known.api_version, known.kind);
  if (const ReadKind* claims = claim_kind(reader)) {
    if (manifest.kind == claim_template_kind && claims->api.covers(manifest.api_version, claims->api.kind))
      return false;
    for (const std::string& version : claims->api.selection.api_versions)
      compare(version, claim_template_kind);
    compare(claims->api.api_version, claim_template_kind);
  }
  if (versions.empty()) return true;
  if (foreign) {
    spdlog::warn("skipping {}, which belongs to {}",
                 object_title(manifest.kind, manifest.root(), Scope::AsWritten),
                 printable(manifest.api_version));
    return false;
  }

  const std::string wanted = listed(versions, " or ");
  fail("apiVersion", manifest.api_version.empty()
                         ? concat("apiVersion is missing; it should be ", wanted)
                         : concat(json_string(manifest.api_version), " is not ", wanted));
  return false;
}

/// The admission's defaults come from these, though the scheduler never sees them.
bool gives_defaults(std::string_view kind) {
  return kind == runtime_class_kind || kind == limit_range_kind;
}

void warn_of_skipped(const Manifest& manifest, const ObjectReader& reader, InputWarnings& warnings) {
  if (!manifest.file || std::ranges::count(bystander_kinds, manifest.kind) != 0) return;
  std::vector<std::string_view> siblings;
  const auto consider = [&](std::string_view api_version, std::string_view kind) {
    if (api_version == manifest.api_version && std::abs(std::ssize(kind) - std::ssize(manifest.kind)) <= 1)
      siblings.push_back(kind);
  };
  for (const ReadKind& known : reader.kinds()) consider(known.api.api_version, known.api.kind);
  for (const WorkloadKind& known : workload_kinds) consider(known.api_version, known.kind);
  const std::string cause =
      concat("skipped, since this kind makes no pods here and no loaded plugin reads it",
             suggestion(manifest.kind, siblings));
  warnings.add(std::string(manifest.kind), manifest, FieldError(manifest.root(), cause));
}

}  // namespace

std::string InputObject::uid_as(std::string_view kind_name) const {
  const std::string_view uid = root()["metadata"]["uid"].text();
  return uid.empty() ? made_up_uid(kind_name, namespace_name(), name()) : std::string(uid);
}

void InputObject::fail(const FieldError& error) const {
  if (!pattern) source->fail(error, scope());
  source->fail(FieldError(follow(path_to(error.at(), root()), pattern), error.what()), Scope::Namespace);
}

std::vector<InputObject> select_objects(std::span<const Manifest> manifests, const ObjectReader& reader) {
  std::vector<InputObject> objects;
  objects.reserve(manifests.size());
  NameMap<size_t> places(manifests.size());
  std::set<std::string_view> skipped;
  InputWarnings warnings;
  SpellingCheck spelling(warnings);
  for (const Manifest& manifest : manifests) {
    if (is_stored_object(manifest)) continue;
    InputObject object{&manifest, reader.find(manifest.api_version, manifest.kind), workload_of(manifest),
                       manifest.document};
    if (object.kind == nullptr && object.workload == Workload::None) {
      const bool unread = check_skipped(manifest, reader);
      if (gives_defaults(manifest.kind) ||
          (manifest.kind == claim_template_kind && claim_kind(reader) != nullptr)) {
        spelling.check(manifest);
        continue;
      }
      if (unread) warn_of_skipped(manifest, reader, warnings);
      skipped.insert(manifest.kind);
      continue;
    }
    spelling.check(manifest);
    const auto [place, is_new] = places.try_emplace(
        concat(object.kind != nullptr ? std::string_view(object.kind->api.api_version) : manifest.api_version,
               " ", manifest.kind, " ", object.namespace_name(), "/", object.name()),
        objects.size());
    if (is_new || object.name().empty()) {
      objects.push_back(std::move(object));
    } else {
      objects[place->second] = std::move(object);
    }
  }
  warnings.log();
  if (!skipped.empty()) spdlog::info("skipped kinds that nothing uses: {}", listed(skipped));
  return objects;
}

std::optional<Millis> latest_time(std::span<const InputObject> objects) {
  std::optional<Millis> latest;
  const auto see = [&](Value time) { latest = std::max(latest, parse_time(time.text())); };
  for (const InputObject& object : objects) {
    const Value status = object.root()["status"];
    see(object.root()["metadata"]["creationTimestamp"]);
    see(status["startTime"]);
    if (object.kind != nullptr && is_polled(object.kind->api)) see(object.root()["time"]);
    for (const Value condition : status["conditions"]) {
      see(condition["lastTransitionTime"]);
      see(condition["lastHeartbeatTime"]);
    }
  }
  return latest;
}

}  // namespace scoria::host

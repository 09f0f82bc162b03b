#include "tools/simulate/controllers.hpp"

#include <unordered_set>

#include "core/hooks/bind_steps.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view claim_api = "resource.k8s.io/v1";
constexpr std::string_view statuses_key = "resourceClaimStatuses";

class ClaimMaker {
 public:
  ClaimMaker(const ReadKind& kind, std::span<const Manifest> manifests) : kind_(kind) {
    for (const Manifest& manifest : manifests) {
      if (!kind.api.covers(manifest.api_version, kind.api.kind)) continue;
      const std::string key = concat(namespace_of(manifest.root(), Scope::Namespace), "/",
                                     manifest.root()["metadata"]["name"].text());
      if (manifest.kind == claim_template_kind) templates_[key] = &manifest;
      if (manifest.kind == kind.api.kind) claims_.insert(key);
    }
  }

  void serve(InputObject& pod) {
    const Value statuses = pod.root()["status"][statuses_key];
    StringPairs added;
    for (const Value entry : pod.root()["spec"]["resourceClaims"]) {
      const std::string_view name = entry["name"].text();
      const auto is_own = [&](Value status) { return status["name"].text() == name; };
      const auto* source =
          find_in(templates_, concat(pod.namespace_name(), "/", entry["resourceClaimTemplateName"].text()));
      if (source != nullptr && std::none_of(statuses.begin(), statuses.end(), is_own))
        added.emplace_back(name, add_claim(pod, name, **source));
    }
    if (!added.empty()) add_statuses(pod, added);
  }

  std::vector<InputObject> made;

 private:
  std::string add_claim(const InputObject& pod, std::string_view entry, const Manifest& source) {
    std::string name = concat(pod.name(), "-", entry);
    for (int copy = 2; !claims_.insert(concat(pod.namespace_name(), "/", name)).second; ++copy)
      name = concat(pod.name(), "-", entry, "-", copy);
    const Value pattern = source.root()["spec"];

    builder_.begin_object().key("apiVersion").string(source.api_version).key("kind").string(kind_.api.kind);
    builder_.key("metadata").begin_object();
    builder_.key("name").string(name).key("namespace").string(pod.namespace_name());
    write_controller(builder_, {"v1", "Pod", pod.name(), pod.uid_as("Pod")});
    builder_.end();
    if (pattern["spec"]) builder_.key("spec").copy(pattern["spec"]);
    made.push_back(
        {.source = &source, .kind = &kind_, .document = builder_.end().finish(), .pattern = pattern});
    return name;
  }

  void add_statuses(InputObject& pod, const StringPairs& added) {
    const Value status = pod.root()["status"];
    begin_copy(pod.root(), "status");
    builder_.key("status");
    begin_copy(status, statuses_key);
    builder_.key(statuses_key).begin_array();
    for (const Value known : status[statuses_key]) builder_.copy(known);
    for (const auto& [entry, claim] : added)
      builder_.begin_object().key("name").string(entry).key("resourceClaimName").string(claim).end();
    if (!pod.pattern) pod.pattern = pod.source->root();  // Errors then still name their line.
    pod.document = builder_.end().end().end().finish();
  }

  /// Leaves the object open.
  void begin_copy(Value object, std::string_view left_out) {
    builder_.begin_object();
    for (const Value member : object) {
      if (member.key() != left_out) builder_.key(member.key()).copy(member);
    }
  }

  const ReadKind& kind_;
  NameMap<const Manifest*> templates_;
  std::unordered_set<std::string> claims_;
  DocumentBuilder builder_;
};

void release_claim(Engine& engine, const Meta& pod, std::string_view name) {
  ObjectWrite write{.kind = {std::string(claim_api), "ResourceClaim"},
                    .namespace_name = std::string(pod.namespace_name),
                    .name = std::string(name)};
  const Document* claim = find_in(engine.cluster().observed, key_of(write));
  const Value consumers = claim != nullptr ? claim->root()["status"]["reservedFor"] : Value();
  // By name, since a manifest need not give its pod a UID.
  const auto is_pod = [&](Value consumer) { return consumer["name"].text() == pod.name; };
  if (std::none_of(consumers.begin(), consumers.end(), is_pod)) return;

  DocumentBuilder patch;
  patch.begin_object().key("status").begin_object().key("reservedFor").begin_array();
  for (const Value consumer : consumers) {
    if (!is_pod(consumer)) patch.copy(consumer);
  }
  patch.end();
  if (consumers.size() == 1) patch.key("allocation").scalar(SCORIA_NULL, "");
  write.merge_patch = patch.end().end().finish();
  engine.apply(ObservedObject{write.kind.api_version, write.kind.kind, write.namespace_name, write.name,
                              PatchedObject(engine.cluster(), write).document});
}

}  // namespace

const ReadKind* claim_kind(const ObjectReader& reader) {
  return reader.find(claim_api, "ResourceClaim");
}

void add_template_claims(std::vector<InputObject>& objects, std::span<const Manifest> manifests,
                         const ObjectReader& reader) {
  const ReadKind* kind = claim_kind(reader);
  if (kind == nullptr) return;
  ClaimMaker maker(*kind, manifests);
  for (InputObject& object : objects) {
    if (object.is(BuiltIn::Pod) && object.root()["spec"]["nodeName"].text().empty()) maker.serve(object);
  }
  std::ranges::move(maker.made, std::back_inserter(objects));
}

void release_claims(Engine& engine, const Meta& pod) {
  const Value root = pod.document.root();
  for (const Value entries : {root["spec"]["resourceClaims"], root["status"][statuses_key]}) {
    for (const Value entry : entries) release_claim(engine, pod, entry["resourceClaimName"].text());
  }
  release_claim(engine, pod, root["status"]["extendedResourceClaimStatus"]["resourceClaimName"].text());
}

}  // namespace scoria::host

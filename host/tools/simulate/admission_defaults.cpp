#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "tools/simulate/controllers.hpp"

namespace scoria::host {
namespace {

/// By key, and in that order. An insertion keeps the earlier of two equal keys.
using Members = std::map<std::string_view, Value>;

Members& fill_in(Members& members, Value object) {
  for (const Value member : as_object(object)) members.emplace(member.key(), member);
  return members;
}

JsonObject object_of(const Members& members) {
  JsonObject object;
  for (const auto& [key, value] : members) object.raw(key, to_json(value));
  return object;
}

void replace_spec(InputObject& object, const JsonObject& spec) {
  if (!object.pattern) object.pattern = object.source->root();  // Errors then still name their line.
  object.document =
      parse_json(JsonObject(object.root()).object("spec", spec).json()).value_or(object.document);
}

/// What a namespace's LimitRanges give a container that names no amount of a resource.
struct ContainerDefaults {
  void add(Value limit_range) {
    for (const Value range : as_object_list(limit_range["spec"]["limits"])) {
      if (range["type"].text() != "Container") continue;
      for (const std::string_view key : {"default", "max"}) fill_in(limits, range[key]);
      for (const std::string_view key : {"defaultRequest", "default", "max", "min"})
        fill_in(requests, range[key]);
    }
  }

  std::string applied_to(Value container) const {
    const Value resources = as_object(container["resources"]);
    Members own_limits;
    Members own_requests;
    fill_in(own_limits, resources["limits"]).insert(limits.begin(), limits.end());
    // The container's own limit stands in for its request before any default does.
    fill_in(fill_in(own_requests, resources["requests"]), resources["limits"])
        .insert(requests.begin(), requests.end());
    JsonObject filled(resources);
    filled.object("limits", object_of(own_limits)).object("requests", object_of(own_requests));
    return JsonObject(container).object("resources", filled).json();
  }

  Members limits;
  Members requests;
};

bool is_default_class(Value storage_class) {
  const Value annotations = storage_class["metadata"]["annotations"];
  return annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
         annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
}

/// Of several default classes, Kubernetes takes the newest, and then the first by name.
bool is_preferred(Value a, Value b) {
  const auto age = [](Value each) { return parse_time(each["metadata"]["creationTimestamp"].text()); };
  return std::pair(age(b), a["metadata"]["name"].text()) < std::pair(age(a), b["metadata"]["name"].text());
}

class Defaults {
 public:
  explicit Defaults(std::span<const Manifest> manifests) {
    for (const Manifest& manifest : manifests) {
      try {
        note(manifest);
      } catch (const FieldError& error) {
        manifest.fail(error, Scope::AsWritten);
      }
    }
  }

  bool empty() const { return runtime_classes_.empty() && by_namespace_.empty() && !storage_class_; }

  void apply_to_pod(InputObject& pod) const {
    const Value spec = pod.root()["spec"];
    const Value* runtime_class = find_in(runtime_classes_, spec["runtimeClassName"].text());
    const ContainerDefaults* defaults = find_in(by_namespace_, pod.namespace_name());
    if (runtime_class == nullptr && defaults == nullptr) return;
    JsonObject filled(as_object(spec));
    if (runtime_class != nullptr) add_runtime_class(*runtime_class, spec, filled);
    for (const std::string_view list : {"initContainers", "containers"}) {
      if (defaults == nullptr || !spec[list]) continue;
      filled.raw(list, json_array(as_object_list(spec[list]),
                                  [&](Value each) { return defaults->applied_to(each); }));
    }
    replace_spec(pod, filled);
  }

  /// An empty name asks for no class, and only an absent one for the default.
  void apply_to_claim(InputObject& claim) const {
    const Value spec = claim.root()["spec"];
    const Value legacy_class =
        claim.root()["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
    if (!storage_class_ || spec["storageClassName"] || legacy_class) return;
    replace_spec(
        claim,
        JsonObject(as_object(spec)).text("storageClassName", storage_class_["metadata"]["name"].text()));
  }

 private:
  void note(const Manifest& manifest) {
    const Value root = manifest.root();
    if (manifest.kind == runtime_class_kind && manifest.api_version == "node.k8s.io/v1") {
      as_string_map(root["scheduling"]["nodeSelector"]);
      as_object_list(root["scheduling"]["tolerations"]);
      runtime_classes_[std::string(root["metadata"]["name"].text())] = root;
    } else if (manifest.kind == limit_range_kind && manifest.api_version == "v1") {
      by_namespace_[std::string(namespace_of(root, Scope::Namespace))].add(root);
    } else if (manifest.kind == "StorageClass" && is_default_class(root) &&
               (!storage_class_ || is_preferred(root, storage_class_))) {
      storage_class_ = root;
    }
  }

  static void add_runtime_class(Value runtime_class, Value spec, JsonObject& filled) {
    if (const Value overhead = runtime_class["overhead"]["podFixed"])
      filled.raw("overhead", to_json(overhead));
    Members selector;
    fill_in(selector, spec["nodeSelector"]);
    for (const Value label : runtime_class["scheduling"]["nodeSelector"]) {
      const Value own = selector.emplace(label.key(), label).first->second;
      if (own.text() != label.text())
        throw FieldError(own, concat("its RuntimeClass asks for ", json_string(label.text()),
                                     ", so the API server would refuse the pod"));
    }
    std::vector<Value> tolerations;
    for (const Value list : {as_object_list(spec["tolerations"]), runtime_class["scheduling"]["tolerations"]})
      tolerations.insert(tolerations.end(), list.begin(), list.end());
    filled.object("nodeSelector", object_of(selector)).raw("tolerations", json_array(tolerations, to_json));
  }

  NameMap<Value> runtime_classes_;
  NameMap<ContainerDefaults> by_namespace_;
  Value storage_class_;
};

}  // namespace

void add_defaults(std::vector<InputObject>& objects, std::span<const Manifest> manifests) {
  const Defaults defaults(manifests);
  if (defaults.empty()) return;
  for (InputObject& object : objects) {
    if (object.root()["metadata"]["uid"]) continue;
    try {
      if (object.is(BuiltIn::Pod)) defaults.apply_to_pod(object);
      if (object.kind->api.covers("v1", "PersistentVolumeClaim")) defaults.apply_to_claim(object);
    } catch (const FieldError& error) {
      object.fail(error);
    }
  }
}

}  // namespace scoria::host

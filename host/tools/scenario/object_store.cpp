#include "tools/scenario/object_store.hpp"

#include <fnmatch.h>

#include <set>

#include "base/json/reader.hpp"
#include "tools/scenario/pod_writes.hpp"
#include "tools/simulate/controllers.hpp"

namespace scoria::host {
namespace {

std::string_view name_in(Value object) {
  return object["metadata"]["name"].text();
}

std::string stored_key(std::string_view api_version, std::string_view kind, Scope scope, Value object) {
  return ObservedObject::key_of(api_version, kind, namespace_of(object, scope), name_in(object));
}

bool fills_in_others(std::string_view kind) {
  return kind == runtime_class_kind || kind == limit_range_kind || kind == claim_template_kind ||
         kind == "StorageClass" || kind == "PriorityClass";
}

Document document_of(const JsonObject& object) {
  const std::optional<Document> document = parse_json(object.json());
  if (!document) throw std::logic_error("an object of a scenario cannot be read back");
  return *document;
}

/// A Deployment's ReplicaSet is made without a reference to it, so the manifest that an object was made from
/// counts before its controller.
std::string owner_title(const InputObject& object) {
  if (object.is(BuiltIn::None)) return "";  // A claim outlasts its StatefulSet and its template.
  const Manifest& source = *object.source;
  if (source.kind != object.kind->api.kind) return object_title(source.kind, source.root(), Scope::Namespace);
  for (const Value owner : object.root()["metadata"]["ownerReferences"]) {
    if (owner["controller"].text() == "true")
      return concat(owner["kind"].text(), " ", object.namespace_name(), "/", owner["name"].text());
  }
  return "";
}

}  // namespace

ObjectStore::Object& ObjectStore::put(std::string_view api_version, std::string_view kind, Scope scope,
                                      const Document& document) {
  const auto uid_of = [](const Document& each) { return each.root()["metadata"]["uid"].text(); };
  Object& object = objects_[stored_key(api_version, kind, scope, document.root())];
  if (!object.document.root() || uid_of(object.document) != uid_of(document)) {
    object = {.api_version = std::string(api_version),
              .kind = std::string(kind),
              .title = object_title(kind, document.root(), scope),
              .arrival = arrivals_++};
  }
  object.document = document;
  return object;
}

Millis ObjectStore::note(const InputObject& input, Millis default_creation) {
  Object& object = put(input.kind->api.api_version, input.kind->api.kind, input.scope(), input.document);
  const std::optional<Millis> written = parse_time(input.root()["metadata"]["creationTimestamp"].text());
  object.created = written.value_or(object.created != 0 ? object.created : default_creation);
  object.built_in = input.kind->built_in;
  if (std::string owner = owner_title(input); !owner.empty()) object.owner = std::move(owner);
  return object.created;
}

void ObjectStore::note(const Decision& decision) {
  const auto pod = [this](const ObjectName& name) -> Object& {
    return objects_.at(ObservedObject::key_of("v1", "Pod", name.namespace_name, name.name));
  };
  for (const Bind& bind : decision.binds) pod(bind.pod).bind = bind;
  for (const ObjectName& name : decision.ungated) pod(name).ungated = true;
}

std::vector<Manifest> ObjectStore::with_earlier_classes(std::vector<Manifest> manifests,
                                                        const ObjectReader& reader) {
  std::map<std::string, Manifest> applied;
  for (const Manifest& manifest : manifests) {
    if (const ReadKind* kind = reader.find(manifest.api_version, manifest.kind)) {
      applied[stored_key(kind->api.api_version, manifest.kind, kind->scope, manifest.root())] = manifest;
      continue;  // It is stored when it is loaded.
    }
    const Scope scope = manifest.kind == runtime_class_kind ? Scope::Cluster : Scope::Namespace;
    put(manifest.api_version, manifest.kind, scope, manifest.document);
    applied[stored_key(manifest.api_version, manifest.kind, scope, manifest.root())] = manifest;
  }
  std::vector<Manifest> earlier;
  for (const auto& [key, manifest] : manifests_) {
    if (applied.emplace(key, manifest).second && fills_in_others(manifest.kind)) earlier.push_back(manifest);
  }
  manifests_ = std::move(applied);
  manifests.insert(manifests.begin(), earlier.begin(), earlier.end());
  return manifests;
}

std::vector<Manifest> ObjectStore::manifests_at(Millis now) {
  std::vector<Manifest> all;
  for (const auto& [key, manifest] : manifests_) {
    all.push_back(manifest);
    const Value root = manifest.root();
    if (manifest.api_version != "batch/v1" || manifest.kind != "Job" || root["status"]["startTime"]) continue;
    if (root["spec"]["suspend"].text() == "true") {
      job_starts_.erase(key);
      continue;
    }
    // The copy follows the original, which can name the line of a fault, and so replaces it.
    const Millis start = job_starts_.try_emplace(key, now).first->second;
    const JsonObject status = JsonObject(root["status"]).text("startTime", format_time(start));
    all.push_back({document_of(JsonObject(root).object("status", status)), "batch/v1", "Job"});
  }
  return all;
}

void ObjectStore::write_back(Simulation& simulation) {
  follow_observed(simulation);
  write_pods(simulation);
  for (auto& [key, object] : objects_) {
    if (object.built_in == BuiltIn::VolcanoGroup) write_group(object, simulation);
  }
}

void ObjectStore::write_pods(Simulation& simulation) {
  for (auto entry = objects_.begin(); entry != objects_.end();) {
    Object& object = entry->second;
    const bool gone = object.built_in == BuiltIn::Pod && !write_pod(object, simulation);
    entry = gone ? objects_.erase(entry) : std::next(entry);
  }
}

/// The steps before a bind patch, create and delete objects in the engine's copy of them.
void ObjectStore::follow_observed(const Simulation& simulation) {
  const auto& observed = simulation.cluster().observed;
  std::erase_if(objects_, [&](const auto& entry) {
    return entry.second.built_in == BuiltIn::None && !observed.contains(entry.first);
  });
  for (const ReadKind& kind : simulation.reader().kinds()) {
    if (kind.built_in != BuiltIn::None) continue;
    const std::string prefix = concat(kind.api.api_version, " ", kind.api.kind, " ");
    for (const auto& [key, document] : observed) {
      if (!key.starts_with(prefix)) continue;
      put(kind.api.api_version, kind.api.kind, kind.scope, document).built_in = BuiltIn::None;
    }
  }
}

/// Returns false if the pod has been evicted or has ended.
bool ObjectStore::write_pod(Object& object, Simulation& simulation) {
  const Value root = object.document.root();
  const std::string_view node = root["spec"]["nodeName"].text();
  if (!node.empty() && !object.bind) object.bind = Bind{.node = std::string(node)};
  const Pod* pod = simulation.find_pod(namespace_of(root, Scope::Namespace), name_in(root));
  if (pod == nullptr) return !object.reached_engine;
  object.reached_engine = true;

  const bool landed = !node.empty() || pod->state() >= PodState::Binding;
  if (!object.scheduled && !landed) object.bind.reset();
  if (!object.scheduled && object.bind) object.scheduled = pod->view.scheduled;
  if (object.bind && object.scheduled && node.empty()) {
    rewrite(object, started_pod(root, *object.bind, *object.scheduled), simulation);
  } else if (object.ungated) {
    rewrite(object, ungated_pod(root), simulation);
  }
  object.ungated = false;
  return true;
}

void ObjectStore::write_group(Object& object, Simulation& simulation) {
  const Value root = object.document.root();
  const Job* job =
      find_in(simulation.cluster().jobs,
              Job::key_of(GroupApi::Volcano, namespace_of(root, Scope::Namespace), name_in(root)));
  if (job == nullptr || root["status"]["phase"].text() == name_of(job->phase)) return;
  rewrite(object,
          JsonObject(root).object("status", JsonObject(root["status"]).text("phase", name_of(job->phase))),
          simulation);
}

void ObjectStore::rewrite(Object& object, const JsonObject& changed, Simulation& simulation) {
  object.document = document_of(changed);
  simulation.update(*simulation.reader().find(object.api_version, object.kind), object.document,
                    object.created);
}

bool ObjectStore::remove(const std::string& glob, Simulation& simulation) {
  std::set<std::string> deleted;
  const auto goes = [&](const Object& object) {
    return fnmatch(glob.c_str(), object.title.c_str(), 0) == 0 || deleted.contains(object.owner);
  };
  // Each round takes what the objects of the round before it own.
  for (size_t left = 0; std::exchange(left, objects_.size()) != objects_.size();) {
    std::erase_if(objects_, [&](const auto& entry) {
      const Object& object = entry.second;
      if (!goes(object)) return false;
      deleted.insert(object.title);
      manifests_.erase(entry.first);
      job_starts_.erase(entry.first);
      const std::array manifest{Manifest{object.document, object.api_version, object.kind}};
      if (object.built_in) simulation.remove(manifest);
      return true;
    });
  }
  return !deleted.empty();
}

void ObjectStore::list_to(Simulation& simulation) const {
  std::vector<const Object*> read;
  for (const auto& [key, object] : objects_) {
    if (object.built_in) read.push_back(&object);
  }
  std::ranges::sort(read, {},
                    [](const Object* object) { return std::pair(object->built_in, object->arrival); });
  for (const Object* object : read) {
    if (const ReadKind* kind = simulation.reader().find(object->api_version, object->kind))
      simulation.update(*kind, object->document, object->created);
  }
}

std::vector<std::string_view> ObjectStore::titles() const {
  std::vector<std::string_view> all;
  all.reserve(objects_.size());
  for (const auto& [key, object] : objects_) all.emplace_back(object.title);
  return all;
}

}  // namespace scoria::host

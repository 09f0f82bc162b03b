#include "tools/simulate/controllers.hpp"

#include <unordered_set>

namespace scoria::host {
namespace {

class VolumeClaimMaker {
 public:
  VolumeClaimMaker(const ReadKind& kind, const Cluster& cluster, std::span<const InputObject> objects)
      : kind_(kind), cluster_(cluster) {
    for (const InputObject& object : objects) {
      if (object.kind == &kind) known_.insert(key_for(object, object.name()));
    }
  }

  void add_for(const InputObject& pod) {
    for (const Value volume : pod.root()["spec"]["volumes"]) {
      const Value pattern = volume["ephemeral"]["volumeClaimTemplate"];
      if (pattern) add(pod, concat(pod.name(), "-", volume["name"].text()), pattern, true);
    }
    const Value workload = pod.source->root();
    const auto add_each = [&](Value patterns, std::string_view suffix) {
      for (const Value pattern : patterns)
        add(pod, concat(pattern["metadata"]["name"].text(), "-", suffix), pattern, false);
    };
    if (pod.source->kind == "StatefulSet") {
      add_each(workload["spec"]["volumeClaimTemplates"], pod.name());
    } else if (pod.source->kind == "LeaderWorkerSet") {
      add_each(workload["spec"]["leaderWorkerTemplate"]["volumeClaimTemplates"], pod.name());
    } else if (pod.source->kind == "JobSet") {
      for (const Value policy : workload["spec"]["volumeClaimPolicies"])
        add_each(policy["templates"], workload["metadata"]["name"].text());
    }
  }

  std::vector<InputObject> made;

 private:
  std::string key_for(const InputObject& neighbour, std::string_view name) const {
    return ObservedObject::key_of(kind_.api.api_version, kind_.api.kind, neighbour.namespace_name(), name);
  }

  void add(const InputObject& pod, const std::string& name, Value pattern, bool owned) {
    const std::string key = key_for(pod, name);
    if (cluster_.observed.contains(key) || !known_.insert(key).second) return;
    builder_.begin_object().key("spec").copy(pattern["spec"]).key("metadata").begin_object();
    builder_.key("name").string(name).key("namespace").string(pod.namespace_name());
    if (const Value annotations = pattern["metadata"]["annotations"])
      builder_.key("annotations").copy(annotations);
    if (owned) {
      builder_.key("ownerReferences").begin_array().begin_object();
      builder_.key("controller").scalar(SCORIA_BOOLEAN, "true");
      builder_.key("uid").string(pod.uid_as("Pod")).end().end();
    }
    made.push_back({.source = pod.source, .kind = &kind_, .document = builder_.end().end().finish()});
  }

  const ReadKind& kind_;
  const Cluster& cluster_;
  std::unordered_set<std::string> known_;
  DocumentBuilder builder_;
};

}  // namespace

void add_volume_claims(std::vector<InputObject>& objects, const ObjectReader& reader,
                       const Cluster& cluster) {
  const ReadKind* kind = reader.find("v1", "PersistentVolumeClaim");
  if (kind == nullptr) return;
  VolumeClaimMaker maker(*kind, cluster, objects);
  for (const InputObject& object : objects) {
    if (object.is(BuiltIn::Pod) && object.root()["spec"]["nodeName"].text().empty()) maker.add_for(object);
  }
  std::ranges::move(maker.made, std::back_inserter(objects));
}

}  // namespace scoria::host

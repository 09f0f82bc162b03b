#include "core/loader/containment/subject.hpp"

namespace scoria::host {
namespace {

void add_members(KeyHash& hash, Value map) {
  for (const Value member : map) hash.add(member.key()).add(member.text());
}

/// A pod that is being admitted has no UID. A second attempt to create it must get the same key, although the
/// API server adds a volume with a random name, and a mended pod must get another.
uint64_t key_of_new_pod(const scoria_pod& pod) {
  KeyHash hash("new pod");
  hash.add(text(pod.namespace_name)).add(text(pod.name));
  hash.add(Value(pod.object)["metadata"]["generateName"].text());
  add_members(hash, pod.labels);
  add_members(hash, pod.annotations);
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : Value(pod.spec)[list]) {
      add_members(hash, container);
      add_members(hash, container["resources"]["limits"]);
      add_members(hash, container["resources"]["requests"]);
      for (const Value variable : container["env"]) add_members(hash, variable);
    }
  }
  return hash.key();
}

uint64_t key_of_pod(scoria_str uid) {
  return KeyHash("pod").add(text(uid)).key();
}

uint64_t key_of_owner(const scoria_pod& pod) {
  for (const Value owner : Value(pod.object)["metadata"]["ownerReferences"]) {
    if (owner["controller"].boolean() == true) return KeyHash("owner").add(owner["uid"].text()).key();
  }
  return 0;
}

uint64_t key_of_job(const scoria_job* job) {
  if (job == nullptr) return 0;
  const std::string_view uid = Value(job->object)["metadata"]["uid"].text();
  return KeyHash("job").add(text(job->namespace_name)).add(text(job->name)).add(uid).key();
}

}  // namespace

SubjectKeys keys_of(const Subject& subject) {
  SubjectKeys keys{.job = key_of_job(subject.job),
                   .shape = subject.shape != nullptr ? subject.shape->key : 0,
                   .node = subject.node != nullptr ? KeyHash("node").add(text(subject.node->name)).key() : 0,
                   .several_nodes = subject.several_nodes,
                   .passed_elsewhere = subject.passed_elsewhere};
  if (const scoria_pod* pod = subject.pod) {
    keys.own = pod->uid.size != 0 ? key_of_pod(pod->uid) : key_of_new_pod(*pod);
    keys.owner = key_of_owner(*pod);
    if (keys.job == 0) keys.job = key_of_job(pod->job);
  } else if (subject.pod_uid != nullptr) {
    keys.own = key_of_pod(*subject.pod_uid);
  } else if (subject.job != nullptr) {
    keys.own = keys.job;
    keys.own_kind = SubjectKind::Job;
  } else if (subject.queue != nullptr) {
    keys.own = KeyHash("queue").add(text(subject.queue->name)).key();
    keys.own_kind = SubjectKind::Queue;
  } else if (const scoria_object_args* object = subject.object) {
    const Value metadata = Value(object->object)["metadata"];
    KeyHash hash("object");
    hash.add(object->kind).add(text(object->namespace_name)).add(text(object->name));
    keys.owner = hash.add(metadata["uid"].text()).key();
    // Polled data have a time in place of a version.
    keys.own = hash.add(metadata["resourceVersion"].text()).add(Value(object->object)["time"].text()).key();
    keys.own_kind = SubjectKind::Object;
  }
  return keys;
}

}  // namespace scoria::host

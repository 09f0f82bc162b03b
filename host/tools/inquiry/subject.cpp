#include "tools/inquiry/subject.hpp"

namespace scoria::host {
namespace {

/// Those that the engine knows come first, in order of arrival.
std::vector<ExplainedObject::Member> pods_in(const Scene& scene, std::string_view namespace_name) {
  std::vector<const Pod*> known;
  for (const auto& [uid, pod] : scene.simulation.cluster().pods) {
    if (pod.object.meta.namespace_name == namespace_name) known.push_back(&pod);
  }
  std::ranges::sort(known, ByArrival());
  std::vector<ExplainedObject::Member> members;
  NameMap<size_t> places;
  members.reserve(known.size());
  for (const Pod* pod : known) {
    places.emplace(pod->object.meta.name, members.size());
    members.push_back({std::string(pod->object.meta.name), pod->object.meta.document});
  }
  for (const Manifest& manifest : scene.manifests) {
    if (manifest.kind != "Pod" || namespace_of(manifest.root(), Scope::Namespace) != namespace_name) continue;
    const auto [place, is_new] = places.emplace(manifest.root()["metadata"]["name"].text(), members.size());
    if (is_new) members.push_back({place->first});
    if (place->second >= known.size()) members[place->second].document = manifest.document;
  }
  return members;
}

class SubjectSearch {
 public:
  SubjectSearch(const Scene& scene, const std::function<Document(const Target&)>& fetch)
      : scene_(scene), fetch_(fetch), workloads_(scene.manifests) {}

  std::optional<ExplainedObject> find(const Target& target) const {
    ExplainedObject subject{target, pods_in(scene_, target.namespace_name)};
    const bool exists = target.kind == pod_target     ? keep_pod(subject)
                        : target.kind == group_target ? keep_group(subject)
                                                      : keep_workload(subject);
    return exists ? std::optional(std::move(subject)) : std::nullopt;
  }

 private:
  Document fetch(const Target& target) const { return fetch_ ? fetch_(target) : Document(); }

  const Job* job_of(const ExplainedObject& subject, const ExplainedObject::Member& member) const {
    const Pod* pod = scene_.simulation.find_pod(subject.target.namespace_name, member.name);
    return pod != nullptr ? pod->job : nullptr;
  }

  bool keep_pod(ExplainedObject& subject) const {
    const Target& target = subject.target;
    std::erase_if(subject.pods, [&](const ExplainedObject::Member& pod) { return pod.name != target.name; });
    if (!subject.pods.empty()) return true;
    const Document document = fetch(target);
    const auto is_it = [&](const PodOutcome& pod) {
      return pod.namespace_name == target.namespace_name && pod.name == target.name;
    };
    subject.pods.push_back({target.name, document});
    return document.root() || std::ranges::any_of(scene_.simulation.outcome().pods, is_it);
  }

  bool keep_group(ExplainedObject& subject) const {
    const Target& target = subject.target;
    for (const GroupKind& kind : group_kinds) {
      const Job* job = find_in(scene_.simulation.cluster().jobs,
                               Job::key_of(kind.api, target.namespace_name, target.name));
      if (job == nullptr) continue;
      std::erase_if(subject.pods,
                    [&](const ExplainedObject::Member& pod) { return job_of(subject, pod) != job; });
      if (job->group) subject.group_keys.push_back(job->key);
      return true;
    }
    return false;
  }

  bool keep_workload(ExplainedObject& subject) const {
    const Target& target = subject.target;
    const Document fetched = workloads_.find(target) ? Document() : fetch(target);
    const Value object = fetched.root() ? fetched.root() : workloads_.find(target);
    const Target ray_cluster = cluster_of_ray_job(object);
    const auto is_its = [&](const Document& part) {
      return workloads_.is_part_of(part.root(), target) ||
             (ray_cluster.kind != nullptr && workloads_.is_part_of(part.root(), ray_cluster));
    };
    std::set<std::string> keys;
    for (const auto& [key, job] : scene_.simulation.cluster().jobs) {
      if (job.group && job.namespace_name == target.namespace_name && is_its(job.group->meta.document))
        keys.insert(key);
    }
    std::erase_if(subject.pods, [&](const ExplainedObject::Member& pod) {
      const Job* job = job_of(subject, pod);
      return !is_its(pod.document) && (job == nullptr || !keys.contains(job->key));
    });
    for (const ExplainedObject::Member& pod : subject.pods) {
      if (const Job* job = job_of(subject, pod); job != nullptr && job->group) keys.insert(job->key);
    }
    subject.group_keys.assign(keys.begin(), keys.end());
    return !subject.pods.empty() || !keys.empty() || object;
  }

  const Scene& scene_;
  const std::function<Document(const Target&)>& fetch_;
  Workloads workloads_;
};

}  // namespace

std::optional<ExplainedObject> find_subject(const Scene& scene, std::span<const Target> readings,
                                            const std::function<Document(const Target&)>& fetch) {
  const SubjectSearch search(scene, fetch);
  for (const Target& target : readings) {
    if (std::optional<ExplainedObject> subject = search.find(target)) return subject;
  }
  return std::nullopt;
}

}  // namespace scoria::host

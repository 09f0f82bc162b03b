#include "k8s/objects/reread.hpp"

#include <algorithm>
#include <map>

namespace scoria::host {
namespace {

/// Pointers to the values of a map, in a fixed order.
template <typename Map, typename Key>
auto values_by(const Map& map, Key key) {
  std::vector<const typename Map::mapped_type*> values;
  values.reserve(map.size());
  for (const auto& entry : map) values.push_back(&entry.second);
  std::ranges::sort(values, {}, key);
  return values;
}

void reread_observed(const Cluster& old, const ApiKind& api, const std::function<void(Change)>& apply) {
  std::string prefix = ObservedObject::key_of(api.api_version, api.kind, "", "");
  prefix.pop_back();
  std::map<std::string_view, const Document*> objects;
  for (const auto& [key, document] : old.observed) {
    if (key.starts_with(prefix)) objects.emplace(std::string_view(key).substr(prefix.size()), &document);
  }
  for (const auto& [name, document] : objects) {
    const size_t slash = name.find('/');
    apply(ObservedObject{api.api_version, api.kind, std::string(name.substr(0, slash)),
                         std::string(name.substr(slash + 1)), *document});
  }
}

void reread_object(ObjectReader& reader, const ReadKind& kind, const Meta& meta,
                   const std::function<void(Change)>& apply) {
  std::vector<Change> changes;
  reader.read_leniently(kind, meta.document, changes);  // Any error was logged when it came.
  for (Change& change : changes) {
    // A simulation makes up the age of an object whose document has none.
    if (Meta* fresh = meta_of(change)) fresh->created = meta.created;
    if (!std::holds_alternative<ObservedObject>(change)) apply(std::move(change));
  }
}

}  // namespace

void reread(const Cluster& old, ObjectReader& reader, const std::function<void(Change)>& apply) {
  const std::vector<ReadKind>& kinds = reader.kinds();
  const auto read = [&](BuiltIn built_in, const Meta& meta) {
    reread_object(reader, *std::ranges::find(kinds, built_in, &ReadKind::built_in), meta, apply);
  };
  const auto read_job = [&](const Job& job) {
    if (!job.group || job.group->api == GroupApi::Workload) return;
    const auto kind = std::ranges::find(kinds, std::optional(job.group->api), &ReadKind::group_api);
    reread_object(reader, *kind, job.group->meta, apply);
  };
  for (const ReadKind& kind : kinds) {
    if (kind.observed) reread_observed(old, kind.api, apply);
  }
  for (const Queue* queue : values_by(old.queues.all(), &Queue::arrival)) {
    if (queue->has_object()) read(BuiltIn::Queue, queue->object.meta);
  }
  for (NodeIndex index = 0; index < old.nodes.slots(); ++index) {
    if (const Node* node = old.nodes.at(index)) read(BuiltIn::Node, node->object.meta);
  }
  const std::vector<const Job*> jobs = values_by(old.jobs, &Job::id);
  auto next = jobs.begin();
  for (const Pod* pod : values_by(old.pods, &Pod::arrival)) {
    for (; pod->job != nullptr && next != jobs.end() && (*next)->id <= pod->job->id; ++next) read_job(**next);
    read(BuiltIn::Pod, pod->object.meta);
  }
  for (; next != jobs.end(); ++next) read_job(**next);
}

}  // namespace scoria::host

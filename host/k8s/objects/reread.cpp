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

class Rereading {
 public:
  Rereading(const Cluster& old, ObjectReader& reader, const std::function<void(Change)>& apply)
      : old_(old), reader_(reader), apply_(apply) {}

  void run() {
    for (const ReadKind& kind : reader_.kinds()) {
      if (kind.observed) observe(kind.api);
    }
    for (const Queue* queue : values_by(old_.queues.all(), &Queue::arrival)) {
      if (queue->has_object()) read(BuiltIn::Queue, queue->object.meta);
    }
    for (NodeIndex index = 0; index < old_.nodes.slots(); ++index) {
      if (const Node* node = old_.nodes.at(index)) read(BuiltIn::Node, node->object.meta);
    }
    read_groups_and_pods();
  }

 private:
  void observe(const ApiKind& api) {
    std::string prefix = ObservedObject::key_of(api.api_version, api.kind, "", "");
    prefix.pop_back();
    std::map<std::string_view, const Document*> objects;
    for (const auto& [key, document] : old_.observed) {
      if (key.starts_with(prefix)) objects.emplace(std::string_view(key).substr(prefix.size()), &document);
    }
    for (const auto& [name, document] : objects) {
      const size_t slash = name.find('/');
      apply_(ObservedObject{api.api_version, api.kind, std::string(name.substr(0, slash)),
                            std::string(name.substr(slash + 1)), *document});
    }
  }

  void read_groups_and_pods() {
    const std::vector<const Job*> jobs = values_by(old_.jobs, &Job::id);
    auto next = jobs.begin();
    for (const Pod* pod : values_by(old_.pods, &Pod::arrival)) {
      for (; pod->job != nullptr && next != jobs.end() && (*next)->id <= pod->job->id; ++next) {
        read_group(**next);
      }
      read(BuiltIn::Pod, pod->object.meta);
    }
    for (; next != jobs.end(); ++next) read_group(**next);
  }

  void read_group(const Job& job) {
    if (job.group)
      read(*std::ranges::find(reader_.kinds(), std::optional(job.group->api), &ReadKind::group_api),
           job.group->meta);
  }

  void read(BuiltIn built_in, const Meta& meta) {
    read(*std::ranges::find(reader_.kinds(), built_in, &ReadKind::built_in), meta);
  }

  void read(const ReadKind& kind, const Meta& meta) {
    changes_.clear();
    reader_.read_leniently(kind, meta.document, changes_);  // Any error was logged when it came.
    for (Change& change : changes_) {
      // A simulation makes up the age of an object whose document has none.
      if (Meta* fresh = meta_of(change)) fresh->created = meta.created;
      if (!std::holds_alternative<ObservedObject>(change)) apply_(std::move(change));
    }
  }

  const Cluster& old_;
  ObjectReader& reader_;
  const std::function<void(Change)>& apply_;
  std::vector<Change> changes_;
};

}  // namespace

void reread(const Cluster& old, ObjectReader& reader, const std::function<void(Change)>& apply) {
  Rereading(old, reader, apply).run();
}

}  // namespace scoria::host

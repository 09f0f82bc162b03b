#include "server/engine_instance.hpp"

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

/// Shows a new core the objects of an old cluster, in the order in which they came, since that breaks ties.
class Rereading {
 public:
  Rereading(EngineInstance& core, const Cluster& old) : core_(core), old_(old) {}

  void run() {
    for (const ReadKind& kind : core_.reader.kinds()) {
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
      core_.feed.apply(ObservedObject{api.api_version, api.kind, std::string(name.substr(0, slash)),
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
    if (!job.group) return;
    read(job.group->api == GroupApi::Volcano ? BuiltIn::VolcanoGroup : BuiltIn::CoschedulingGroup,
         job.group->meta);
  }

  void read(BuiltIn built_in, const Meta& meta) {
    changes_.clear();
    const ReadKind& kind = *std::ranges::find(core_.reader.kinds(), built_in, &ReadKind::built_in);
    core_.reader.read_leniently(kind, meta.document, changes_);  // Any error was logged when it came.
    for (Change& change : changes_) {
      if (!std::holds_alternative<ObservedObject>(change)) core_.feed.apply(std::move(change));
    }
  }

  EngineInstance& core_;
  const Cluster& old_;
  std::vector<Change> changes_;
};

}  // namespace

void EngineInstance::take_over(const EngineInstance& old, TransferScope scope) {
  engine.take_over(old.engine, scope, [&] { Rereading(*this, old.cluster).run(); });
}

}  // namespace scoria::host

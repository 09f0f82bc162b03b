#include "tools/replay/replay_cluster.hpp"

namespace scoria::host {
namespace {

/// 2026-01-01T00:00:00Z.
constexpr Millis start_of_replay = 1'767'225'600'000;

/// A trace sets no limit on the pods of a card or of a node.
constexpr int64_t slots_per_card = milli_per_gpu;
constexpr size_t pods_per_node = most_trace_pods;

}  // namespace

ReplayCluster::ReplayCluster(const Config& config, std::span<const TraceNode> nodes)
    : settings_(config.settings), plugins_(config, cluster_) {
  settings_.node_selector.clear();  // A trace's nodes have no labels.
  const auto chip = std::ranges::find(cluster_.chips, "NVIDIA", &Chip::name);
  if (chip != cluster_.chips.end() && chip->memory) {
    count_resource_ = cluster_.resources.name(chip->count);
    memory_resource_ = cluster_.resources.name(*chip->memory);
  }
  set_time(0);
  for (size_t i = 0; i < nodes.size(); ++i) add_node(i, nodes[i]);
}

Status ReplayCluster::check_config(const Config& config) {
  const TraceNode node{.cpu_milli = 1, .memory_mib = 1, .gpus = 1};
  ReplayCluster cluster(config, {&node, 1});
  // Two halves must fill a card, and leave no thousandth.
  for (PodId id = 0; id < 3; ++id)
    cluster.submit(id, {.gpus = 1, .gpu_milli = id < 2 ? milli_per_gpu / 2 : 1});
  if (cluster.settle() == std::vector<PodId>{0, 1}) return {};
  return Status::no(
      "it cannot share a trace's GPUs, which takes the allocate action, and the nvidia backend with "
      "memory_factor = 1, default_cores = 0 and no mutex policy");
}

void ReplayCluster::add_node(size_t index, const TraceNode& node) {
  const std::string name = concat("node-", index);
  builder_.begin_object().key("metadata").begin_object().key("name").string(name);
  if (node.gpus > 0) {
    builder_.key("annotations").begin_object();
    builder_.key("hami.io/node-nvidia-register").string(card_list(index, node)).end();
  }
  builder_.end().key("status").begin_object().key("allocatable").begin_object();
  add_amounts(node.cpu_milli, node.memory_mib);
  builder_.key("pods").string(concat(pods_per_node));
  if (node.gpus > 0) builder_.key(count_resource_).string(concat(node.gpus * slots_per_card));
  builder_.end().end().end();
  apply("Node");
}

/// The cards register no cores, since a trace has one measure of a GPU.
std::string ReplayCluster::card_list(size_t index, const TraceNode& node) {
  const std::string model = model_token(node.model);
  std::string list;
  for (int64_t card = 0; card < node.gpus; ++card)
    list +=
        concat("gpu-", index, "-", card, ",", slots_per_card, ",", milli_per_gpu, ",0,", model, ",0,true:");
  return list;
}

/// The backend matches parts of names, so that "A10" would select an A100.
std::string ReplayCluster::model_token(const std::string& model) {
  return concat("<", models_.try_emplace(model, models_.size()).first->second, ">");
}

void ReplayCluster::submit(PodId id, const TracePod& pod) {
  builder_.begin_object().key("metadata").begin_object();
  builder_.key("name").string(concat("pod-", id)).key("uid").string(concat(id));
  if (!pod.models.empty()) {
    std::string list;
    for (const std::string& model : pod.models) list += concat(list.empty() ? "" : ",", model_token(model));
    builder_.key("annotations").begin_object().key("nvidia.com/use-gputype").string(list).end();
  }
  builder_.end().key("spec").begin_object().key("schedulerName").string(settings_.names.front());
  builder_.key("containers").begin_array().begin_object().key("name").string("main");
  builder_.key("resources").begin_object().key("limits").begin_object();
  add_amounts(pod.cpu_milli, pod.memory_mib);
  if (pod.gpus > 0) {
    builder_.key(count_resource_).string(concat(pod.gpus));
    builder_.key(memory_resource_).string(concat(pod.gpu_milli));
  }
  builder_.end().end().end().end().end().end();
  apply("Pod");
}

void ReplayCluster::add_amounts(int64_t cpu_milli, int64_t memory_mib) {
  builder_.key("cpu").string(concat(cpu_milli, "m")).key("memory").string(concat(memory_mib, "Mi"));
}

void ReplayCluster::apply(std::string_view kind) {
  changes_.clear();
  reader_.read(*reader_.find("v1", kind), builder_.finish(), changes_);
  for (Change& change : changes_) {
    if (auto* pod = std::get_if<PodObject>(&change)) pod->meta.created = cluster_.now();
    engine_.apply(std::move(change));
  }
}

void ReplayCluster::remove(PodId id) {
  engine_.apply(PodGone{concat(id)});
}

void ReplayCluster::set_time(Millis time) {
  engine_.apply(Clock{start_of_replay + time});
}

std::vector<ReplayCluster::PodId> ReplayCluster::settle() {
  std::vector<PodId> bound;
  // All pods have one queue and one priority, so none is ever evicted.
  while (const std::optional<Decision> decision = engine_.step()) {
    for (const Bind& bind : decision->binds) {
      engine_.apply(BindSucceeded{bind.pod.uid});
      bound.push_back(parse_integer<PodId>(bind.pod.uid).value_or(0));
    }
  }
  engine_.take_status_changes();
  return bound;
}

}  // namespace scoria::host

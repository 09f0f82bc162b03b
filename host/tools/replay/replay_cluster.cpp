#include "tools/replay/replay_cluster.hpp"

#include "server/report/daily_usage.hpp"
#include "server/report/outcome.hpp"

namespace scoria::host {
namespace {

/// 2026-01-01T00:00:00Z.
constexpr Millis start_of_replay = 1'767'225'600'000;

/// A trace sets no limit on the pods of a card or of a node.
constexpr int64_t slots_per_card = milli_per_gpu;
constexpr size_t pods_per_node = most_trace_pods;

void write_amounts(DocumentBuilder& builder, int64_t cpu_milli, int64_t memory_mib) {
  builder.key("cpu").string(concat(cpu_milli, "m")).key("memory").string(concat(memory_mib, "Mi"));
}

}  // namespace

ReplayCluster::ReplayCluster(const Config& config, std::span<const TraceNode> nodes, Cards cards)
    : cards_(cards), settings_(config.settings), plugins_(config, cluster_) {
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

Status ReplayCluster::check_config_for_jobs(const Config& config) {
  const TraceNode node{.cpu_milli = 1, .memory_mib = 1, .gpus = 1};
  ReplayCluster cluster(config, {&node, 1}, Cards::Whole);
  for (PodId id = 0; id < 2; ++id) cluster.submit(id, {.gpus = 1});
  if (cluster.settle() == std::vector<PodId>{0}) return {};
  return Status::no(
      "it cannot give a trace's GPUs out whole, which takes the allocate action, and the nvidia backend with "
      "default_memory = 0");
}

void ReplayCluster::add_node(size_t index, const TraceNode& node) {
  const std::string name = node.name.empty() ? concat("node-", index) : node.name;
  builder_.begin_object().key("metadata").begin_object().key("name").string(name);
  if (node.gpus > 0) {
    builder_.key("annotations").begin_object();
    builder_.key("hami.io/node-nvidia-register").string(card_list(index, node)).end();
  }
  builder_.end().key("status").begin_object().key("allocatable").begin_object();
  write_amounts(builder_, node.cpu_milli, node.memory_mib);
  builder_.key("pods").string(concat(pods_per_node));
  if (node.gpus > 0) builder_.key(count_resource_).string(concat(node.gpus * slots_per_card));
  create("v1", "Node", builder_.end().end().end().finish());
}

/// Shared cards register no cores, since a trace has one measure of a GPU. A whole card is all of its cores.
std::string ReplayCluster::card_list(size_t index, const TraceNode& node) {
  const std::string model = model_token(node.model);
  std::string list;
  for (int64_t card = 0; card < node.gpus; ++card)
    list += concat("gpu-", index, "-", card, ",", slots_per_card, ",", milli_per_gpu,
                   cards_ == Cards::Whole ? ",100," : ",0,", model, ",0,true:");
  return list;
}

/// The backend matches parts of names, so that "A10" would select an A100.
std::string ReplayCluster::model_token(const std::string& model) {
  return concat("<", models_.try_emplace(model, models_.size()).first->second, ">");
}

void ReplayCluster::submit(PodId id, const TracePod& pod) {
  builder_.begin_object().key("metadata").begin_object();
  builder_.key("name").string(concat("pod-", id)).key("uid").string(concat(id));
  write_models(builder_.key("annotations").begin_object(), pod.models);
  builder_.end().end().key("spec").begin_object();
  write_spec(builder_, {pod.cpu_milli, pod.memory_mib, pod.gpus,
                        pod.gpu_milli > 0 ? std::optional(pod.gpu_milli) : std::nullopt});
  create("v1", "Pod", builder_.end().end().finish());
}

void ReplayCluster::write_models(DocumentBuilder& builder, std::span<const std::string> models) {
  std::string list;
  for (const std::string& model : models) list += concat(list.empty() ? "" : ",", model_token(model));
  if (!list.empty()) builder.key("nvidia.com/use-gputype").string(list);
}

void ReplayCluster::write_spec(DocumentBuilder& builder, const Request& request) const {
  builder.key("schedulerName").string(settings_.names.front());
  builder.key("containers").begin_array().begin_object().key("name").string("main");
  builder.key("resources").begin_object().key("limits").begin_object();
  write_amounts(builder, request.cpu_milli, request.memory_mib);
  if (request.gpus > 0) builder.key(count_resource_).string(concat(request.gpus));
  if (request.gpu_milli) builder.key(memory_resource_).string(concat(*request.gpu_milli));
  builder.end().end().end().end();
}

void ReplayCluster::create(std::string_view api_version, std::string_view kind, const Document& object) {
  reader_.read(*reader_.find(api_version, kind), object, changes_);
  apply_changes();
}

void ReplayCluster::erase(std::string_view api_version, std::string_view kind, const ObjectName& object) {
  ObjectReader::remove(*reader_.find(api_version, kind), object.namespace_name, object.name, object.uid,
                       changes_);
  apply_changes();
}

void ReplayCluster::apply_changes() {
  for (Change& change : changes_) {
    // A timestamp has only whole seconds, and pods that are sped up come closer than that.
    if (auto* pod = std::get_if<PodObject>(&change); pod != nullptr && pod->meta.created == 0)
      pod->meta.created = cluster_.now();
    engine_.apply(std::move(change));
  }
  changes_.clear();
}

void ReplayCluster::remove(PodId id) {
  engine_.apply(PodGone{concat(id)});
}

void ReplayCluster::set_time(Millis time) {
  engine_.apply(Clock{start_of_replay + time});
}

std::optional<Millis> ReplayCluster::next_deadline() const {
  const std::optional<Millis> deadline = engine_.next_deadline();
  return deadline ? std::optional(*deadline - start_of_replay) : std::nullopt;
}

std::vector<ReplayCluster::PodId> ReplayCluster::settle() {
  std::vector<PodId> bound;
  // The pods of submit() have one queue and one priority, so none is ever evicted.
  settle([&bound](const Decision& decision) {
    for (const Bind& bind : decision.binds) bound.push_back(id_of(bind.pod));
  });
  return bound;
}

void ReplayCluster::settle(const std::function<void(const Decision&)>& listener) {
  while (const std::optional<Decision> decision = engine_.step()) {
    for (const Bind& bind : decision->binds) engine_.apply(BindSucceeded{bind.pod.uid});
    listener(*decision);
  }
  engine_.take_status_changes();
}

IdleTime ReplayCluster::idle_time_by_cause() {
  // The figures are in the order of IdleCause. A replay has no gaps, so they leave out only the last.
  static_assert(idle_figures.size() == static_cast<size_t>(IdleCause::Unknown));
  const Usage usage = engine_.usage();
  IdleTime::value_type hours{};
  for (size_t cause = 0; cause < hours.size(); ++cause) hours[cause] = in_hours(usage.idle[cause]);
  return hours;
}

void ReplayCluster::refresh_pending_reasons() {
  engine_.refresh_pending_reasons();
  settle();
}

std::string ReplayCluster::why_it_waits(PodId id) const {
  return host::why_it_waits(cluster_.pods.at(concat(id)));
}

}  // namespace scoria::host

#include "core/engine/world.hpp"

#include "core/engine/timed_manifests.hpp"

namespace scoria::host {
namespace {

constexpr int node_names = 5;

std::string cards_of(const std::string& node, int count, int memory, bool first_is_healthy) {
  std::string cards;
  for (int i = 0; i < count; ++i) {
    cards += concat(node, "-", i, ",4,", memory, ",100,NVIDIA A10,0,",
                    i > 0 || first_is_healthy ? "true" : "false", ":");
  }
  return concat("annotations: {hami.io/node-nvidia-register: \"", cards, "\"}");
}

/// Affinity, anti-affinity or spread, hard or soft, as members of a pod's spec.
std::string neighbour_rule(World& world) {
  const int kind = world.below(6);
  const std::string_view key = world.below(2) == 0 ? "zone" : "host";
  const std::string term =
      concat("topologyKey: ", key, ", labelSelector: {matchLabels: {app: a", world.below(3), "}}");
  if (kind == 0) return concat(", topologySpreadConstraints: [{maxSkew: 1, ", term, "}]");
  if (kind == 4)
    return concat(", topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, ", term,
                  "}]");
  if (kind == 5) {
    return concat(", affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: ",
                  "[{weight: 1, podAffinityTerm: {", term, "}}]}}");
  }
  return concat(", affinity: {", kind == 1 ? "podAffinity" : "podAntiAffinity",
                ": {requiredDuringSchedulingIgnoredDuringExecution: [{", term,
                world.below(3) == 0 ? ", namespaceSelector: {matchLabels: {tier: t0}}" : "", "}]}}");
}

}  // namespace

World::World(uint32_t seed, Options options, std::vector<TestCluster*> clusters)
    : random_(seed),
      options_(options),
      clusters_(std::move(clusters)),
      storage_(seed, options.obstacles && seed % 3 == 0, clusters_.front()->simulation().cluster(),
               [this](const std::string& key, const std::string& yaml) { put(key, yaml); }),
      claims_(seed, options.obstacles && (seed % 5 == 2 || seed % 5 == 4),
              std::bind_front(&World::put, this)) {
  for (const int value : {1, 2, 3}) {
    put(concat("class/", value),
        concat("---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: p", value,
               "}, value: ", value, "}\n"));
  }
  put_queue("dept", "root");
  put_queue("a", "dept");
  put_queue("b", "dept");
  put_queue("c", "root");
  for (int i = 0; i < 4; ++i) put_node();
}

std::string World::pick(std::initializer_list<std::string_view> choices) {
  return std::string(*std::next(choices.begin(), below(static_cast<int>(choices.size()))));
}

void World::put(const std::string& key, const std::string& yaml) {
  objects_[key] = yaml;
  last_change_ += yaml;
  for (TestCluster* cluster : clusters_) cluster->apply(yaml);
}

void World::erase(const std::string& key) {
  const auto object = objects_.extract(key);
  if (object.empty()) return;
  last_change_ += concat(key, " is gone\n");
  for (TestCluster* cluster : clusters_) cluster->remove(object.mapped());
}

void World::advance(Millis duration) {
  for (TestCluster* cluster : clusters_) cluster->advance(duration);
}

std::string World::listing() const {
  std::string all;
  for (const auto& [key, yaml] : objects_) all += yaml;
  return all;
}

void World::change_something() {
  last_change_.clear();
  if (const std::string yaml = options_.network != nullptr ? options_.network->rewire() : ""; !yaml.empty())
    put("network", yaml);
  storage_.maybe_change();
  if (options_.hostile && one_in(3)) return cheat();
  const int dice = below(100);
  if (dice < 26) return add_job();
  if (dice < 52) return answer_bind();
  if (dice < 76) return age_pod();
  if (dice < 82 && options_.hostile) return cheat();
  if (dice < 81) return put_node();
  if (dice < 82) return erase(concat("node/n", below(node_names)));
  if (dice < 85)
    return one_in(2) ? put_queue(pick({"a", "b"}), pick({"dept", "dept", "root"}))
                     : put_queue(pick({"c", "dept"}), "root");
  if (dice < 87) return add_foreign_pod();
  if (dice < 90) return finish_everything();
  if (dice < 93 && options_.obstacles) return put_policy();
  advance(Millis{1000} << below(9));
}

void World::put_node() {
  const std::string name = concat("n", below(node_names));
  const int cards = 1 + below(4);
  const bool shares = !one_in(3);
  std::string metadata = concat("labels: {host: ", name, ", zone: z", below(2), storage_.node_group(), "}");
  if (shares) metadata += concat(", ", cards_of(name, cards, one_in(3) ? 16000 : 8000, !one_in(8)));
  if (options_.timed && !shares && one_in(2)) {
    const Millis start = now_of(*clusters_.front()) + minute * below(20);
    metadata += concat(", ", annotated("scoria/maintenance",
                                       concat(format_time(start), "/", format_time(start + 5 * minute))));
  }
  const std::string spec = options_.obstacles && one_in(6)
                               ? pick({"unschedulable: true", "taints: [{key: t, effect: NoSchedule}]"})
                               : "";
  const int cpus = 4 + below(8);
  put("node/" + name,
      node_yaml(name, concat("cpu: ", cpus, ", memory: 64Gi, nvidia.com/gpu: ", cards * (shares ? 4 : 1)),
                metadata, spec));
  claims_.put_devices(name);
}

void World::put_queue(std::string_view name, std::string_view parent) {
  std::string spec = concat("parent: ", parent, ", weight: ", 1 + below(3));
  if (!one_in(4))
    spec += concat(", deserved: {cpu: ", 2 + below(10), one_in(3) ? ", nvidia.com/gpumem: 16000}" : "}");
  spec += claims_.capability();  // It is a merge key, so the next line overrides it.
  if (one_in(3))
    spec += concat(", capability: {",
                   pick({"cpu: 6", "cpu: 12", "nvidia.com/gpu: 4", "nvidia.com/gpumem: 20000"}), "}");
  if (options_.hostile && one_in(3)) {
    spec += concat(", guarantee: {resource: {nvidia.com/gpu: ", 1 + below(2), "}}");
  } else if (one_in(4)) {
    spec += concat(", guarantee: {resource: {cpu: ", 1 + below(3), "}}");
  }
  if (one_in(8)) spec += concat(", ", pick({"priority: 1", "reclaimable: false", "dequeueStrategy: fifo"}));
  put(concat("queue/", name), storage_.with_node_groups(queue_yaml(name, spec)));
}

void World::put_policy() {
  const std::string key = pick({"budget", "quota", "namespace"});
  if (one_in(3)) return erase(key);
  if (key == "namespace") {
    return put(key,
               concat("---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: t",
                      below(2), "}}}\n"));
  }
  put(key, key == "budget"
               ? concat("---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, "
                        "spec: {selector: {}}, status: {disruptionsAllowed: ",
                        below(3), "}}\n")
               : concat("---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {",
                        pick({"limits.nvidia.com/gpumem: 30000", "requests.cpu: 20"}), "}}}\n"));
}

std::string World::random_limits() {
  std::string cpu = concat("cpu: ", 1 + below(3));
  if (one_in(3)) return cpu;
  const std::string count = pick({"1", "1", "1", "2"});
  const std::string memory = pick(
      {"", ", nvidia.com/gpumem: 2000", ", nvidia.com/gpumem: 5000", ", nvidia.com/gpumem-percentage: 50"});
  return concat(cpu, ", nvidia.com/gpu: ", count, memory);
}

void World::add_job() {
  const std::string name = concat("j", ++serial_);
  const std::string queue = pick({"a", "a", "b", "b", "c", "default"});
  const std::string priority = concat("priorityClassName: p", 1 + below(3));
  MadePod pod{.limits = random_limits(), .spec = priority};
  if (one_in(5)) pod.spec += concat(", nodeSelector: {zone: z", below(2), "}");
  if (options_.obstacles && one_in(5)) {
    pod.spec += pick({", tolerations: [{operator: Exists}]", ", preemptionPolicy: Never",
                      ", initContainers: [{name: s, restartPolicy: Always, ports: [{hostPort: 80}]}]"});
  }
  int replicas = 1;
  if (one_in(2)) {
    pod.annotations = concat("scheduling.volcano.sh/queue-name: ", queue);
    if (options_.network != nullptr) pod.annotations += options_.network->annotations();
  } else {
    replicas += below(4);
    const int minimum = 1 + below(replicas);
    std::string spec = concat("queue: ", queue, ", minMember: ", minimum, ", ", priority);
    if (one_in(2)) spec += concat(", minResources: {cpu: ", minimum, "}");
    if (minimum > 1 && one_in(3)) spec += ", minTaskMember: {r0: 1, r1: 1}";
    if (options_.network != nullptr) spec += options_.network->group_spec();
    put("group/" + name, group_yaml(name, spec));
    pod.annotations = concat("scheduling.k8s.io/group-name: ", name);
  }
  if (options_.obstacles && one_in(8))
    pod.annotations += pick({", volcano.sh/cooldown-time: 30s", ", volcano.sh/preemptable: 'false'"});
  if (options_.timed) add_run_terms(pod);
  add_members(name, pod, replicas);
}

void World::add_run_terms(MadePod& pod) {
  if (!one_in(3)) pod.spec += concat(", activeDeadlineSeconds: ", 30 << below(7));
  if (one_in(4)) pod.annotations += concat(", scoria/expected-run-time: ", 1 << below(6), "m");
  if (one_in(3)) return;
  pod.annotations += ", scoria/movable: 'true'";
  pod.owner = concat(", ", owned_by("Trainer", concat("owner", serial_)));
}

void World::add_members(const std::string& name, const MadePod& pod, int replicas) {
  const bool mixed = one_in(4);
  std::string rule = options_.obstacles && one_in(4) ? neighbour_rule(*this) : "";
  for (int i = 0; i < replicas; ++i) {
    MadePod& member = pods_[concat(name, "-", i)] = pod;
    member.annotations += concat(", volcano.sh/task-spec: r", i % 2);
    member.part = i / 2;
    member.spec += claims_.pod_claims();
    if (mixed) member.limits = random_limits();
    if (options_.obstacles && mixed && one_in(3)) rule = one_in(2) ? "" : neighbour_rule(*this);
    member.spec += rule;
    member.spec += storage_.pod_volumes();
    put_pod(concat(name, "-", i));
  }
}

void World::add_foreign_pod() {
  const std::string name = concat("foreign", ++serial_);
  pods_[name] = {.limits = "cpu: 1",
                 .annotations = "a: b",
                 .spec = "schedulerName: other",
                 .node = concat("n", below(node_names)),
                 .phase = "Running"};
  if (options_.obstacles && one_in(2)) pods_[name].spec += neighbour_rule(*this);
  put_pod(name);
}

void World::annotate_a_node() {
  const auto node = objects_.find(concat("node/n", below(node_names)));
  if (node == objects_.end()) return;
  std::string yaml = node->second;
  constexpr std::string_view annotations = "annotations: {";
  if (yaml.find(annotations) == std::string::npos) yaml.insert(yaml.find("labels:"), "annotations: {}, ");
  put(node->first, yaml.insert(yaml.find(annotations) + annotations.size(), concat("a", ++serial_, ": b, ")));
}

void World::add_idle_foreign_pod() {
  const std::string name = concat("foreign", ++serial_);
  pods_[name] = {.annotations = "a: b",
                 .spec = "schedulerName: other",
                 .node = concat("n", below(node_names)),
                 .phase = "Running"};
  put_pod(name);
}

void World::put_pod(const std::string& name) {
  const MadePod& pod = pods_.at(name);
  // A time in the past, so that it does not move the clock.
  const std::string deletion = pod.terminating ? ", deletionTimestamp: '2026-01-01T00:00:00Z'" : "";
  // By the serial number in its name, which the members of a job share.
  const int app = name[std::min(name.find('-'), name.size()) - 1] % 3;
  std::string yaml = pod_yaml(
      name, pod.limits,
      concat("labels: {app: a", app, ", part: p", pod.part, "}, annotations: {", pod.annotations, pod.grants,
             pod.queue.empty() ? "" : ", scoria/queue: ", pod.queue, "}", deletion, pod.owner),
      concat(pod.spec, pod.node.empty() ? "" : ", nodeName: ", pod.node));
  yaml.insert(yaml.rfind('}'), concat(", status: {phase: ", pod.phase, "}"));
  put("pod/" + name, yaml);
}

void World::remove_pod(const std::string& name) {
  const MadePod pod = pods_.extract(name).mapped();
  binds_.erase(name);
  erase("pod/" + name);
  if (pod.comes_back) {
    const std::string successor = concat("again", ++serial_);
    pods_[successor] = {pod.limits, pod.annotations, pod.spec, pod.part, pod.owner};
    put_pod(successor);
  } else if (one_in(4)) {
    erase("group/" + name.substr(0, name.find('-')));
  }
}

void World::age_pod() {
  const auto entry = any_of(pods_);
  if (entry == pods_.end()) return;
  const std::string name = entry->first;
  MadePod& pod = entry->second;
  const bool finished = pod.phase == "Succeeded" || pod.phase == "Failed";
  if (pod.terminating || pod.comes_back || finished || one_in(4)) return remove_pod(name);
  if (!pod.node.empty()) {
    pod.terminating = one_in(4);
    if (!pod.terminating)
      pod.phase = pod.phase == "Pending" ? "Running" : pick({"Running", "Succeeded", "Failed"});
  }
  put_pod(name);  // For a pending pod, the same object again.
}

void World::answer_bind() {
  const auto entry = any_of(binds_);
  if (entry == binds_.end()) return;
  const Bind bind = binds_.extract(entry).mapped();
  if (options_.obstacles && one_in(10)) {
    for (TestCluster* cluster : clusters_) cluster->simulation().apply(BindFailed{bind.pod.uid, "refused"});
    return;
  }
  bool ready = true;
  for (TestCluster* cluster : clusters_)
    ready &= !cluster->simulation().prebinds().prepare({&bind, 1}).empty();
  if (!ready) return;
  MadePod& pod = pods_.at(bind.pod.name);
  pod.node = bind.node;
  pod.queue = bind.queue;
  const Allocation& allocation = clusters_.front()->pod(bind.pod.name).allocation;
  for (const CardHold& hold : allocation.cards)
    pod.cards[allocation.node->inventory(hold.chip)->specs()[hold.card].id] = hold.tenant.memory;
  for (const auto& [key, value] : bind.annotations) pod.grants += concat(", ", key, ": '", value, "'");
  put_pod(bind.pod.name);
}

void World::carry_out(const Decision& decision) {
  for (const Bind& bind : decision.binds) binds_[bind.pod.name] = bind;
  for (const Eviction& eviction : decision.evictions) pods_.at(eviction.pod.name).comes_back = true;
}

void World::finish_everything() {
  while (!binds_.empty()) answer_bind();
  std::vector<std::string> leaving;
  for (const auto& [name, pod] : pods_) {
    if (pod.terminating || pod.comes_back) leaving.push_back(name);
  }
  for (const std::string& name : leaving) remove_pod(name);
}

}  // namespace scoria::host

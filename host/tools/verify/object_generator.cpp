#include "tools/verify/object_generator.hpp"

#include "base/json/writer.hpp"
#include "k8s/objects/metadata.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/documents.hpp"

namespace scoria::host::verify {
namespace {

constexpr size_t plain_nodes = 3;
constexpr size_t group_count = 3;

/// Each is a valid label, and between them they parse as numbers, flags, durations and policies.
constexpr auto key_values = std::to_array<std::string_view>({"1", "2", "true", "10m", "binpack", "spread"});

Document volcano_object(std::string_view kind, std::string_view name, std::string_view spec) {
  return json(concat(R"({"apiVersion":"scheduling.volcano.sh/v1beta1","kind":")", kind,
                     R"(","metadata":{"name":")", name, R"("},"spec":{)", spec, "}}"));
}

std::string container(std::string_view name, const Limits& limits, std::string_view more = "") {
  return concat(R"({"name":")", name, R"(","image":"example.com/app:1",)", more, R"("resources":{"limits":{)",
                limits, "}}}");
}

Document pod_of(std::string_view name, std::string_view init_containers, std::string_view containers) {
  return json(concat(R"({"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"default","name":")", name,
                     R"("},"spec":{"schedulerName":"scoria","initContainers":[)", init_containers,
                     R"(],"containers":[)", containers, "]}}"));
}

/// `section` is metadata or spec.
Trait field_trait(std::string_view section, std::string_view field, std::string_view value) {
  return {concat(section, ".", field, " ", abridged(value)), [=, parsed = json(value)](Value pod) {
            return with_field(pod, {section, field}, parsed.root());
          }};
}

Trait container_trait(std::string_view field, std::string_view value) {
  return {concat("a container's ", field, " ", value), [=, parsed = json(value)](Value pod) {
            return with_field(pod, {"spec", "containers", field}, parsed.root());
          }};
}

/// `map` is labels or annotations.
Trait key_trait(std::string_view map, std::string_view key, std::string_view value) {
  return {concat("the ", map.substr(0, map.size() - 1), " ", key, "=", value), [=](Value pod) {
            return with_text(pod, {"metadata", map, key}, value);
          }};
}

std::vector<Trait> usual_traits() {
  constexpr std::string_view near_web =
      R"("labelSelector":{"matchLabels":{"app":"web"}},"topologyKey":"topology.kubernetes.io/zone")";
  const auto affinity = [](std::string_view kind, std::string_view strength, std::string_view terms) {
    return field_trait("spec", "affinity",
                       concat(R"({")", kind, R"(":{")", strength,
                              R"(DuringSchedulingIgnoredDuringExecution":)", terms, "}}"));
  };
  const auto spread = [&](std::string_view otherwise) {
    return field_trait("spec", "topologySpreadConstraints",
                       concat(R"([{"maxSkew":1,"whenUnsatisfiable":")", otherwise, R"(",)", near_web, "}]"));
  };
  constexpr std::string_view in_zone =
      R"({"matchExpressions":[{"key":"topology.kubernetes.io/zone","operator":"In","values":["zone-1"]}]})";
  return {
      key_trait("labels", "app", "web"),
      key_trait("labels", "app", "batch"),
      key_trait("annotations", keys::queue_name, "verify-a"),
      key_trait("annotations", keys::queue_name, "verify-b"),
      key_trait("annotations", keys::role, "worker"),
      field_trait("metadata", "namespace", R"("kube-system")"),
      field_trait("spec", "priority", "100"),
      field_trait("spec", "priorityClassName", R"("verify-high")"),
      field_trait("spec", "runtimeClassName", R"("other")"),
      field_trait("spec", "nodeSelector", R"({"topology.kubernetes.io/zone":"zone-0"})"),
      field_trait("spec", "tolerations", R"([{"operator":"Exists"}])"),
      affinity("nodeAffinity", "required", concat(R"({"nodeSelectorTerms":[)", in_zone, "]}")),
      affinity("nodeAffinity", "preferred", concat(R"([{"weight":50,"preference":)", in_zone, "}]")),
      affinity("podAffinity", "required", concat("[{", near_web, "}]")),
      affinity("podAffinity", "preferred", concat(R"([{"weight":50,"podAffinityTerm":{)", near_web, "}}]")),
      affinity("podAntiAffinity", "required", concat("[{", near_web, "}]")),
      spread("DoNotSchedule"),
      spread("ScheduleAnyway"),
      container_trait("image", R"("example.com/large:1")"),
      container_trait("env", R"([{"name":"MODE","value":"fast"}])"),
      container_trait("ports", R"([{"containerPort":80,"hostPort":8080}])"),
  };
}

/// Returns the first healthy card of the chip, or null.
const CardSpec* any_card(const Cluster& cluster, ChipIndex chip) {
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    const Node* node = cluster.nodes.at(index);
    const Inventory* inventory = node != nullptr ? node->inventory(chip) : nullptr;
    if (inventory == nullptr) continue;
    const auto card = std::ranges::find(inventory->specs(), true, &CardSpec::healthy);
    if (card != inventory->specs().end()) return &*card;
  }
  return nullptr;
}

}  // namespace

std::vector<Document> ObjectGenerator::cluster_objects() {
  std::vector<Document> objects{
      json(R"({"apiVersion":"scheduling.k8s.io/v1","kind":"PriorityClass",)"
           R"("metadata":{"name":"verify-high"},"value":1000})"),
      volcano_object("Queue", "verify", R"("weight":2,"capability":{"cpu":"200"},"deserved":{"cpu":"40"})"),
      volcano_object(
          "Queue", "verify-a",
          concat(R"("parent":"verify","priority":1,"guarantee":{"resource":{"cpu":"2"}},)",
                 R"("deserved":{"cpu":"8"},"capability":{"memory":"64Gi","cpu":)", 8 + rng_.below(16), "}")),
      volcano_object("Queue", "verify-b",
                     concat(R"("parent":"verify","deserved":{"cpu":"16"},"weight":)", 1 + rng_.below(4)))};
  for (size_t i = 0; i < group_count; ++i) {
    objects.push_back(
        volcano_object("PodGroup", concat("verify-group-", i),
                       concat(R"("minMember":)", i + 1, R"(,"queue":")",
                              one_of({"default", "verify-a", "verify-b"}), R"(","priorityClassName":")",
                              one_of({"", "verify-high"}), R"(","minResources":{"cpu":)", i + 1, "}")));
  }
  return objects;
}

Document ObjectGenerator::node(std::string_view name, size_t number) {
  const auto sometimes = [&](std::string_view part) {
    return number >= plain_nodes && rng_.below(6) == 0 ? part : "";
  };
  std::string labels = concat(R"("kubernetes.io/hostname":")", name,
                              R"(","topology.kubernetes.io/zone":"zone-)", number % 3, '"');
  for (const std::string& key : keys_) {
    const bool is_set = key == "kubernetes.io/hostname" || key == "topology.kubernetes.io/zone";
    if (!is_set && rng_.below(2) == 0) labels += concat(",\"", key, "\":\"", key_values[rng_.below(2)], '"');
  }
  const int cpus = one_of({8, 16, 64});
  std::string text =
      concat(R"({"apiVersion":"v1","kind":"Node","metadata":{"name":")", name, R"(","labels":{)", labels);
  text += concat(R"(}},"spec":{)", sometimes(R"("unschedulable":true,)"), R"("taints":[)");
  text += sometimes(number % 2 == 0 ? R"({"key":"example.com/kept","effect":"NoSchedule"})"
                                    : R"({"key":"example.com/slow","effect":"PreferNoSchedule"})");
  text += concat(R"(]},"status":{"images":[)",
                 sometimes(R"({"names":["example.com/large:1"],"sizeBytes":900000000})"),
                 R"(],"capacity":{"pods":"110","cpu":")", cpus, R"(","memory":")", cpus * 4, R"(Gi"}}})");
  Document node = json(text);
  for (const Chip& chip : cluster_.chips) node = with_cards(std::move(node), chip, number);
  return with_field(node.root(), {"status", "allocatable"}, node.root()["status"]["capacity"]);
}

Document ObjectGenerator::with_cards(Document node, const Chip& chip, size_t number) {
  const auto list = [&](std::optional<Resource> resource, size_t amount) {
    if (!resource) return;
    node = with_text(node.root(), {"status", "capacity", cluster_.resources.name(*resource)}, concat(amount));
  };
  const size_t cards =
      number < plain_nodes ? size_t{2} << (number + 1) % plain_nodes : one_of<size_t>({1, 2, 4, 8});
  const bool has_plain_plugin = number % 8 == 5;
  if (chip.register_annotation.empty()) {
    list(chip.count, cards);
    list(chip.memory, cards * 1024);
    list(chip.cores, cards * 100);
  } else if (has_plain_plugin) {
    list(chip.count, cards);
  } else {
    const auto slots = one_of<size_t>({4, 10});
    list(chip.count, cards * slots);
    node = with_text(node.root(), {"metadata", "annotations", chip.register_annotation},
                     register_text(node.root()["metadata"]["name"].text(), number, cards, slots));
  }
  return node;
}

/// HAMi's common format, which is JSON or a legacy form.
std::string ObjectGenerator::register_text(std::string_view node, size_t number, size_t cards, size_t slots) {
  const bool is_legacy = number % 4 == 2;
  const bool is_mixed = number >= plain_nodes && number % 2 == 1;
  std::vector<std::string> entries;
  for (size_t i = 0; i < cards; ++i) {
    const std::string id = concat(node, "-card-", i);
    const int memory = is_mixed ? one_of({16'384, 24'000, 81'920}) : 65'536;
    const std::string_view health = is_mixed && rng_.below(4) == 0 ? "false" : "true";
    const size_t numa = 2 * i / cards;
    entries.push_back(is_legacy ? concat(id, ',', slots, ',', memory, ",100,Model,", numa, ',', health, ':')
                                : concat(R"({"id":")", id, R"(","index":)", i, R"(,"count":)", slots,
                                         R"(,"devmem":)", memory, R"(,"devcore":100,"type":"Model","numa":)",
                                         numa, R"(,"health":)", health, '}'));
  }
  return is_legacy ? listed(entries, "") : concat('[', listed(entries, ","), ']');
}

std::vector<Limits> ObjectGenerator::requests(ChipIndex index) const {
  const Chip& chip = cluster_.chips[index];
  const CardSpec* card = any_card(cluster_, index);
  const int32_t memory = card != nullptr ? card->memory_worth : 0;
  const int32_t cores = card != nullptr ? card->cores_worth : 0;
  std::vector<Limits> all;
  // Each is left out if it is zero.
  const auto add = [&](int32_t count, int32_t some_memory, int32_t some_cores,
                       std::optional<Resource> option = {}) {
    std::vector<std::string> members;
    const auto limit = [&](std::optional<Resource> resource, int32_t amount) {
      if (resource && amount > 0)
        members.push_back(concat(json_string(cluster_.resources.name(*resource)), ':', amount));
    };
    limit(chip.count, count);
    limit(chip.memory, some_memory);
    limit(chip.cores, some_cores);
    limit(option, 35);
    if (Limits limits = listed(members, ","); !limits.empty() && std::ranges::count(all, limits) == 0)
      all.push_back(std::move(limits));
  };
  add(1, memory / 8, cores / 10);
  add(1, memory / 4, 0);
  add(1, memory / 3, cores / 3);
  add(1, memory / 2, cores / 2);
  add(1, 4, 2);
  add(1, 32, 8);
  add(2, memory / 4, cores / 4);
  for (const int32_t count : {1, 2, 3, 4}) add(count, 0, 0);
  add(0, memory / 4, 0);
  add(0, 0, 1);
  for (const Resource option : chip.options) add(1, 0, 0, option);
  return all;
}

Document ObjectGenerator::plain_pod(std::string_view name, const Limits& limits) {
  return pod_of(name, "", container("main", limits));
}

Document ObjectGenerator::pod_asking(std::string_view name, std::span<const Limits> requests) {
  const auto perhaps = [&](std::string_view container_name, std::string_view more = "") {
    return rng_.below(6) == 0 ? container(container_name, rng_.below(4) == 0 ? "" : one_of(requests), more)
                              : "";
  };
  std::vector<std::string> first{perhaps("sidecar", R"("restartPolicy":"Always",)"), perhaps("init")};
  std::vector<std::string> then{perhaps("helper"), container("main", one_of(requests))};
  std::erase(first, "");
  std::erase(then, "");
  return pod_of(name, listed(first, ","), listed(then, ","));
}

Limits ObjectGenerator::cpu_and_memory() {
  return one_of({"", R"("cpu":"500m")", R"("cpu":"1","memory":"1Gi")", R"("cpu":"2","memory":"12Gi")",
                 R"("cpu":"6","memory":"4Gi")"});
}

std::vector<Trait> ObjectGenerator::traits() const {
  std::vector<Trait> all = usual_traits();
  for (const std::string& key : keys_) {
    all.push_back(key_trait("labels", key, key_values[0]));
    for (const std::string_view value : key_values) all.push_back(key_trait("annotations", key, value));
  }
  return all;
}

Document ObjectGenerator::with_random_traits(Document pod) {
  static const size_t usual = usual_traits().size();
  for (size_t left = rng_.below(3); left > 0; --left) pod = traits_[rng_.below(usual)].add_to(pod.root());
  if (!keys_.empty() && rng_.below(3) == 0) {
    const std::string key = one_of(keys_);
    const std::string_view value = key_values[rng_.below(2)];
    for (const std::string_view map : {"labels", "annotations"})
      pod = key_trait(map, key, value).add_to(pod.root());
  }
  if (rng_.below(4) != 0 || pod.root()["metadata"]["namespace"].text() != "default") return pod;
  return with_text(pod.root(), {"metadata", "annotations", keys::group_name},
                   concat("verify-group-", rng_.below(group_count)));
}

}  // namespace scoria::host::verify

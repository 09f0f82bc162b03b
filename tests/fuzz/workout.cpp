#include "workout.hpp"

#include <spdlog/spdlog.h>

#include <iostream>

#include "base/json/reader.hpp"
#include "core/loader/loaded_plugins.hpp"

namespace scoria::fuzz {
namespace {

using namespace scoria::host;

constexpr std::string_view node_status =
    R"("status":{"capacity":{"volcano.sh/gpu-number":"2","volcano.sh/gpu-memory":"32000",)"
    R"("metax-tech.com/gpu":"2","enflame.com/gcu":"2"}})";

constexpr std::string_view pod_spec =
    R"("spec":{"initContainers":[{"name":"init"}],"containers":[{"name":"main","resources":{"limits":{)"
    R"("nvidia.com/gpu":"2","nvidia.com/gpumem":"4000","huawei.com/Ascend910B3":"1","enflame.com/drs-gcu":"1",)"
    R"("metax-tech.com/gpu":"1","metax-tech.com/sgpu":"1","vastaitech.com/va":"2","volcano.sh/gpu-memory":"4000",)"
    R"("volcano.sh/vgpu-number":"1","volcano.sh/vgpu-memory":"3000"}}}]})";

void require(bool holds, std::string_view rule) {
  if (holds) return;
  std::cerr << "broken: " << rule << '\n';
  std::abort();
}

Status::Kind kind_of(const Status& answer) {
  require(answer.kind != Status::Fault, answer.message);
  return answer.kind;
}

Document object_with(const StringPairs& annotations, std::string_view rest) {
  std::string members;
  for (const auto& [key, value] : annotations)
    members += concat(members.empty() ? "" : ",", json_string(key), ':', json_string(value));
  return parse_json(concat(R"({"metadata":{"annotations":{)", members, "}},", rest, '}')).value();
}

StringPairs annotations_in(std::string_view lines) {
  StringPairs annotations;
  for (const std::string_view line : split(lines, '\n')) {
    const size_t sign = line.find('=');
    if (sign != std::string_view::npos) annotations.emplace_back(line.substr(0, sign), line.substr(sign + 1));
  }
  return annotations;
}

struct TestPod : host::Pod {
  explicit TestPod(const StringPairs& annotations) : host::Pod(0) {
    object.meta.document = object_with(annotations, pod_spec);
    object.containers = {ContainerKind::Init, ContainerKind::Main};
    device_record = object.meta.document.part(object.meta.document.root()["metadata"]["annotations"]);
    publish();
  }
};

void check_grants(ChipHook& chip, const TestPod& pod, const void* request, const Inventory& inventory,
                  const Proposal& grants) {
  for (const scoria_grant& grant : grants) {
    require(inventory.takes(grant.card, {.slots = grant.slots, .memory = grant.memory, .cores = grant.cores}),
            "a grant fits its card");
  }
  Bind bind;
  require(kind_of(chip.encode(pod, request, inventory, grants, bind)) == Status::Yes,
          "a proposal is encoded");
  Proposal decoded;
  kind_of(chip.decode(TestPod(bind.annotations), inventory, decoded));
  require(std::ranges::equal(grants, decoded, {}, &scoria_grant::card, &scoria_grant::card),
          "decoding finds the cards that were encoded");
}

void work_out(ChipHook& chip, const TestPod& pod, const Inventory& inventory) {
  Proposal recorded;
  kind_of(chip.decode(pod, inventory, recorded));
  chip.handed_over(pod);

  const Preparation request = chip.prepare(pod);
  if (kind_of(request.status) != Status::Yes) return;
  const std::array inventories{&inventory.view()};
  std::array<Reason, 1> reason{};
  std::array<int32_t, 1> score{};
  std::vector<Proposal> proposals;
  kind_of(chip.fit(request.data.get(), inventories, reason, score));
  kind_of(chip.propose(pod, request.data.get(), inventory, 1, proposals));
  require((reason[0] != 0) == proposals.empty(), "fit and propose agree");
  for (const Proposal& grants : proposals) check_grants(chip, pod, request.data.get(), inventory, grants);
}

Config instrumented_backends() {
  spdlog::set_level(spdlog::level::err);
  Config config;
  for (const std::string_view name : split(FUZZ_BACKENDS, ','))
    config.devices.push_back({.name = std::string(name), .path = concat(FUZZ_FOLDER, '/', name, ".so")});
  return config;
}

struct Backends {
  host::Cluster cluster{Settings{}};
  LoadedPlugins plugins{instrumented_backends(), cluster};
};

/// libFuzzer counts the coverage only of code that is loaded before it starts, and reads it until the end.
Backends& backends = *new Backends;

}  // namespace

void work_out(std::string_view node_annotations, std::string_view pod_annotations) {
  host::Node node("n", 0);
  node.object.meta.document = object_with(annotations_in(node_annotations), node_status);
  node.publish();
  const TestPod pod(annotations_in(pod_annotations));
  ChipIndex index = 0;
  for (const auto& chip : backends.plugins.hooks().chips) {
    const Inventory inventory(index++, chip->discover(node), node.view);
    if (!inventory.cards().empty()) work_out(*chip, pod, inventory);
  }
  for (const auto& [plugin, faults] : backends.plugins.fault_counts())
    require(faults == 0, plugin + " has no fault");
}

}  // namespace scoria::fuzz

#include "devices/samples.hpp"

#include <fstream>

#include "base/json/reader.hpp"

namespace scoria::device_test {
namespace {

using MakeNode = std::function<NodeSpec(const Cards&)>;

/// Each card gives the node this much of each resource.
using PerCard = std::map<std::string, size_t>;

Pairs totals(const PerCard& each, const Cards& cards) {
  Pairs resources;
  for (const auto& [name, amount] : each) resources[name] = std::to_string(amount * cards.size());
  return resources;
}

MakeNode by_capacity(const PerCard& each, const Pairs& labels = {}) {
  return [=](const Cards& cards) { return NodeSpec{.resources = totals(each, cards), .labels = labels}; };
}

/// In `entry`, $id, $index, $health and $more stand for each card's own.
MakeNode registering(const PerCard& each, const std::string& key, const std::string& entry,
                     const std::string& opening = "[", const std::string& closing = "]") {
  return [=](const Cards& cards) {
    std::string list;
    for (size_t i = 0; i < cards.size(); ++i) {
      list += (i > 0 && entry.starts_with('{') ? "," : "") + entry;
      for (const auto& [name, value] : Pairs{{"$id", cards[i].id},
                                             {"$index", std::to_string(i)},
                                             {"$health", cards[i].healthy ? "true" : "false"},
                                             {"$more", cards[i].more}}) {
        if (const size_t at = list.find(name); at != std::string::npos) list.replace(at, name.size(), value);
      }
    }
    return NodeSpec{totals(each, cards), {{key, opening + list + closing}}};
  };
}

MakeNode json_node(const std::string& resource, const std::string& key, size_t slots,
                   const std::string& members) {
  return registering(
      {{resource, slots}}, key,
      concat(R"({"id":"$id","index":$index,"health":$health$more,"count":)", slots, ',', members, '}'));
}

/// Each row has a count, memory and cores. Zero leaves the resource out.
std::vector<Pairs> requests(const std::array<std::string, 3>& names,
                            const std::vector<std::array<int, 3>>& rows) {
  std::vector<Pairs> all;
  for (const auto& row : rows) {
    Pairs& limits = all.emplace_back();
    for (size_t i = 0; i < names.size(); ++i) {
      if (row[i] != 0) limits[names[i]] = std::to_string(row[i]);
    }
  }
  return all;
}

std::vector<Pairs> counts(const std::string& resource) {
  return requests({resource}, {{1}, {1}, {2}, {4}});
}

std::string allocated(std::string_view stem) {
  return concat("hami.io/", stem, "-devices-allocated");
}

Sample hami(const std::string& word, std::string_view stem, const MakeNode& node,
            const std::vector<Pairs>& limits) {
  return {word, word, allocated(stem), concat("hami.io/", stem, "-devices-to-allocate"), true, node, limits};
}

Sample unregistered(Sample sample) {
  sample.reports_health = false;
  return sample;
}

Sample record_only(Sample sample) {
  sample.to_allocate_key.clear();
  return unregistered(std::move(sample));
}

Sample ascend(const std::string& word, int memory) {
  const std::string count = "huawei.com/" + word;
  const MakeNode plain =
      json_node(count, "hami.io/node-register-" + word, 4, concat(R"("devcore":20,"devmem":)", memory));
  const MakeNode node = [=](const Cards& cards) {
    NodeSpec soft = plain(cards);
    soft.annotations["hami-vnpu-core"] = "true";
    return soft;
  };
  Sample sample = hami(word, word, node,
                       requests({count, count + "-memory", count + "-core"},
                                {{word == "Ascend910C" ? 2 : 1, word == "Ascend910C" ? 0 : 2000},
                                 {1, 9000},
                                 {1, 3000, 30},
                                 {1},
                                 {2}}));
  sample.annotations.push_back({{"huawei.com/vnpu-mode", "hami-core"}});
  return sample;
}

Sample iluvatar(const std::string& word) {
  const std::string stem = "iluvatar.ai/" + word;
  return hami(
      word, word,
      registering({{stem + ".vCore", 100}, {stem + ".vMem", 128}}, concat("hami.io/node-", word, "-register"),
                  concat("$id,10,32768,100,", word, ",0,$health,$index,hami-core:"), "", ""),
      requests({stem + "-vgpu", stem + ".vMem", stem + ".vCore"},
               {{1, 16, 10}, {1, 64}, {1, 32, 60}, {2, 16}}));
}

Sample nvidia(const std::string& name, const std::string& members) {
  Sample sample = hami("NVIDIA", "vgpu",
                       json_node("nvidia.com/gpu", "hami.io/node-nvidia-register", 10,
                                 R"("devmem":40960,"devcore":100,"type":"NVIDIA A100-SXM4-40GB",)" + members),
                       requests({"nvidia.com/gpu", "nvidia.com/gpumem", "nvidia.com/gpucores"},
                                {{1, 4000, 10}, {1, 8000}, {1, 19000, 60}, {2, 9000, 30}, {1}, {3, 1000}}));
  sample.name = name;
  sample.requests.push_back({{"nvidia.com/gpu", "1"}, {"nvidia.com/gpumem-percentage", "35"}});
  sample.annotations.push_back({{"nvidia.com/numa-bind", "true"}});
  return sample;
}

Sample volcano_vgpu(const std::string& name, const std::string& mode) {
  return {
      name,
      "vGPU",
      "volcano.sh/vgpu-ids-new",
      "volcano.sh/devices-to-allocate",
      true,
      registering(
          {{"volcano.sh/vgpu-number", 10}, {"volcano.sh/vgpu-memory", 40960}, {"volcano.sh/vgpu-cores", 100}},
          "volcano.sh/node-vgpu-register",
          concat("$id,10,40960,NVIDIA-NVIDIA A100-SXM4-40GB,$health,", mode, ':'), "", ""),
      requests({"volcano.sh/vgpu-number", "volcano.sh/vgpu-memory", "volcano.sh/vgpu-cores"},
               {{1, 3000, 10}, {1, 8000}, {1, 19000, 60}, {2, 9000}, {1}})};
}

Sample volcano_gpushare() {
  const MakeNode node = [](const Cards& cards) {
    NodeSpec spec = by_capacity({{"volcano.sh/gpu-number", 1}, {"volcano.sh/gpu-memory", 16000}})(cards);
    for (size_t i = 0; i < cards.size(); ++i) {
      if (!cards[i].healthy) spec.annotations["volcano.sh/gpu-unhealthy-ids"] += concat(i, ',');
    }
    return spec;
  };
  return {"gpu-share",
          "gpu-share",
          "volcano.sh/gpu-index",
          "",
          true,
          node,
          requests({"volcano.sh/gpu-number", "volcano.sh/gpu-memory"}, {{0, 2000}, {0, 7000}, {1}, {2}})};
}

Sample metax_sgpu() {
  Sample sample = hami("Metax-SGPU", "metax-sgpu",
                       registering({{"metax-tech.com/sgpu", 16}}, "metax-tech.com/node-gpu-devices",
                                   R"({"uuid":"$id","healthy":$health$more,"totalDevCount":16,)"
                                   R"("totalCompute":100,"totalVRam":65536})"),
                       requests({"metax-tech.com/sgpu", "metax-tech.com/vmemory", "metax-tech.com/vcore"},
                                {{1, 4, 10}, {1, 30, 40}, {1}, {2}, {2, 8, 20}}));
  sample.annotations.push_back({{"metax-tech.com/sgpu-qos-policy", "fixed-share"}});
  sample.annotations.push_back({{"metax-tech.com/sgpu-app-class", "online"}});
  sample.annotations.push_back({{"metax-tech.com/sgpu-app-class", "offline"}});
  return sample;
}

Sample kunlun() {
  Sample sample =
      record_only(hami("kunlun", "", by_capacity({{"kunlunxin.com/xpu", 1}}), counts("kunlunxin.com/xpu")));
  sample.allocated_key = "hami.io/kunlun-allocated";
  return sample;
}

constexpr const char* mig_members =
    R"("mode":"mig","migProfiles":[)"
    R"({"name":"3g.20gb","memoryMB":20096,"core":43,"sliceCount":3,"placements":[{"start":0,"size":4},)"
    R"({"start":4,"size":4}]},)"
    R"({"name":"2g.10gb","memoryMB":9984,"core":29,"sliceCount":2,"placements":[{"start":0,"size":2},)"
    R"({"start":2,"size":2},{"start":4,"size":2}]},)"
    R"({"name":"1g.5gb","memoryMB":4864,"core":15,"sliceCount":1,"placements":[{"start":0,"size":1},)"
    R"({"start":1,"size":1},{"start":2,"size":1},{"start":3,"size":1},{"start":4,"size":1},)"
    R"({"start":5,"size":1},{"start":6,"size":1}]}])";

std::vector<Sample> make_samples() {
  const std::array<std::string, 3> mlu{"cambricon.com/vmlu", "cambricon.com/mlu.smlu.vmemory",
                                       "cambricon.com/mlu.smlu.vcore"};
  const std::array<std::string, 3> mthreads{"mthreads.com/vgpu", "mthreads.com/sgpu-memory",
                                            "mthreads.com/sgpu-core"};
  const std::array<std::string, 3> neuron{"aws.amazon.com/neuron", "", "aws.amazon.com/neuroncore"};
  const std::array<std::string, 3> drs{"enflame.com/drs-gcu", "enflame.com/gcu-memory",
                                       "enflame.com/gcu-core"};
  return {
      nvidia("NVIDIA", R"("mode":"hami-core")"),
      nvidia("NVIDIA-MIG", mig_members),
      ascend("Ascend910A", 32768),
      ascend("Ascend910B2", 65536),
      ascend("Ascend910B3", 65536),
      ascend("Ascend910B4-1", 65536),
      ascend("Ascend910B4", 32768),
      ascend("Ascend310P", 21527),
      ascend("Ascend910C", 65536),
      iluvatar("MR-V100"),
      iluvatar("MR-V50"),
      iluvatar("BI-V150"),
      iluvatar("BI-V100"),
      hami("AMD", "amd",
           json_node("amd.com/gpu", "hami.io/node-amd-register", 10,
                     R"("devmem":196608,"devcore":304,"type":"AMD Instinct MI300X")"),
           requests({"amd.com/gpu", "amd.com/gpumem", "amd.com/gpucores"},
                    {{1, 4000, 10}, {1, 99000, 45}, {2, 9, 9}, {1}})),
      record_only(
          hami("AWSNeuron", "aws-neuron",
               by_capacity({{neuron[0], 1}, {neuron[2], 2}}, {{"node.kubernetes.io/instance-type", "inf2"}}),
               requests(neuron, {{0, 0, 1}, {0, 0, 2}, {0, 0, 4}, {1}, {3}}))),
      hami("Biren", "Biren",
           json_node("birentech.com/gpu", "hami.io/node-biren-register", 1, R"("devmem":65024)"),
           counts("birentech.com/gpu")),
      unregistered(hami("MLU", "cambricon-mlu",
                        by_capacity({{mlu[1], 96}, {mlu[2], 100}, {"cambricon.com/real-mlu-counts", 1}}),
                        requests(mlu, {{1, 8, 10}, {1, 50, 30}, {1, 20, 40}, {1, 96, 100}}))),
      record_only(
          hami("Enflame", "enflame-vgpu",
               registering({{drs[0], 6}, {"enflame.com/gcu-count", 1}}, "enflame.com/gcu-drs-capacity",
                           R"({"index":"$index","capacity":6})",
                           R"({"profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"},"devices":[)", "]}"),
               requests(drs, {{1}, {3}, {6}, {0, 16}, {0, 0, 20}}))),
      unregistered(
          hami("GCU", "enflame-gcu", by_capacity({{"enflame.com/gcu", 1}}), counts("enflame.com/gcu"))),
      hami("DCU", "dcu",
           registering({{"hygon.com/dcunum", 4}}, "hami.io/node-dcu-register",
                       "$id,4,65520,100,DCU-K100,0,$health,$index,hami:", "", ""),
           requests({"hygon.com/dcunum", "hygon.com/dcumem", "hygon.com/dcucores"},
                    {{1, 2000, 15}, {1, 40000, 30}, {2, 8000, 50}, {1}})),
      kunlun(),
      hami("XPU", "xpu",
           json_node("kunlunxin.com/vxpu", "hami.io/node-register-xpu", 4, R"("devmem":98304,"devcore":100)"),
           requests({"kunlunxin.com/vxpu", "kunlunxin.com/vxpu-memory"},
                    {{1, 20000}, {1, 40000}, {2, 20000}, {4}, {1}})),
      unregistered(hami("Metax-GPU", "metax-gpu", by_capacity({{"metax-tech.com/gpu", 1}}),
                        counts("metax-tech.com/gpu"))),
      metax_sgpu(),
      record_only(hami("Mthreads", "mthreads-vgpu", by_capacity({{mthreads[1], 96}, {mthreads[2], 16}}),
                       requests(mthreads, {{1, 4, 1}, {1, 32, 8}, {1, 64}, {2, 192, 32}}))),
      hami("Vastai", "Vastai",
           json_node("vastaitech.com/va", "hami.io/node-va-register", 1, R"("type":"Vastai")"),
           counts("vastaitech.com/va")),
      volcano_vgpu("vGPU", "hami-core"),
      volcano_vgpu("vGPU-MIG", "mig"),
      volcano_gpushare(),
  };
}

}  // namespace

Cards numbered(std::string_view prefix, int count) {
  Cards cards(static_cast<size_t>(count));
  for (size_t i = 0; i < cards.size(); ++i) cards[i].id = concat(prefix, i);
  return cards;
}

const std::vector<Sample>& samples() {
  static const std::vector<Sample> all = make_samples();
  return all;
}

std::vector<std::string> sample_names() {
  std::vector<std::string> names;
  for (const Sample& one : samples()) names.push_back(one.name);
  return names;
}

const Sample& sample(std::string_view name) {
  for (const Sample& candidate : samples()) {
    if (candidate.name == name) return candidate;
  }
  throw std::invalid_argument(concat("no sample is called ", name));
}

Value vectors() {
  static const host::Document all = [] {
    std::ifstream file(SCORIA_DEVICE_VECTORS);
    return host::parse_json(std::string(std::istreambuf_iterator<char>(file), {})).value();
  }();
  return all.root();
}

std::vector<std::string> ids_of_kind(std::string_view kind) {
  std::vector<std::string> ids;
  for (const Value vector : vectors()) {
    if (vector["kind"].text() == kind) ids.emplace_back(vector["id"].text());
  }
  return ids;
}

Value vector_called(std::string_view id) {
  for (const Value vector : vectors()) {
    if (vector["id"].text() == id) return vector;
  }
  throw std::invalid_argument(concat("no vector is called ", id));
}

}  // namespace scoria::device_test

// Snapshots, and the metrics that describe a cluster.
#include <gmock/gmock.h>

#include <filesystem>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "server/report/snapshot_metrics.hpp"
#include "support/test_cluster.hpp"
#include "tools/simulate/snapshot.hpp"

namespace scoria::host {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

std::string redacted(std::string_view api_version, std::string_view kind, std::string_view json) {
  std::string kept;
  Redaction({}, {}, ResourceTable()).append(kept, api_version, kind, parse_json(json).value().root());
  return kept.substr(kept.find(kind) + kind.size() + 2);
}

TEST(Snapshot, DropsTheOpaqueConfigurationOfDevices) {
  EXPECT_EQ(redacted("resource.k8s.io/v1", "ResourceClaim", R"({
      "spec": {"devices": {"config": [{"opaque": "s"}], "requests": [{"name": "a"}]}},
      "status": {"devices": [{"data": "s"}],
                 "allocation": {"devices": {"results": [{"device": "d"}], "config": [{"opaque": "s"}]}}}})"),
            R"("spec":{"devices":{"requests":[{"name":"a"}]}},)"
            R"("status":{"devices":[{}],"allocation":{"devices":{"results":[{"device":"d"}]}}}})");
  EXPECT_EQ(redacted("resource.k8s.io/v1", "DeviceClass", R"({"spec": {"config": ["s"], "selectors": []}})"),
            R"("spec":{"selectors":[]}})");
}

TEST(Snapshot, KeepsAnUnknownKindLessWhatLooksSecret) {
  EXPECT_EQ(redacted("example.com/v1", "Rack", R"({"kind": "Rack", "data": "s",
      "metadata": {"name": "r", "labels": {"token": "t"}, "annotations": {"a": "s", "x.volcano.sh/a": "k"}},
      "spec": {"kind": "tall", "hosts": [{"name": "h", "bmcPassword": "s", "env": ["s"]}]}})"),
            R"("metadata":{"name":"r","labels":{"token":"t"},"annotations":{"x.volcano.sh/a":"k"}},)"
            R"("spec":{"kind":"tall","hosts":[{"name":"h"}]}})");
}

TEST(Snapshot, EveryScenarioFaresAlike) {
  int compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/scenarios")) {
    if (!exists(entry.path() / "cluster.yaml")) continue;
    SCOPED_TRACE(entry.path());
    const Config config = load_config(entry.path() / "scoria.toml");
    const Simulation empty(config);
    std::vector<Manifest> manifests;
    read_manifests(entry.path() / "cluster.yaml", manifests);
    std::erase_if(manifests, [&](const Manifest& one) {
      return empty.reader().find(one.api_version, one.kind) == nullptr;
    });
    const Redaction redaction({}, empty.cluster().chips, empty.cluster().resources);
    EXPECT_EQ(pod_that_differs(config, manifests, write_snapshot(manifests, redaction)), std::nullopt);
    ++compared;
  }
  EXPECT_GT(compared, 20);
}

std::vector<std::string> metrics_of(TestCluster& cluster,
                                    std::string_view choice = "cards,pods,volcano,hami") {
  cluster.settle();
  std::string text;
  Exposition out([&](std::string_view piece) { text += piece; });
  write_snapshot_metrics(ClusterSnapshot(cluster.simulation().cluster()), MetricChoice::parse(choice), out);
  out.flush();
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class CensusMetrics : public testing::Test {
 protected:
  CensusMetrics() {
    cluster.apply(node_yaml("n", "cpu: 8, memory: 8Gi, nvidia.com/gpu: 8", R"(annotations: {
        hami.io/node-nvidia-register: 'a,4,1024,100,T"4\,0,true,2,hami-core:b,4,1024,100,T"4\,0,false,5,hami-core:'})") +
                  queue_yaml("q", "weight: 3, capability: {nvidia.com/gpu: 1}, deserved: {cpu: 2}") +
                  pod_yaml("p", slice, in_queue("q")));
  }

  static constexpr std::string_view slice =
      "cpu: 500m, nvidia.com/gpu: 1, nvidia.com/gpumem: 256, nvidia.com/gpucores: 30";
  TestCluster cluster{R"(extends = "default")"};
};

TEST_F(CensusMetrics, HaveEachSchedulersUnits) {
  const std::string card = R"(device_index="2",device_type="T\"4\\",device_uuid="a",node="n",zone="vGPU"} )";
  EXPECT_THAT(
      metrics_of(cluster),
      IsSupersetOf(std::vector<std::string>{
          R"(scoria_queue_allocated{queue="q",resource="cpu"} 0.5)",
          R"(scoria_queue_capability{queue="q",resource="nvidia.com/gpu"} 1)",
          R"(scoria_cards{resource="nvidia.com/gpu",model="T\"4\\",state="in_use"} 1)",
          R"(scoria_cards{resource="nvidia.com/gpu",model="T\"4\\",state="unhealthy"} 1)",
          R"(scoria_card_memory_allocated_bytes{node="n",card="a",model="T\"4\\"} 268435456)",
          R"(volcano_queue_allocated_milli_cpu{queue_name="q"} 500)",
          R"(volcano_queue_allocated_scalar_resources{queue_name="q",resource="nvidia.com/gpu"} 1000)",
          R"(volcano_queue_allocated_scalar_resources{queue_name="q",resource="pods"} 1)",
          R"(volcano_queue_share{queue_name="q"} 0.25)",
          R"(volcano_queue_overused{queue_name="q"} 0)",
          R"(volcano_queue_weight{queue_name="q"} 3)",
          "hami_gpu_memory_limit_bytes{" + card + "1073741824",
          "hami_gpu_core_allocated_ratio{" + card + "30",
          "hami_gpu_shared_count{" + card + "1",
          "hami_node_gpu_memory_allocated_ratio{" + card + "0.25",
          R"(hami_gpu_memory_allocated_bytes{device_cores="100",)" + card + "268435456",
          R"(hami_vgpu_core_allocated_ratio{container_index="0",device_uuid="a",namespace="default",)" +
              std::string(R"(node="n",pod="p",zone="vGPU"} 30)"),
      }));
  EXPECT_THAT(metrics_of(cluster, "pods,hami-legacy"),
              Contains(R"(vGPUMemoryAllocated{containeridx="0",deviceuuid="a",podnamespace="default",)"
                       R"(nodename="n",podname="p",zone="vGPU"} 268435456)"));
}

TEST_F(CensusMetrics, CountWaitsUnderFixedReasonsAndQueuesThatExist) {
  cluster.apply(pod_yaml("over", slice, in_queue("q")) + pod_yaml("astray", "cpu: 1", in_queue("made-up")) +
                pod_yaml("gated", "cpu: 1", "", "schedulingGates: [{name: g}]") +
                pod_yaml("choosy", "cpu: 1", "", "nodeSelector: {a: b}") + group_yaml("g", "minMember: 3") +
                pod_yaml("g-0", "cpu: 1", in_group("g")) + pod_yaml("g-1", "cpu: 1", in_group("g")));
  const std::vector<std::string> lines = metrics_of(cluster);
  EXPECT_THAT(lines,
              IsSupersetOf({R"(scoria_waiting_pods{queue="q",reason="quota"} 1)",
                            R"(scoria_waiting_pods{queue="",reason="queue"} 1)",
                            R"(scoria_waiting_pods{queue="default",reason="gated"} 1)",
                            R"(scoria_waiting_pods{queue="default",reason="nodes"} 1)",
                            R"(scoria_waiting_pods{queue="default",reason="gang"} 2)",
                            R"(scoria_waiting_jobs{queue="default",reason="gang"} 1)",
                            R"(volcano_unschedule_task_count{job_id="g"} 3)", "scoria_pending_pods 5"}));
  EXPECT_THAT(lines, Not(Contains(HasSubstr("made-up"))));
}

TEST_F(CensusMetrics, LeaveOutWhatIsNotChosen) {
  const auto has = [&](std::string_view choice, const std::string& part) {
    return testing::Value(metrics_of(cluster, choice), Contains(HasSubstr(part)));
  };
  EXPECT_FALSE(has("volcano,hami", "node="));
  EXPECT_FALSE(has("cards,hami", "pod="));
  EXPECT_TRUE(has("cards,hami", "hami_gpu_shared_count"));
  EXPECT_FALSE(has("cards,pods", "hami_") || has("cards,pods", "volcano_"));
  EXPECT_TRUE(has("none", "scoria_cards"));
  for (const char* bad : {"", "cards,", "card"}) EXPECT_THROW(MetricChoice::parse(bad), InputError) << bad;
}

}  // namespace
}  // namespace scoria::host

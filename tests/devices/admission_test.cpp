// What the webhook changes and denies for each vendor, and what the changed pod is then granted.
#include "base/json/reader.hpp"
#include "devices/samples.hpp"
#include "server/webhook/review.hpp"

namespace scoria::device_test {
namespace {

using host::Status;
using testing::HasSubstr;
using testing::IsEmpty;

std::string pod(std::string_view limits, std::string_view metadata = "", std::string_view spec = "") {
  return host::pod_yaml("p", limits, metadata, spec);
}

/// With a plain init container before "main".
std::string pod_with_init(std::string_view limits) {
  return pod(limits, "", "initContainers: [{name: init}]");
}

std::string pod_with_container(std::string_view members) {
  return pod("", "", concat("containers: [{name: main, ", members, "}]"));
}

host::Document document_of(std::string yaml) {
  std::vector<host::Manifest> manifests;
  host::parse_manifests("test.yaml", std::move(yaml), manifests);
  return manifests.at(0).document;
}

/// All that admission can change. A container's variables are "<container> $<name>", and its resources
/// "<container> <resource>" with the limit, and the request too if that is another.
Pairs facts_of(Value object) {
  Pairs facts;
  const Value spec = object["spec"];
  for (const char* name : {"schedulerName", "runtimeClassName"}) facts[name] = spec[name].text();
  for (const Value note : object["metadata"]["annotations"]) facts[std::string(note.key())] = note.text();
  for (const char* kind : {"initContainers", "containers"}) {
    for (const Value container : spec[kind]) {
      const std::string_view name = container["name"].text();
      for (const Value variable : container["env"])
        facts[concat(name, " $", variable["name"].text())] += variable["value"].text();
      for (const Value limit : container["resources"]["limits"]) {
        const Value request = container["resources"]["requests"][limit.key()];
        facts[concat(name, ' ', limit.key())] = request && request.text() != limit.text()
                                                    ? concat(limit.text(), '/', request.text())
                                                    : concat(limit.text());
      }
    }
  }
  return facts;
}

/// A node with two cards of one model, behind the webhook.
class Webhook {
 public:
  explicit Webhook(std::string_view model, const std::string& toml = every_backend())
      : sample_(sample(model)), rig_(sample_.node(numbered("c", 2)), toml) {
    simulation().use_webhook();
  }

  host::Admitted admit(const host::Document& object) { return admission_.admit(object); }

  /// The facts that change. A second pass must change nothing.
  Pairs changes(const std::string& yaml) {
    const host::Document before = document_of(yaml);
    const host::Admitted first = admit(before);
    EXPECT_EQ(first.status.message, "");
    const host::Admitted second = admit(first.pod);
    EXPECT_EQ(second.status.message + second.patch, "");
    Pairs facts = facts_of(first.pod.root());
    const Pairs old = facts_of(before.root());
    std::erase_if(facts, [&](const auto& fact) {
      return old.contains(fact.first) && old.at(fact.first) == fact.second;
    });
    return facts;
  }

  std::string denial(const std::string& yaml) {
    const Status answer = admit(document_of(yaml)).status;
    return answer.kind == Status::No ? answer.message : "(not denied)";
  }

  /// The pod's device list once it is admitted and scheduled, or else why it waits.
  std::string grant(const std::string& yaml) {
    rig_.add_object(yaml);
    rig_.test().settle();
    const host::PodOutcome outcome = rig_.test().result("p");
    rig_.remove("p");
    if (outcome.fate == host::Fate::Pending) return outcome.reason;
    return std::string(outcome.annotations.root()[sample_.allocated_key].text());
  }

 private:
  host::Simulation& simulation() { return rig_.test().simulation(); }

  const Sample& sample_;
  Rig rig_;
  host::Admission admission_{rig_.cluster(), simulation().hooks(), simulation().settings()};
};

TEST(NvidiaAdmission, AddsTheCountThatASizeImplies) {
  Webhook webhook("NVIDIA");
  for (const char* size :
       {"nvidia.com/gpumem: 4000", "nvidia.com/gpumem-percentage: 50", "nvidia.com/gpucores: 30"})
    EXPECT_EQ(webhook.changes(pod(size)), Pairs({{"main nvidia.com/gpu", "1"}})) << size;
  EXPECT_EQ(webhook.grant(pod("nvidia.com/gpumem: 4000")), "c0,NVIDIA,4000,0:;");
  EXPECT_EQ(Webhook("NVIDIA", backend("nvidia", "default_count = 2")).grant(pod("nvidia.com/gpumem: 4000")),
            "c0,NVIDIA,4000,0:c1,NVIDIA,4000,0:;");
  EXPECT_EQ(Webhook("NVIDIA", backend("nvidia", "default_count = 0")).denial(pod("nvidia.com/gpumem: 4000")),
            "container main: nvidia.com/gpumem 4000 needs a limit for nvidia.com/gpu too");
}

TEST(NvidiaAdmission, GivesAWholeCardAllItsCores) {
  Webhook webhook("NVIDIA");
  for (const char* whole : {"nvidia.com/gpu: 1", "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 100"}) {
    EXPECT_EQ(webhook.changes(pod(whole)), Pairs({{"main nvidia.com/gpucores", "100"}}));
    EXPECT_EQ(webhook.grant(pod(whole)), "c0,NVIDIA,40960,100:;");
  }
  EXPECT_THAT(webhook.changes(pod("nvidia.com/gpu: 1, nvidia.com/gpucores: 0")), IsEmpty());
  EXPECT_THAT(webhook.changes(pod("nvidia.com/gpu: 1, nvidia.com/gpumem: 4000")), IsEmpty());
}

TEST(NvidiaAdmission, SetsTheEnvironmentAndTheRuntimeClass) {
  Webhook webhook("NVIDIA",
                  backend("nvidia", "core_policy = 'force', overwrite_env = true, runtime_class = 'gpu'"));
  const std::string slice = "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000, nvidia.com/priority: 0";
  EXPECT_EQ(webhook.changes(pod_with_init(slice)), Pairs({{"init $GPU_CORE_UTILIZATION_POLICY", "force"},
                                                          {"init $NVIDIA_VISIBLE_DEVICES", "none"},
                                                          {"main $GPU_CORE_UTILIZATION_POLICY", "force"},
                                                          {"main $CUDA_TASK_PRIORITY", "0"},
                                                          {"runtimeClassName", "gpu"}}));
  EXPECT_EQ(webhook.grant(pod_with_init(slice)), ";c0,NVIDIA,4000,0:;");
  EXPECT_FALSE(webhook.changes(pod(slice, "", "runtimeClassName: own")).contains("runtimeClassName"));
  EXPECT_FALSE(webhook.changes(pod("cpu: 1")).contains("runtimeClassName"));
  EXPECT_THROW(Rig(backend("nvidia", "core_policy = 'gently'")), std::runtime_error);
}

TEST(NvidiaAdmission, HidesCardsWhateverTheContainerSetsUnlessVolcanosPluginServesIt) {
  Webhook webhook("NVIDIA", backend("nvidia", "overwrite_env = true"));
  const host::Admitted admitted = webhook.admit(document_of(pod_with_container(
      "env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}, {name: A, value: b}, "
      "{name: NVIDIA_VISIBLE_DEVICES, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]")));
  EXPECT_EQ(host::to_json(admitted.pod.root()["spec"]["containers"].at(0)["env"]),
            R"([{"name":"NVIDIA_VISIBLE_DEVICES","value":"none"},{"name":"A","value":"b"},)"
            R"({"name":"NVIDIA_VISIBLE_DEVICES","value":"none"}])");
  EXPECT_THAT(webhook.changes(pod("volcano.sh/vgpu-number: 1")), IsEmpty());
}

TEST(AscendAdmission, WritesTheMemoryThatIsGranted) {
  Webhook webhook("Ascend910B3");
  const std::string one = "huawei.com/Ascend910B3: 1";
  const std::string slice = one + ", huawei.com/Ascend910B3-memory: 20000";
  EXPECT_EQ(webhook.changes(pod(slice)), Pairs({{"main huawei.com/Ascend910B3-memory", "32768"}}));
  EXPECT_EQ(webhook.grant(pod(slice)), "c0,Ascend910B3,32768,0:;");
  EXPECT_EQ(webhook.changes(pod(one)), Pairs({{"main huawei.com/Ascend910B3-memory", "65536"}}));
  EXPECT_EQ(webhook.grant(pod(one)), "c0,Ascend910B3,65536,0:;");
  const std::string soft = pod(slice, "annotations: {huawei.com/vnpu-mode: hami-core}");
  EXPECT_THAT(webhook.changes(soft), IsEmpty());
  EXPECT_EQ(webhook.grant(soft), "c0,Ascend910B3,20000,0:;");
}

TEST(AscendAdmission, MakesOne910CAModule) {
  Webhook webhook("Ascend910C");
  EXPECT_EQ(webhook.changes(pod("huawei.com/Ascend910C: 1")),
            Pairs({{"main huawei.com/Ascend910C", "2"}, {"main huawei.com/Ascend910C-memory", "65536"}}));
  EXPECT_EQ(webhook.grant(pod("huawei.com/Ascend910C: 1")), "c0,Ascend910C,65536,0:c1,Ascend910C,65536,0:;");
  EXPECT_EQ(webhook.grant(pod("huawei.com/Ascend910C: 1, huawei.com/Ascend910C-memory: 9000")),
            "c0,Ascend910C,16384,0:;");
}

// On purpose: HAMi also empties the variable for each other model, which hides a container's own cards.
TEST(AscendAdmission, HidesCardsOnlyFromContainersWithNoModel) {
  const Pairs expected{{"init $ASCEND_VISIBLE_DEVICES", ""}, {"runtimeClassName", "npu"}};
  const std::string yaml = pod_with_init("huawei.com/Ascend910B3: 1, huawei.com/Ascend910B3-memory: 65536");
  for (const char* arguments :
       {"overwrite_env = true, runtime_class = 'npu'",
        "runtime_class = 'other', chips = [{ commonWord = 'Ascend310P', memoryAllocatable = 1, overwriteEnv "
        "= true }, "
        "{ commonWord = 'Ascend910B3', memoryAllocatable = 65536, runtimeClassName = 'npu' }]"}) {
    Webhook webhook("Ascend910B3", backend("ascend", arguments));
    EXPECT_EQ(webhook.changes(yaml), expected) << arguments;
    EXPECT_EQ(webhook.grant(yaml), ";c0,Ascend910B3,65536,0:;");
  }
}

TEST(IluvatarAdmission, NamesTheContainerAndGivesSeveralCardsAllTheirCores) {
  Webhook webhook("BI-V150");
  EXPECT_EQ(webhook.changes(pod("iluvatar.ai/BI-V150-vgpu: 1")),
            Pairs({{"main $SOL_CONTINER_NAME", "main"}}));
  const std::string two = pod("iluvatar.ai/BI-V150-vgpu: 2, iluvatar.ai/BI-V150.vMem: 16");
  EXPECT_EQ(webhook.changes(two),
            Pairs({{"main $SOL_CONTINER_NAME", "main"}, {"main iluvatar.ai/BI-V150.vCore", "200"}}));
  EXPECT_EQ(webhook.grant(two), "c0,BI-V150,4096,100:c1,BI-V150,4096,100:;");
}

TEST(MthreadsAdmission, WritesTheTotalsOfWholeCards) {
  Webhook webhook("Mthreads");
  EXPECT_EQ(webhook.changes(pod("mthreads.com/vgpu: 1")),
            Pairs({{"main mthreads.com/sgpu-memory", "96"}, {"main mthreads.com/sgpu-core", "16"}}));
  EXPECT_EQ(webhook.grant(pod("mthreads.com/vgpu: 1")), "n1-mthreads-0,Mthreads,49152,16:;");
  const std::string two = pod("mthreads.com/vgpu: 2, mthreads.com/sgpu-memory: 4");
  EXPECT_EQ(webhook.changes(two), Pairs({{"main mthreads.com/sgpu-memory", "192"},
                                         {"main mthreads.com/sgpu-core", "32"},
                                         {"mthreads.com/request-gpu-num", "2"}}));
  EXPECT_EQ(webhook.grant(two), "n1-mthreads-0,Mthreads,49152,16:n1-mthreads-1,Mthreads,49152,16:;");
  EXPECT_THAT(webhook.changes(pod("mthreads.com/vgpu: 1, mthreads.com/sgpu-memory: 4")), IsEmpty());
  EXPECT_EQ(
      webhook.changes(pod("mthreads.com/vgpu: 2, mthreads.com/sgpu-memory: 320, mthreads.com/sgpu-core: 32")),
      Pairs({{"mthreads.com/request-gpu-num", "2"}}));
  EXPECT_EQ(Webhook("Mthreads", backend("mthreads", "card_memory = 160"))
                .changes(pod("mthreads.com/vgpu: 1"))["main mthreads.com/sgpu-memory"],
            "160");
}

TEST(CambriconAdmission, AddsTheLimitsThatTheNodePluginIsCalledFor) {
  Webhook webhook("MLU");
  const std::string one = "cambricon.com/vmlu: 1";
  EXPECT_EQ(webhook.changes(pod(one)), Pairs({{"main cambricon.com/mlu.smlu.vcore", "100"},
                                              {"main cambricon.com/mlu.smlu.vmemory", "1"},
                                              {"scoria/all-card-memory", "true"}}));
  EXPECT_EQ(webhook.grant(pod(one)), "n1-cambricon-mlu-0,MLU,24576,100:;");
  EXPECT_EQ(webhook.grant(pod(one + ", cambricon.com/mlu.smlu.vcore: 30")),
            "n1-cambricon-mlu-0,MLU,24576,30:;");
  EXPECT_EQ(webhook.grant(pod(one + ", cambricon.com/mlu.smlu.vmemory: 1")),
            "n1-cambricon-mlu-0,MLU,256,100:;");
}

TEST(KunlunAdmission, RoundsMemoryUp) {
  Webhook webhook("XPU");
  const std::string slice = pod("kunlunxin.com/vxpu: 1, kunlunxin.com/vxpu-memory: 20000");
  EXPECT_EQ(webhook.changes(slice), Pairs({{"main kunlunxin.com/vxpu-memory", "24576"}}));
  EXPECT_EQ(webhook.grant(slice), "c0,XPU,24576,25:;");
}

TEST(MetaxAdmission, DefaultsTheQualityOfServiceUnlessOnline) {
  Webhook webhook("Metax-SGPU");
  const std::string slice = "metax-tech.com/sgpu: 1, metax-tech.com/vcore: 40, metax-tech.com/vmemory: 8";
  EXPECT_EQ(webhook.changes(pod(slice)), Pairs({{"metax-tech.com/sgpu-qos-policy", "best-effort"}}));
  EXPECT_EQ(webhook.grant(pod(slice)), "c0,Metax-SGPU,8192,40:;");
  EXPECT_THAT(webhook.changes(pod(slice, "annotations: {metax-tech.com/sgpu-qos-policy: fixed-share}")),
              IsEmpty());
  EXPECT_THAT(webhook.changes(pod(slice, "annotations: {metax-tech.com/sgpu-app-class: online}")), IsEmpty());
}

TEST(EnflameAdmission, MirrorsLimitsAndRequestsAndAddsTheSliceThatTheNodePluginIsCalledFor) {
  Webhook webhook("Enflame");
  const std::string yaml = pod_with_container(
      "resources: {requests: {enflame.com/gcu-memory: 16}, limits: {enflame.com/gcu-core: 20}}");
  const host::Document admitted = webhook.admit(document_of(yaml)).pod;
  const Value resources = admitted.root()["spec"]["containers"].at(0)["resources"];
  EXPECT_EQ(resources["requests"]["enflame.com/gcu-core"].text(), "20");
  EXPECT_EQ(webhook.changes(yaml),
            Pairs({{"main enflame.com/gcu-memory", "16"}, {"main enflame.com/drs-gcu", "1"}}));
  EXPECT_EQ(webhook.grant(yaml), "n1-enflame-drs-0,Enflame,20480,50:;");
}

TEST(Admission, DeniesABadRequestByItsValue) {
  Webhook webhook("NVIDIA");
  const std::vector<std::pair<std::string, std::string>> cases{
      {pod("nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 150"), "percentage 150 must be from 0 to 100"},
      {pod("nvidia.com/gpumem: 16Gi"), "gpumem 16Gi is more than any card has"},
      {pod("huawei.com/Ascend310P: 1, huawei.com/Ascend310P-memory: 24577"), "24577 is more than the 24576"},
      {pod("huawei.com/Ascend310P: 2, huawei.com/Ascend310P-memory: 3072"), "3072 is part of a card"},
      {pod("huawei.com/Ascend310P: 1, huawei.com/Ascend310P-core: 10"), "core 10 needs the annotation"},
      {pod("huawei.com/Ascend910C: 3"), "Ascend910C 3 must be even"},
      {pod("mthreads.com/vgpu: 1, mthreads.com/sgpu-memory: 5"), "memory 5 must be 2, 4"},
      {pod("mthreads.com/vgpu: 0"), "vgpu 0 must be above zero"},
      {pod("metax-tech.com/sgpu: 1", "annotations: {metax-tech.com/sgpu-qos-policy: gold}"), "\"gold\""},
      {pod("metax-tech.com/sgpu: 1", "annotations: {metax-tech.com/sgpu-app-class: batch}"), "\"batch\""},
      {pod("metax-tech.com/sgpu: 2", "annotations: {metax-tech.com/sgpu-app-class: online}"),
       "sgpu 2 must be 1"},
      {pod("enflame.com/drs-gcu: 0"), "drs-gcu 0 must be above zero"},
      {pod("enflame.com/gcu-memory: 0"), "gcu-memory 0 must be above zero"},
      {pod("enflame.com/gcu-core: 101"), "gcu-core 101 must be from 1 to 100"},
      {pod("amd.com/gpu: 1, amd.com/gpucores: 0"), "gpucores 0 must be from 1 to 100"},
      {pod("aws.amazon.com/neuron: 0"), "neuron 0 must be above zero"},
      {pod("aws.amazon.com/neuroncore: 3"), "neuroncore 3 must be 1 or even"},
      {pod("nvidia.com/gpu: 1", "", "initContainers: [{name: root, securityContext: {privileged: true}}]"),
       "container root: a pod with cards cannot be privileged"},
      {pod_with_container("env: 1, resources: {limits: {nvidia.com/priority: 1}}"),
       "env cannot be of type number"}};
  for (const auto& [yaml, reason] : cases) {
    EXPECT_THAT(webhook.denial(yaml), HasSubstr(reason));
    EXPECT_EQ(webhook.grant(yaml), "the webhook denies it: " + webhook.denial(yaml));
  }
  EXPECT_THAT(webhook.denial(pod("nvidia.com/gpu: 1", "", "nodeName: n1")),
              HasSubstr("cannot set nodeName (n1)"));
}

TEST(Admission, RoutesEveryChipsPodsAndChangesNoGrant) {
  for (const Sample& chip : samples()) {
    const std::string limits = to_yaml(chip.requests[0]);
    Webhook webhook(chip.name);
    for (const char* unnamed : {"schedulerName: default-scheduler", "schedulerName: null"}) {
      EXPECT_EQ(webhook.changes(pod(limits, "", unnamed))["schedulerName"], "scoria") << chip.name;
      EXPECT_EQ(webhook.grant(pod(limits, "", unnamed)),
                Rig(chip.node(numbered("c", 2))).place(chip.requests[0])[chip.allocated_key]);
    }
  }
}

TEST(Admission, LeavesOtherPodsAlone) {
  Webhook webhook("NVIDIA", "[scheduler]\nnames = ['first', 'second']\n" + backend("nvidia"));
  const auto patch = [&](const std::string& yaml) {
    const host::Admitted admitted = webhook.admit(document_of(yaml));
    return admitted.status.message + admitted.patch;
  };
  const std::string size = "nvidia.com/gpumem: 4000";
  const std::string unnamed = "schedulerName: default-scheduler";
  EXPECT_EQ(patch(pod(size, "", "schedulerName: other, nodeName: n1")), "");
  EXPECT_EQ(patch(pod(size, "labels: {hami.io/webhook: ignore}", unnamed)), "");
  EXPECT_EQ(patch(pod("cpu: 1, nvidia.com/gpu: 0", "", unnamed + ", nodeName: n1")), "");
  EXPECT_EQ(webhook.changes(pod(size, "", "schedulerName: second")), Pairs({{"main nvidia.com/gpu", "1"}}));
  EXPECT_EQ(webhook.changes(pod(size, "labels: {hami.io/webhook: other}", unnamed))["schedulerName"],
            "first");
}

TEST(Admission, ThePatchEscapesPointersAndTakesARespeltAmountForTheSame) {
  Webhook webhook("NVIDIA", backend("nvidia", "cores_resource = 'a/~\"b'") + backend("iluvatar"));
  const std::string amounts = "{nvidia.com/gpu: 1}";
  EXPECT_EQ(webhook
                .admit(document_of(pod_with_container(
                    concat("resources: {limits: ", amounts, ", requests: ", amounts, '}'))))
                .patch,
            R"([{"op":"add","path":"/spec/containers/0/resources/limits/a~1~0\"b","value":"100"},)"
            R"({"op":"add","path":"/spec/containers/0/resources/requests/a~1~0\"b","value":"100"}])");
  const std::string respelt = "{iluvatar.ai/BI-V150-vgpu: 10, iluvatar.ai/BI-V150.vCore: 1k}";
  EXPECT_EQ(webhook.changes(
                pod_with_container(concat("resources: {limits: ", respelt, ", requests: ", respelt, '}'))),
            Pairs({{"main $SOL_CONTINER_NAME", "main"}}));
}

TEST(Admission, APodThatMissedItWaitsAndSaysSo) {
  const auto reason = [](const char* model, const Pairs& limits) {
    return Rig(node_of(model, numbered("c", 2))).place(limits).reason;
  };
  const std::string missed = "the pod has not passed through scoria webhook, which sets ";
  EXPECT_THAT(reason("NVIDIA", {{"nvidia.com/gpumem", "4000"}}), HasSubstr(missed + "nvidia.com/gpu 1"));
  EXPECT_THAT(reason("Ascend910C", {{"huawei.com/Ascend910C", "1"}}),
              HasSubstr(missed + "huawei.com/Ascend910C 2"));
  EXPECT_THAT(reason("Mthreads", {{"mthreads.com/vgpu", "1"}}),
              HasSubstr(missed + "mthreads.com/sgpu-memory 96 and mthreads.com/sgpu-core 16"));
  EXPECT_THAT(reason("Ascend910C", {{"huawei.com/Ascend910C", "3"}}), testing::Not(HasSubstr("webhook")));
}

TEST(Review, AFaultIsLeftToTheFailurePolicyAndOnlyNewPodsAreAdmitted) {
  const auto reply = [](std::string_view operation, std::string_view kind) {
    return host::answer_review(
        concat(
            R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"\"","object":{},)",
            R"("operation":")", operation, R"(","kind":{"kind":")", kind, R"("}}})"),
        [](const host::Document& /*pod*/) {
          return host::Admitted{.status = {Status::Fault, "broken"}};
        });
  };
  EXPECT_EQ(reply("CREATE", "Pod").status, 500);
  EXPECT_THAT(reply("UPDATE", "Pod").body, HasSubstr(R"("response":{"uid":"\"","allowed":true})"));
  EXPECT_THAT(reply("CREATE", "Binding").body, HasSubstr(R"("allowed":true})"));
}

}  // namespace
}  // namespace scoria::device_test

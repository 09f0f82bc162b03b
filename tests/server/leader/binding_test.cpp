// A leader's binds, with the real engine and plugins, against an API server that fails as each test says.
#include <gmock/gmock.h>

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "server/leader/fake_env.hpp"
#include "server/leader_session.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {
namespace {

using namespace std::chrono_literals;
using kube::Method;
using testing::HasSubstr;

Route binding_of(std::string_view pod) {
  return {Method::Post, concat("/api/v1/namespaces/default/pods/", pod, "/binding")};
}

Route read_of(std::string_view pod) {
  return {Method::Get, concat("/api/v1/namespaces/default/pods/", pod)};
}

kube::Response pod_p_on(std::string_view node) {
  return {.status = 200, .body = concat(R"({"metadata":{"uid":"p"},"spec":{"nodeName":")", node, R"("}})")};
}

/// Each pod's UID is its name.
class Leading : public testing::Test {
 protected:
  Leading() {
    env.after_callback = [this] { session.work(true); };
  }

  /// Delivers objects as a watch would.
  void show(std::string yaml) {
    std::vector<Manifest> manifests;
    parse_manifests("test.yaml", std::move(yaml), manifests);
    for (const Manifest& manifest : manifests) {
      const ReadKind& kind = *instance.reader.find(manifest.api_version, manifest.kind);
      const Value metadata = manifest.root()["metadata"];
      const Informers::ObjectRef object{kind.built_in, metadata["namespace"].text(), metadata["name"].text(),
                                        metadata["uid"].text(), kind.group_api};
      std::vector<Change> changes;
      instance.reader.read(kind, manifest.document, changes);
      session.object_changing(object);
      for (Change& change : changes) instance.driver.apply(std::move(change));
      session.object_changed(object);
    }
    session.work(true);
    env.advance(0ms);
  }

  PodState state_of(const std::string& pod) const { return instance.cluster.pods.at(pod).state(); }

  FakeEnv env;
  Metrics metrics;
  EngineInstance instance{
      env, parse_config("extends = 'default'\nscheduler.prebind_timeout = '20s'", "test.toml")};
  LeaderSession session{env, metrics, instance, {}};
};

class Bindings : public Leading {
 protected:
  Bindings() { show(node_yaml("a", "cpu: 1") + pod_yaml("p", "cpu: 1", "uid: p")); }
};

TEST_F(Bindings, ARefusalFreesTheRoomAtOnce) {
  env.answer(binding_of("p"), {.status = 403});
  EXPECT_EQ(state_of("p"), PodState::Gated);
}

TEST_F(Bindings, ABusyServerIsAskedAgainWhenItSays) {
  env.answer(binding_of("p"), {.status = 429, .retry_after = 3s});
  env.advance(3s - 1ms);
  EXPECT_FALSE(env.awaits(binding_of("p")));
  EXPECT_EQ(state_of("p"), PodState::Binding);
  env.advance(1ms);
  env.answer(binding_of("p"), {.status = 201});
  EXPECT_EQ(state_of("p"), PodState::Bound);
}

TEST_F(Bindings, ARefusalAfterNoAnswerCountsOnlyOnceTheFirstAttemptCannotLand) {
  env.answer(binding_of("p"), {.outcome_unknown = true});
  Duration waited{};
  for (; state_of("p") == PodState::Binding && waited < 1min; waited += 100ms) {
    env.advance(100ms);
    if (!env.awaits(binding_of("p"))) continue;
    env.answer(binding_of("p"), {.status = 403});
    env.answer(read_of("p"), pod_p_on(""));
  }
  EXPECT_EQ(state_of("p"), PodState::Gated);
  EXPECT_GE(waited.count(), 30'000);
  EXPECT_LE(waited.count(), 40'000);  // The longest pause between attempts is 10 s.
}

TEST_F(Bindings, AConflictIsSettledByReadingThePod) {
  env.answer(binding_of("p"), {.status = 409});
  EXPECT_EQ(state_of("p"), PodState::Binding);
  env.answer(read_of("p"), pod_p_on("a"));
  EXPECT_EQ(state_of("p"), PodState::Bound);
}

/// The pod's claim needs a volume, which is provisioned once the claim names a node.
class Prebinding : public Leading {
 protected:
  Prebinding() {
    show(node_yaml("a", "cpu: 1") +
         "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, "
         "provisioner: disks, volumeBindingMode: WaitForFirstConsumer}\n" +
         claim(1) +
         pod_yaml("p", "cpu: 1", "uid: p", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"));
  }

  static std::string claim(int version, std::string_view annotations = "", std::string_view spec = "") {
    return concat("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: default, ",
                  "name: c, uid: c, resourceVersion: '", version, "', annotations: {", annotations,
                  "}}, spec: {storageClassName: late, resources: {requests: {storage: 1Gi}}, ", spec, "}}\n");
  }

  void accept_update() {
    env.answer(update, {.status = 200, .body = R"({"metadata":{"uid":"c","resourceVersion":"8"}})"});
    show(claim(8, selected));
  }

  void provision() {
    show(
        "---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, "
        "spec: {csi: {driver: disks, volumeHandle: v}}}\n" +
        claim(9, selected + ", pv.kubernetes.io/bind-completed: 'yes'", "volumeName: v"));
  }

  const Route update{Method::Put, "/api/v1/namespaces/default/persistentvolumeclaims/c"};
  const std::string selected = "volume.kubernetes.io/selected-node: a";
};

TEST_F(Prebinding, AWriteThatConflictsIsMadeAgainOnTheNewVersion) {
  env.answer(update, {.status = 409});
  EXPECT_FALSE(env.awaits(update));
  show(claim(2));
  EXPECT_THAT(env.body_of(update), HasSubstr(R"("resourceVersion":"2")"));
  accept_update();
  EXPECT_FALSE(env.awaits(binding_of("p")));
  provision();
  EXPECT_TRUE(env.awaits(binding_of("p")));
}

TEST_F(Prebinding, TheTimeOutFreesTheRoom) {
  accept_update();
  env.advance(20s - 1ms);
  EXPECT_EQ(state_of("p"), PodState::Binding);
  env.advance(1ms);
  EXPECT_EQ(state_of("p"), PodState::Gated);
}

TEST_F(Prebinding, AFailedBindKeepsItsRoomWhileAWriteIsInFlight) {
  env.advance(21s);
  EXPECT_EQ(state_of("p"), PodState::Binding);
  env.answer(update, {.status = 403});
  EXPECT_EQ(state_of("p"), PodState::Gated);
}

TEST_F(Prebinding, ARefusedBindingIsRolledBack) {
  accept_update();
  provision();
  env.answer(binding_of("p"), {.status = 403});
  EXPECT_EQ(state_of("p"), PodState::Gated);
}

/// The node has two shared cards, and its lock expires after five minutes.
class NodeQueues : public Leading {
 protected:
  void show_node(int version, std::string_view lock = "") {
    show(node_yaml("a", "cpu: 4, nvidia.com/gpu: 20",
                   concat("resourceVersion: '", version, "', annotations: {hami.io/node-nvidia-register: ",
                          "'x,10,16000,100,NVIDIA A10,0,true:y,10,16000,100,NVIDIA A10,0,true:', ",
                          lock.empty() ? "" : concat("hami.io/mutex.lock: '", lock, "'"), "}")));
  }

  void show_pod(std::string_view name) { show(pod_yaml(name, "nvidia.com/gpu: 1", concat("uid: ", name))); }

  std::string lock_being_written() const {
    const Document body = parse_json(env.body_of(patch)).value_or(Document());
    return std::string(body.root()["metadata"]["annotations"]["hami.io/mutex.lock"].text());
  }

  const Route patch{Method::Patch, "/api/v1/nodes/a"};
};

TEST_F(NodeQueues, TheNextPodWaitsUntilTheLastHasItsDevices) {
  show_node(1);
  show_pod("p");
  show_pod("q");
  const std::string lock = lock_being_written();
  EXPECT_THAT(lock, testing::EndsWith(",default,p"));
  EXPECT_FALSE(env.awaits(binding_of("p")));
  env.answer(patch, {.status = 200});
  show_node(2, lock);
  const Document binding = parse_json(env.body_of(binding_of("p"))).value_or(Document());
  env.answer(binding_of("p"), {.status = 201});
  env.advance(10s);
  EXPECT_FALSE(env.awaits(patch));
  EXPECT_FALSE(env.awaits(binding_of("q")));

  std::string running =
      pod_yaml("p", "nvidia.com/gpu: 1",
               "uid: p, annotations: " + to_json(binding.root()["metadata"]["annotations"]), "nodeName: a");
  show(running.insert(running.rfind('}'), ", status: {phase: Running}"));
  EXPECT_THAT(lock_being_written(), testing::EndsWith(",default,q"));
}

TEST_F(NodeQueues, ALockWhoseHolderIsGoneIsClearedOnTheVersionThatShowedIt) {
  show_node(7, format_time(env.wall_time()) + ",default,gone");
  EXPECT_FALSE(env.awaits(patch));
  env.answer(read_of("gone"), {.status = 404, .reason = "NotFound"});
  EXPECT_THAT(env.body_of(patch), HasSubstr(R"("hami.io/mutex.lock":null)"));
  EXPECT_THAT(env.body_of(patch), HasSubstr(R"("resourceVersion":"7")"));
}

TEST_F(NodeQueues, ALockExpiresByItsOwnTime) {
  show_node(1, format_time(env.wall_time() - 290'000));
  show_pod("p");
  env.advance(10s - 1ms);
  EXPECT_FALSE(env.awaits(patch));
  env.advance(1ms);
  EXPECT_THAT(lock_being_written(), testing::EndsWith(",default,p"));
}

TEST_F(NodeQueues, AMalformedLockExpiresFromWhenItWasFirstSeen) {
  show_node(1, "nonsense");
  env.advance(5min - 1ms);
  EXPECT_FALSE(env.awaits(patch));
  env.advance(1ms);
  EXPECT_THAT(env.body_of(patch), HasSubstr(R"("hami.io/mutex.lock":null)"));
}

}  // namespace
}  // namespace scoria::host

#include "tools/simulate/operators.hpp"

namespace scoria::host {
namespace {

/// Each replica is a leader and its workers, with a PodGroup that the leader's pod owns.
class LeaderWorkerSet {
 public:
  explicit LeaderWorkerSet(Operator& set)
      : set_(set),
        group_(as_object(set.spec["leaderWorkerTemplate"])),
        annotations_(set.workload.root()["metadata"]["annotations"]),
        topology_(annotations_["leaderworkerset.sigs.k8s.io/exclusive-topology"]),
        subgroups_(as_object(group_["subGroupPolicy"])),
        size_(as_count(group_["size"]).value_or(1)),
        subgroup_size_(as_count(subgroups_["subGroupSize"]).value_or(0)) {}

  void expand() {
    if (!group_) throw FieldError(set_.spec, "leaderWorkerTemplate is missing");
    if (size_ < 1) throw FieldError(group_["size"], "it must be at least 1");
    const int64_t replicas = as_count(set_.spec["replicas"]).value_or(1);
    const bool leader_apart =
        as_one_of(subgroups_["subGroupPolicyType"], {"LeaderWorker", "LeaderExcluded"}) == "LeaderExcluded";
    leaders_ = pod_set("leader", replicas, group_["leaderTemplate"] ? "leaderTemplate" : "workerTemplate",
                       !leader_apart);
    workers_ = pod_set("worker", replicas * (size_ - 1), "workerTemplate", true);
    if (replicas == 0) return;
    set_.words["size"] = concat(size_);
    plan_gang();
    const OwnerName owner = set_.owner("apps/v1", "StatefulSet", set_.workload.name());
    for (int64_t i = 0; i < replicas; ++i) add_replica(i, owner);
    if (stuck_) {
      set_.warn(topology_,
                "the workers are made once their leader has a node, and its gang waits for them; "
                "set startupPolicy to LeaderReady");
    }
  }

 private:
  ReplicaPods pod_set(std::string_view role, int64_t count, std::string_view key, bool in_subgroups) {
    ReplicaPods pods = set_.pod_set(role, group_, count, set_.spec["replicas"], key);
    pods.patch({"lws", "stateful-set", "in-group"});
    if (topology_) pods.patch({"lws-exclusive"});
    set_.words["topology"] = topology_.text();
    if (subgroup_size_ == 0 || !in_subgroups) return pods;
    pods.patch({"lws-subgroup"});
    if (const Value topology = annotations_["leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology"]) {
      set_.words["subgroup-topology"] = topology.text();
      pods.patch({"lws-subgroup-exclusive"});
    }
    return pods;
  }

  void plan_gang() {
    gang_ = {.min_member = size_,
             .queue = annotations_[keys::queue_name].text(),
             .annotation_prefix = "volcano.sh/"};
    gang_.add_resources(leaders_.pod_template, 1, PodSum::WholePod);
    gang_.add_resources(workers_.pod_template, size_ - 1, PodSum::WholePod);
    if (as_one_of(set_.spec["startupPolicy"], {"LeaderCreated", "LeaderReady"}) != "LeaderReady") return;
    gang_.min_member = 1;
    leaders_.patch({"in-role"});
  }

  void add_replica(int64_t replica, const OwnerName& owner) {
    const std::string leader = concat(set_.workload.name(), "-", replica);
    const Value known = set_.owners.pod_named(set_.workload.namespace_name(), leader);
    // The real name ends in the hash of a revision, which only a pod that exists can tell.
    const Value named = known["metadata"]["annotations"][keys::group_name];
    gang_.name = named ? named.text() : leader;
    gang_.role_minimums.clear();
    if (!known && gang_.min_member < size_) gang_.role_minimums["leader"] = 1;
    set_.add_group(gang_, set_.owner("v1", "Pod", leader));

    set_.words["group"] = gang_.name;
    set_.words["replica"] = concat(replica);
    set_.words["key"] = label_hash(set_.workload.namespace_name(), leader);
    add_member(leaders_, leader, leader, 0, replica, owner);
    if (topology_ && gang_.min_member > 1 && known["spec"]["nodeName"].text().empty()) {
      stuck_ = true;
      return;
    }
    const OwnerName workers = set_.owner("apps/v1", "StatefulSet", leader);
    for (int64_t i = 1; i < size_; ++i) add_member(workers_, concat(leader, "-", i), leader, i, i, workers);
  }

  void add_member(ReplicaPods& pods, const std::string& name, std::string_view leader, int64_t worker,
                  int64_t ordinal, const OwnerName& owner) {
    set_.words["worker"] = concat(worker);
    set_.words["index"] = concat(ordinal);
    if (subgroup_size_ > 0) {
      // If the workers alone fill the subgroups, the leader is one more in the first.
      const bool extra = worker > 0 && size_ % subgroup_size_ != 0 && (size_ - 1) % subgroup_size_ == 0;
      const std::string subgroup = concat((extra ? worker - 1 : worker) / subgroup_size_);
      set_.words["subgroup"] = subgroup;
      set_.words["subgroup-key"] = label_hash(leader, subgroup);
    }
    pods.extras.claims.clear();
    for (const Value claim : as_object_list(group_["volumeClaimTemplates"])) {
      const std::string_view volume = as_string(claim["metadata"]["name"]);
      pods.extras.claims.emplace_back(volume, concat(volume, "-", name));
    }
    set_.add_pod(pods, name, owner);
  }

  Operator& set_;
  Value group_;
  Value annotations_;
  Value topology_;
  Value subgroups_;
  int64_t size_;
  int64_t subgroup_size_;
  ReplicaPods leaders_;
  ReplicaPods workers_;
  GangPlan gang_;
  bool stuck_ = false;
};

}  // namespace

void expand_leader_worker_set(Operator& set) {
  LeaderWorkerSet(set).expand();
}

}  // namespace scoria::host

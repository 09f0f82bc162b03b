#include "core/engine/random_storage.hpp"

namespace scoria::host {
namespace {

constexpr int claim_names = 16;
constexpr int volume_names = 10;
constexpr int storage_hosts = 5;

std::string storage_object(std::string_view kind, std::string_view metadata, std::string_view rest) {
  return concat("---\n{apiVersion: ", kind.starts_with("Persistent") ? "v1" : "storage.k8s.io/v1",
                ", kind: ", kind, ", metadata: {", metadata, "}, ", rest, "}\n");
}

std::string storage_place(std::string_view key, std::string_view value) {
  return concat("{required: {nodeSelectorTerms: [{matchExpressions: [{key: ", key,
                ", operator: In, values: [", value, "]}]}]}}");
}

}  // namespace

Value RandomStorage::observed(std::string_view kind, std::string_view namespace_name,
                              std::string_view name) const {
  const Document* found =
      find_in(cluster_.observed, ObservedObject::key_of("v1", kind, namespace_name, name));
  return found != nullptr ? found->root() : Value();
}

void RandomStorage::maybe_change() {
  if (!enabled_) return;
  if (!std::exchange(started_, true)) return start();
  switch (below(24)) {
    case 0:
      return put_class();
    case 1:
      return put_limits();
    case 2:
      return put_free_volume(below(volume_names));
    case 3:
      return put_claim(below(claim_names));
    case 4:
    case 5:
    case 6:
      return settle_claim(below(claim_names));
    default:
      return;
  }
}

void RandomStorage::start() {
  put_("class/local",
       storage_object("StorageClass", "name: local", "volumeBindingMode: WaitForFirstConsumer"));
  put_("driver", storage_object("CSIDriver", "name: disks", "spec: {storageCapacity: true}"));
  put_class();
  for (int volume = 0; volume < volume_names; ++volume) put_free_volume(volume);
  for (int claim = 0; claim < claim_names; ++claim) put_claim(claim);
}

void RandomStorage::put_class() {
  const bool one_zone = below(3) == 0;
  put_(
      "class/made",
      storage_object("StorageClass", "name: made",
                     concat("provisioner: disks, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: "
                            "[{matchLabelExpressions: [{key: zone, values: [z0",
                            one_zone ? "" : ", z1", "]}]}]")));
  for (const std::string_view zone : {"z0", "z1"}) {
    put_(concat("capacity/", zone),
         storage_object("CSIStorageCapacity", concat("name: ", zone),
                        concat("storageClassName: made, nodeTopology: {matchLabels: {zone: ", zone,
                               "}}, capacity: ", 1 + below(3), "Gi")));
  }
}

void RandomStorage::put_limits() {
  const std::string node = concat("n", below(storage_hosts));
  put_("limits/" + node,
       storage_object("CSINode", "name: " + node,
                      concat("spec: {drivers: [{name: disks, allocatable: {count: ", 1 + below(3), "}}]}")));
}

void RandomStorage::put_claim(int claim, std::string_view volume) {
  put_(concat("claim/", claim),
       storage_object("PersistentVolumeClaim",
                      concat("name: c", claim,
                             volume.empty() ? "" : ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}"),
                      concat("spec: {storageClassName: ", claim % 3 == 0 ? "made" : "local",
                             ", accessModes: [", claim % 5 == 0 ? "ReadWriteOncePod" : "ReadWriteOnce",
                             "], resources: {requests: {storage: ", 1 + claim % 2, "Gi}}, volumeName: '",
                             volume, "'}")));
}

void RandomStorage::put_volume(const std::string& name, std::string_view storage_class,
                               std::string_view place, std::string_view claim) {
  put_("volume/" + name,
       storage_object(
           "PersistentVolume", "name: " + name,
           concat("spec: {storageClassName: ", storage_class, ", capacity: {storage: ", 1 + below(3),
                  "Gi}, accessModes: [ReadWriteOnce, ReadWriteOncePod], csi: {driver: disks, volumeHandle: ",
                  name, "}, nodeAffinity: ", place,
                  claim.empty() ? "" : concat(", claimRef: {namespace: default, name: ", claim, "}"), "}")));
}

void RandomStorage::put_free_volume(int volume) {
  const bool zonal = below(3) == 0;
  const std::string value = zonal ? concat("z", below(2)) : concat("n", below(storage_hosts));
  put_volume(concat("v", volume), volume == 0 ? "made" : "local",
             storage_place(zonal ? "zone" : "host", value));
}

/// Goes on from what the scheduler has written.
void RandomStorage::settle_claim(int claim) {
  const std::string name = concat("c", claim);
  for (int volume = 0; volume < volume_names; ++volume) {
    if (observed("PersistentVolume", "", concat("v", volume))["spec"]["claimRef"]["name"].text() == name)
      return put_claim(claim, concat("v", volume));
  }
  const Value annotations = observed("PersistentVolumeClaim", "default", name)["metadata"]["annotations"];
  const std::string node(annotations["volume.kubernetes.io/selected-node"].text());
  if (node.empty()) return;
  if (below(4) == 0) return put_claim(claim);
  put_volume("for-" + name, "made", storage_place("host", node), name);
  put_claim(claim, "for-" + name);
}

std::string RandomStorage::pod_volumes() {
  if (!enabled_ || below(3) != 0) return "";
  std::string volumes;
  for (int left = below(4) == 0 ? 2 : 1; left > 0; --left)
    volumes += concat("{name: v", left, ", persistentVolumeClaim: {claimName: c", below(claim_names), "}}, ");
  return concat(", volumes: [", volumes, "]");
}

std::string RandomStorage::node_group() {
  return !enabled_ || below(6) == 0 ? "" : concat(", volcano.sh/nodegroup-name: g", below(2));
}

std::string RandomStorage::with_node_groups(std::string queue_yaml) {
  if (!enabled_) return queue_yaml;
  const auto insert_after = [&](std::string_view mark, const std::string& members) {
    queue_yaml.insert(queue_yaml.find(mark) + mark.size(), members);
  };
  const int preferred = below(2);
  insert_after(
      "spec: {",
      concat("affinity: {nodeGroupAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [g", preferred,
             "], requiredDuringSchedulingIgnoredDuringExecution: [", below(4) == 0 ? "" : "g0, g1", "]}}, "));
  if (below(3) == 0) {
    insert_after("metadata: {", concat(R"(annotations: {volcano.sh/nodegroup-resource-limits: '{"g)",
                                       preferred, R"(": {"cpu": ")", 2 + below(6), R"("}}'}, )"));
  }
  return queue_yaml;
}

}  // namespace scoria::host

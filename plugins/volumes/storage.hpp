// What the plugin keeps of claims, volumes, storage classes, CSINodes and attachments.
#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "scoria/kit/selector.hpp"

namespace scoria {

struct Claim {
  explicit Claim(Value object)
      : volume(object["spec"]["volumeName"].text()),
        lost(object["status"]["phase"].text() == "Lost"),
        terminating(object["metadata"]["deletionTimestamp"]) {
    const Value annotations = object["metadata"]["annotations"];
    bound = !volume.empty() && annotations["pv.kubernetes.io/bind-completed"];
    const Value legacy_class = annotations["volume.beta.kubernetes.io/storage-class"];
    storage_class = (legacy_class ? legacy_class : object["spec"]["storageClassName"]).text();
    for (const Value mode : object["spec"]["accessModes"]) exclusive |= mode.text() == "ReadWriteOncePod";
    for (const Value owner : object["metadata"]["ownerReferences"]) {
      if (owner["controller"].boolean().value_or(false)) owner_uid = owner["uid"].text();
    }
  }

  std::string volume;
  std::string storage_class;
  std::string owner_uid;
  bool lost;
  bool terminating;
  bool bound = false;
  bool exclusive = false;
};

/// A volume as a CSI driver knows it.
struct Disk {
  std::string driver;
  std::string handle;

  auto operator<=>(const Disk&) const = default;
};

class Volume {
 public:
  /// Throws Refusal if its node affinity cannot be read.
  explicit Volume(Value object) {
    const Value spec = object["spec"];
    disk_ = {std::string(spec["csi"]["driver"].text()), std::string(spec["csi"]["volumeHandle"].text())};
    has_terms_ = static_cast<bool>(spec["nodeAffinity"]["required"]);
    for (const Value term : spec["nodeAffinity"]["required"]["nodeSelectorTerms"]) terms_.emplace_back(term);
    for (const ZoneLabel& label : zone_labels) {
      Zones zones{label, {}};
      const std::string list(object["metadata"]["labels"][label.key].text());
      for (size_t start = 0; start <= list.size();) {
        const size_t end = std::min(list.find("__", start), list.size());
        zones.names.push_back(list.substr(start, end - start));
        start = end + 2;
      }
      // Kubernetes ignores a list with an empty entry.
      if (std::ranges::count(zones.names, "") == 0) zones_.push_back(std::move(zones));
    }
  }

  /// Its driver is empty unless it is a CSI volume.
  const Disk& disk() const { return disk_; }

  bool reaches(const Node& node) const {
    return !has_terms_ ||
           std::ranges::any_of(terms_, [&](const NodeSelectorTerm& term) { return term.matches(node); });
  }

  /// A node with no zone or region label at all is taken to be in a cluster of one zone.
  bool shares_zone_with(const Node& node) const {
    const Value labels = node.labels;
    const auto listed = [labels](const Zones& zones) {
      const Value label = labels[zones.label.key] ? labels[zones.label.key] : labels[zones.label.successor];
      return std::ranges::count(zones.names, label.text()) > 0;
    };
    return std::ranges::all_of(zones_, listed) ||
           std::ranges::none_of(zone_labels,
                                [labels](const ZoneLabel& label) { return !!labels[label.key]; });
  }

 private:
  struct ZoneLabel {
    std::string_view key;
    std::string_view successor;
  };
  struct Zones {
    ZoneLabel label;
    std::vector<std::string> names;
  };

  static constexpr std::string_view zone = "topology.kubernetes.io/zone";
  static constexpr std::string_view region = "topology.kubernetes.io/region";
  static constexpr std::array<ZoneLabel, 4> zone_labels{
      {{zone, zone},
       {region, region},
       {"failure-domain.beta.kubernetes.io/zone", zone},
       {"failure-domain.beta.kubernetes.io/region", region}}};

  Disk disk_;
  bool has_terms_ = false;
  std::vector<NodeSelectorTerm> terms_;
  std::vector<Zones> zones_;
};

struct StorageClass {
  explicit StorageClass(Value object)
      : provisioner(object["provisioner"].text()),
        waits_for_consumer(object["volumeBindingMode"].text() == "WaitForFirstConsumer") {}

  std::string provisioner;
  bool waits_for_consumer;
};

/// From a CSINode.
struct AttachLimits {
  explicit AttachLimits(Value object) {
    for (const Value driver : object["spec"]["drivers"]) {
      if (const std::optional<int64_t> count = driver["allocatable"]["count"].integer())
        by_driver.emplace(driver["name"].text(), *count);
    }
  }

  std::map<std::string, int64_t> by_driver;
};

struct Attachment {
  explicit Attachment(Value object)
      : node(object["spec"]["nodeName"].text()),
        driver(object["spec"]["attacher"].text()),
        volume(object["spec"]["source"]["persistentVolumeName"].text()) {}

  std::string node;
  std::string driver;
  std::string volume;
};

/// The objects of one kind, by name.
template <typename Item>
class Shelf {
 public:
  /// An object that cannot be read counts as missing.
  void update(const std::string& name, Value object) {
    items_.erase(name);
    if (object) items_.emplace(name, Item(object));
  }

  const Item* find(std::string_view name) const {
    const auto found = items_.find(name);
    return found == items_.end() ? nullptr : &found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Item, Hash, std::equal_to<>> items_;
};

class Storage {
 public:
  static constexpr auto kinds = std::to_array<scoria_api_kind>({
      {SCORIA_STR("v1"), SCORIA_STR("PersistentVolumeClaim"), SCORIA_STR("persistentvolumeclaims")},
      {SCORIA_STR("v1"), SCORIA_STR("PersistentVolume"), SCORIA_STR("persistentvolumes")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("StorageClass"), SCORIA_STR("storageclasses")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("CSINode"), SCORIA_STR("csinodes")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("VolumeAttachment"), SCORIA_STR("volumeattachments")},
  });

  void observe(const scoria_object_args& change) {
    const std::string name(text(change.name));
    switch (static_cast<Kind>(change.kind)) {
      case Kind::Claim:
        return claims.update(concat(change.namespace_name, "/", name), change.object);
      case Kind::Volume:
        return volumes.update(name, change.object);
      case Kind::Class:
        return classes.update(name, change.object);
      case Kind::Limits:
        return limits.update(name, change.object);
      case Kind::Attachment:
        return update_attachment(name, change.object);
    }
  }

  /// What the claim takes of an attach limit. Without a volume yet, it counts for its class's provisioner.
  std::optional<Disk> disk_of(const std::string& claim_key) const {
    const Claim* claim = claims.find(claim_key);
    if (claim == nullptr) return std::nullopt;
    if (const Volume* volume = volumes.find(claim->volume)) return volume->disk();
    const StorageClass* storage_class = classes.find(claim->storage_class);
    if (storage_class == nullptr) return std::nullopt;
    return Disk{storage_class->provisioner, "claim " + claim_key};
  }

  /// By their names.
  const std::map<std::string, Attachment>& attachments_on(std::string_view node) const {
    const auto found = attachments_by_node_.find(node);
    return found == attachments_by_node_.end() ? none_ : found->second;
  }

  Shelf<Claim> claims;  ///< By "namespace/name".
  Shelf<Volume> volumes;
  Shelf<StorageClass> classes;
  Shelf<AttachLimits> limits;

 private:
  enum class Kind : uint32_t { Claim, Volume, Class, Limits, Attachment };  // In the order of `kinds`.

  void update_attachment(const std::string& name, Value object) {
    if (const Attachment* old = attachments_.find(name)) {
      const auto on_node = attachments_by_node_.find(old->node);
      on_node->second.erase(name);
      if (on_node->second.empty()) attachments_by_node_.erase(on_node);
    }
    attachments_.update(name, object);
    if (const Attachment* added = attachments_.find(name))
      attachments_by_node_[added->node].emplace(name, *added);
  }

  Shelf<Attachment> attachments_;
  std::map<std::string, std::map<std::string, Attachment>, std::less<>> attachments_by_node_;
  std::map<std::string, Attachment> none_;
};

}  // namespace scoria

// What the plugin keeps of each kind of object. A constructor throws Refusal for one that cannot be read,
// except that a claim or a volume notes its `problem`, since its disk may be attached all the same.
#pragma once

#include <array>
#include <map>
#include <set>

#include "reach.hpp"

namespace scoria {

constexpr std::string_view selected_node_key = "volume.kubernetes.io/selected-node";

inline std::optional<int64_t> bytes_in(Host host, Value quantity) {
  if (!quantity) return std::nullopt;
  const std::optional<Quantity> bytes = host.parse_quantity(SCORIA_MEMORY, quantity.text());
  if (!bytes) throw Refusal(concat("the size \"", quantity.text(), "\" is not a quantity"));
  return bytes->units();
}

/// What a claim asks for, and a volume offers, besides its size.
struct Traits {
  explicit Traits(Value object)
      : attributes_class(object["spec"]["volumeAttributesClassName"].text()),
        block(object["spec"]["volumeMode"].text() == "Block") {
    const Value legacy_class = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
    storage_class = (legacy_class ? legacy_class : object["spec"]["storageClassName"]).text();
    for (const Value mode : object["spec"]["accessModes"]) {
      const auto* const known = std::ranges::find(mode_names, mode.text());
      modes |= 1U << static_cast<uint32_t>(known - mode_names.begin());
    }
  }

  bool exclusive() const { return (modes & 1U) != 0; }

  static constexpr auto mode_names =
      std::to_array<std::string_view>({"ReadWriteOncePod", "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"});

  std::string storage_class;
  std::string attributes_class;
  bool block;
  uint32_t modes = 0;  ///< A bit for each of mode_names.
};

struct Claim {
  Claim(Value object, Host host, std::string_view claim_key)
      : key(claim_key),
        uid(object["metadata"]["uid"].text()),
        traits(object),
        volume(object["spec"]["volumeName"].text()),
        lost(object["status"]["phase"].text() == "Lost"),
        terminating(object["metadata"]["deletionTimestamp"]) {
    try {
      size = bytes_in(host, object["spec"]["resources"]["requests"]["storage"]);
      selector = LabelSelector(object["spec"]["selector"]);
    } catch (const Refusal& refusal) {
      problem = refusal.what();
    }
    const Value annotations = object["metadata"]["annotations"];
    bound = !volume.empty() && annotations["pv.kubernetes.io/bind-completed"];
    if (const Value node = annotations[selected_node_key]) selected_node = node.text();
    for (const Value owner : object["metadata"]["ownerReferences"]) {
      if (owner["controller"].boolean().value_or(false)) owner_uid = owner["uid"].text();
    }
  }

  std::string key;  ///< "namespace/name"
  std::string uid;
  Traits traits;
  std::optional<int64_t> size;
  LabelSelector selector{nullptr};
  std::string volume;
  std::optional<std::string> selected_node;
  std::string owner_uid;
  bool lost;
  bool terminating;
  bool bound = false;
  std::string problem;
};

/// A volume as a CSI driver knows it.
struct Disk {
  std::string driver;
  std::string handle;

  auto operator<=>(const Disk&) const = default;
};

/// The zones and regions that a volume's labels name.
class ZoneLabels {
 public:
  explicit ZoneLabels(Value object) {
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

  /// A node with no zone or region label at all is taken to be in a cluster of one zone.
  bool cover(const Node& node) const {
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

  std::vector<Zones> zones_;
};

struct Volume {
  Volume(Value object, Host host)
      : name(object["metadata"]["name"].text()),
        traits(object),
        zones(object),
        terminating(object["metadata"]["deletionTimestamp"]) {
    const Value spec = object["spec"];
    try {
      size = bytes_in(host, spec["capacity"]["storage"]).value_or(0);
      reach = Reach::of_affinity(spec["nodeAffinity"]);
    } catch (const Refusal& refusal) {
      problem = refusal.what();
    }
    disk = {std::string(spec["csi"]["driver"].text()), std::string(spec["csi"]["volumeHandle"].text())};
    if (const Value claim = spec["claimRef"]) {
      claim_key = concat(claim["namespace"].text(), "/", claim["name"].text());
      claim_uid = claim["uid"].text();
    }
    // A manifest has no phase, and the controller would make it available.
    const std::string_view phase = object["status"]["phase"].text();
    available =
        problem.empty() && claim_key.empty() && !terminating && (phase.empty() || phase == "Available");
    for (const Value label : available ? object["metadata"]["labels"] : Value())
      labels.emplace(label.key(), label.text());
  }

  bool names(const Claim& claim) const {
    return claim_key == claim.key && (claim_uid.empty() || claim_uid == claim.uid);
  }

  /// All that is asked of a volume that names the claim.
  bool can_hold(const Claim& claim) const {
    return size >= claim.size.value_or(0) && !terminating && traits.block == claim.traits.block &&
           traits.storage_class == claim.traits.storage_class &&
           traits.attributes_class == claim.traits.attributes_class;
  }

  bool suits(const Claim& claim) const {
    const auto holds = [this](const Requirement& requirement) {
      const auto label = labels.find(requirement.key());
      return label == labels.end() ? requirement.holds_for(std::nullopt)
                                   : requirement.holds_for(label->second);
    };
    return available && can_hold(claim) && (claim.traits.modes & ~traits.modes) == 0 &&
           std::ranges::all_of(claim.selector.requirements(), holds);
  }

  std::string name;
  // With a problem, it stays reserved for the claim that it names, and no node can use it.
  int64_t size = std::numeric_limits<int64_t>::max();
  Traits traits;
  Reach reach = Reach::of_selector({});
  ZoneLabels zones;
  Disk disk;  ///< Its driver is empty unless it is a CSI volume.
  std::string claim_key;
  std::string claim_uid;
  std::map<std::string, std::string> labels;  ///< Only while it is available.
  bool terminating;
  bool available = false;
  std::string problem;
};

struct StorageClass {
  explicit StorageClass(Value object)
      : provisioner(object["provisioner"].text()),
        provisions(!provisioner.empty() && provisioner != "kubernetes.io/no-provisioner"),
        waits_for_consumer(object["volumeBindingMode"].text() == "WaitForFirstConsumer") {
    for (const Value term : object["allowedTopologies"]) {
      std::vector<Topology>& all = topologies.emplace_back();
      for (const Value expression : term["matchLabelExpressions"]) {
        all.push_back({std::string(expression["key"].text())});
        for (const Value value : expression["values"]) all.back().values.emplace_back(value.text());
      }
    }
  }

  bool allows(const Node& node) const {
    const auto holds = [&](const Topology& topology) {
      const Value label = Value(node.labels)[topology.key];
      return label && std::ranges::count(topology.values, label.text()) > 0;
    };
    return topologies.empty() || std::ranges::any_of(topologies, [&](const std::vector<Topology>& all) {
             return !all.empty() && std::ranges::all_of(all, holds);
           });
  }

  struct Topology {
    std::string key;
    std::vector<std::string> values;
  };

  std::string provisioner;
  bool provisions;
  bool waits_for_consumer;
  std::vector<std::vector<Topology>> topologies;
};

/// A CSIDriver.
struct Driver {
  explicit Driver(Value object)
      : reports_capacity(object["spec"]["storageCapacity"].boolean().value_or(false)),
        must_be_installed(object["spec"]["preventPodSchedulingIfMissing"].boolean().value_or(false)) {}

  bool reports_capacity;
  bool must_be_installed;  ///< Its volumes suit only the nodes whose CSINode lists it.
};

/// A CSIStorageCapacity.
struct Capacity {
  Capacity(Value object, Host host, std::string_view key)
      : name(key),
        storage_class(object["storageClassName"].text()),
        size(bytes_in(host, object[object["maximumVolumeSize"] ? "maximumVolumeSize" : "capacity"])
                 .value_or(-1)),
        reach(Reach::of_selector(object["nodeTopology"])) {}

  std::string name;
  std::string storage_class;
  int64_t size;  ///< Of the largest volume that can be made. Negative if it is unknown.
  Reach reach;
};

/// From a CSINode.
struct AttachLimits {
  explicit AttachLimits(Value object) {
    for (const Value driver : object["spec"]["drivers"]) {
      installed.emplace(driver["name"].text());
      if (const std::optional<int64_t> count = driver["allocatable"]["count"].integer())
        by_driver.emplace(driver["name"].text(), *count);
    }
  }

  std::set<std::string> installed;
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

}  // namespace scoria

// The ConfigMap in which MindCluster's device plugin reports a node's chips.
#pragma once

#include <set>
#include <utility>

#include "scoria/device.hpp"

namespace scoria::ascend {

constexpr std::string_view huawei_domain = "huawei.com/";
constexpr std::string_view kind_910 = "Ascend910";
constexpr std::string_view kind_310p = "Ascend310P";

constexpr std::string_view device_info_namespace = "kube-system";
constexpr std::string_view device_info_prefix = "mindx-dl-deviceinfo-";

/// Physical ids of chips.
using Ids = std::vector<int32_t>;

inline int32_t read_id(std::string_view name, std::string_view prefix) {
  constexpr int32_t highest = 1023;
  const std::optional<int32_t> id =
      name.starts_with(prefix) ? parse_integer<int32_t>(name.substr(prefix.size())) : std::nullopt;
  if (!id || *id < 0 || *id > highest) device::refuse(device::excerpt(name), " does not name a chip");
  return *id;
}

/// Adds an id unless it is there already.
inline void add_id(Ids& ids, int32_t id) {
  if (std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(id);
}

/// "Ascend910-4,Ascend910-5" with the prefix "Ascend910-", or "4,5" with none.
inline Ids read_ids(std::string_view list, std::string_view prefix) {
  Ids ids;
  for (const std::string_view name : device::items_of(list)) add_id(ids, read_id(name, prefix));
  return ids;
}

struct DeviceInfo {
  std::string kind;        ///< Empty for chips that Scoria does not know.
  std::set<int32_t> free;  ///< Healthy, and held by no pod when the plugin last looked.
  std::set<int32_t> unhealthy;
  std::set<int32_t> network_unhealthy;
  std::set<int32_t> draining;  ///< They count as healthy only until their present pods end.
  bool switch_failed = false;
  std::string problem;  ///< Why the ConfigMap could not be read.

  bool operator==(const DeviceInfo&) const = default;
};

inline Value parse_object(Host host, std::string_view key, std::string_view json) {
  const Value object = host.parse_json(json);
  if (!object.is_object()) device::refuse(key, ' ', device::excerpt(json), " is not a JSON object");
  return object;
}

inline void read_chip_lists(Host host, const device::Fields& lists, DeviceInfo& info) {
  // A list may also name a slice, as in "Ascend910-5c.1cpu.16g-100-0", which ends in the id of its chip.
  const auto add = [](std::set<int32_t>& ids, std::string_view names) {
    for (const std::string_view name : device::items_of(names))
      ids.insert(read_id(name, name.substr(0, name.rfind('-') + 1)));
  };
  const auto list = [&](std::string_view suffix) {
    return lists.string(concat(huawei_domain, info.kind, suffix));
  };
  for (const int32_t id : read_ids(list(""), info.kind + '-')) info.free.insert(id);
  add(info.unhealthy, list("-Unhealthy"));
  add(info.unhealthy, list("-Recovering"));
  add(info.network_unhealthy, list("-NetworkUnhealthy"));
  if (list("-Fault").empty()) return;
  for (const Value item : device::parse_array(host, list("-Fault"))) {
    const device::Fields fault(item);
    if (fault.string("fault_level") == "PreSeparateNPU" && fault.string("fault_type") == "CardUnhealthy")
      add(info.draining, fault.string("npu_name"));
  }
}

inline DeviceInfo read_device_info(Host host, Value data) {
  try {
    DeviceInfo info;
    const device::Fields report(parse_object(host, "DeviceInfoCfg", data["DeviceInfoCfg"].text()));
    const device::Fields content(report["DeviceInfo"]);
    const device::Fields lists(content["DeviceList"]);
    for (const std::string_view kind : {kind_910, kind_310p}) {
      if (lists[concat(huawei_domain, kind)]) info.kind = kind;
    }
    if (!info.kind.empty()) read_chip_lists(host, lists, info);
    if (const std::string_view state = data["SwitchInfoCfg"].text(); !state.empty())
      info.switch_failed = parse_object(host, "SwitchInfoCfg", state)["NodeStatus"].text() == "UnHealthy";
    return info;
  } catch (const Refusal& refusal) {
    return {.problem = refusal.what()};
  }
}

/// Such as "910B3". Empty unless MindCluster's plugin has labelled the node.
inline std::string_view chip_name_of(const Node& node) {
  return Value(node.labels)["node.kubernetes.io/npu.chip.name"].text();
}

/// The ConfigMaps of all nodes.
class DeviceInfos {
 public:
  static constexpr std::array kinds{scoria_api_kind{to_abi("v1"), to_abi("ConfigMap"), to_abi("configmaps")}};

  static Selection selection() {
    return {.namespace_name = std::string(device_info_namespace),
            .labels = "mx-consumer-cim=true",
            .fields = {"data/DeviceInfoCfg", "data/SwitchInfoCfg"}};
  }

  explicit DeviceInfos(Host host) : host_(host), reports_(host) {}

  void observe(const scoria_object_args& change) {
    if (!text(change.name).starts_with(device_info_prefix)) return;
    const std::string_view node = text(change.name).substr(device_info_prefix.size());
    if (change.object != nullptr) {
      reports_.set(node, read_device_info(host_, Value(change.object)["data"]));
    } else {
      reports_.erase(node);
    }
  }

  void set_forbidden(bool forbidden) {
    if (std::exchange(forbidden_, forbidden) != forbidden) host_.invalidate();
  }

  /// Whether the node has its ConfigMap, or is about to, since the plugin labels the node first. A scheduler
  /// that may not watch ConfigMaps would wait for ever.
  bool has_or_awaits_one(const Node& node) const {
    return reports_.find(text(node.name)) != nullptr || (!forbidden_ && !chip_name_of(node).empty());
  }

  /// Refuses a node whose ConfigMap is missing or unreadable.
  const DeviceInfo& of(const Node& node) const {
    const DeviceInfo* info = reports_.find(text(node.name));
    if (info != nullptr && !info->kind.empty()) return *info;
    const std::string title = concat("ConfigMap ", device_info_namespace, '/', device_info_prefix, node.name);
    if (info == nullptr) device::refuse(title, forbidden_ ? " may not be watched" : " is missing");
    if (info->problem.empty()) device::refuse(title, " lists no ", kind_910, " or ", kind_310p, " chips");
    device::refuse(title, ": ", info->problem);
  }

 private:
  Host host_;
  device::NodeReports<DeviceInfo> reports_;
  bool forbidden_ = false;
};

}  // namespace scoria::ascend

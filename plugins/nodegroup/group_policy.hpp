// What a Queue says about node groups.
#pragma once

#include <map>

#include "scoria/host.hpp"

namespace scoria {

struct GroupLists {
  std::vector<std::string> required;
  std::vector<std::string> preferred;

  explicit GroupLists(Value side = nullptr) {
    for (const Value name : side["requiredDuringSchedulingIgnoredDuringExecution"])
      required.emplace_back(name.text());
    for (const Value name : side["preferredDuringSchedulingIgnoredDuringExecution"])
      preferred.emplace_back(name.text());
  }

  bool empty() const { return required.empty() && preferred.empty(); }
  bool requires_group(std::string_view group) const { return std::ranges::count(required, group) > 0; }
  bool prefers(std::string_view group) const { return std::ranges::count(preferred, group) > 0; }
  bool operator==(const GroupLists&) const = default;
};

struct GroupAffinity {
  GroupLists sought;
  GroupLists avoided;

  bool empty() const { return sought.empty() && avoided.empty(); }

  /// A group that the queue would rather avoid is a last resort, and so allowed.
  bool allows(std::string_view group) const {
    return avoided.prefers(group) ||
           ((sought.requires_group(group) || sought.prefers(group)) && !avoided.requires_group(group));
  }

  /// From 0 to 1.
  double liking(std::string_view group, bool ordered) const {
    if (avoided.prefers(group)) return 0;
    const auto left =
        static_cast<double>(sought.preferred.end() - std::ranges::find(sought.preferred, group));
    const double preference =
        ordered && left > 0 ? left / static_cast<double>(sought.preferred.size()) : std::min(left, 1.0);
    return ((sought.requires_group(group) ? 2 : 0) + preference) / 3;
  }

  bool operator==(const GroupAffinity&) const = default;
};

using GroupLimits = std::map<std::string, Resources, std::less<>>;

struct GroupPolicy {
  static constexpr std::string_view limits_key = "volcano.sh/nodegroup-resource-limits";

  GroupPolicy() = default;

  GroupPolicy(Host host, Value queue)
      : parent(queue["spec"]["parent"].text()),
        affinity{GroupLists(queue["spec"]["affinity"]["nodeGroupAffinity"]),
                 GroupLists(queue["spec"]["affinity"]["nodeGroupAntiAffinity"])} {
    const std::string_view json = queue["metadata"]["annotations"][limits_key].text();
    if (json.empty()) return;
    const Value groups = host.parse_json(json);
    readable = groups.is_object();
    for (const Value group : groups) {
      readable &= group.is_object();
      if (!readable) return;
      for (const Value amount : group) {
        const Resource resource = host.resource(amount.key());
        const std::optional<Quantity> quantity = host.parse_quantity(resource, amount.text());
        readable &= quantity.has_value();
        limits[std::string(group.key())].set(resource, quantity.value_or(Quantity()));
      }
    }
  }

  bool operator==(const GroupPolicy&) const = default;

  std::string parent;
  GroupAffinity affinity;
  GroupLimits limits;
  bool readable = true;
};

}  // namespace scoria
